openapi: 3.0.3
info:
  title: Cairn
  version: "1"
  description: |
    HTTP/1.1 on a unix socket that only the daemon's owner, and a group if one is named, may open.
    Every write is durable when answered and safe to send twice.
    An unknown or repeated JSON member or query parameter is `invalid`.
    Every GET route answers HEAD. `x-right` is the right that a route demands.
  license: {name: Apache-2.0}
servers:
  - url: http://cairn
paths:
  /v1/objects/{id}:
    parameters: [$ref: "#/components/parameters/id"]
    get:
      operationId: getObject
      summary: Read an envelope, checked against its ID
      x-right: read
      responses:
        "200":
          description: "The bytes that were put, or the JSON view with `Accept: application/json`"
          content:
            application/cbor: {schema: {$ref: "#/components/schemas/Bytes"}}
            application/json: {schema: {$ref: "#/components/schemas/View"}}
        default: {$ref: "#/components/responses/Problem"}
    put:
      operationId: putObject
      summary: Store one envelope of at most 67,108,864 bytes, or heal a damaged copy
      x-right: write
      parameters: [$ref: "#/components/parameters/pin"]
      requestBody:
        required: true
        content:
          application/cbor: {schema: {$ref: "#/components/schemas/Bytes"}}
      responses:
        "200":
          description: It was already stored
          content:
            application/json: {schema: {$ref: "#/components/schemas/Stored"}}
        "201":
          description: It is new
          content:
            application/json: {schema: {$ref: "#/components/schemas/Stored"}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/objects:
    post:
      operationId: putObjects
      summary: Store any number of envelopes, in order
      description: An error has `stored`, the number of leading envelopes that are durable.
      x-right: write
      parameters: [$ref: "#/components/parameters/pin"]
      requestBody:
        description: JSON views under any media type that contains `json`; otherwise a CBOR sequence (RFC 8742)
        required: true
        content:
          application/cbor-seq: {schema: {$ref: "#/components/schemas/Bytes"}}
          application/jsonl: {schema: {$ref: "#/components/schemas/View"}}
          application/json:
            schema:
              oneOf:
                - $ref: "#/components/schemas/View"
                - {type: array, items: {$ref: "#/components/schemas/View"}}
      responses:
        "200": {$ref: "#/components/responses/IDs"}
        default: {$ref: "#/components/responses/Problem"}
    get:
      operationId: listObjects
      summary: List objects in order of ID
      x-right: read
      parameters:
        - {name: type, in: query, schema: {type: string}}
        - {name: prefix, in: query, description: The start of the ID, schema: {type: string, pattern: "^[0-9a-fA-F]{0,64}$"}}
        - {name: pinned, in: query, description: "Only pinned objects, or only unpinned ones; both if left out", schema: {type: boolean}}
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/after"
      responses:
        "200": {$ref: "#/components/responses/Objects"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/objects/missing:
    post:
      operationId: missingObjects
      summary: Say which objects are absent or known to be damaged
      x-right: read
      requestBody: {$ref: "#/components/requestBodies/IDs"}
      responses:
        "200":
          description: The IDs, in the request's order
          content:
            application/json: {schema: {$ref: "#/components/schemas/Missing"}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/objects/fetch:
    post:
      operationId: fetchObjects
      summary: Read many envelopes, in the request's order
      description: |
        An absent object fails the request with `not_found`. A damaged one fails it with `corrupt`
        or, once the answer has begun, cuts the answer short of its Content-Length.

        With `framed`, neither fails the request. Each ID is answered with a CBOR byte string (0x5a)
        that holds the envelope, or a text string (0x7a) that holds a Problem as JSON. The length
        always takes four bytes.
      x-right: read
      requestBody:
        required: true
        content:
          application/json: {schema: {$ref: "#/components/schemas/FetchRequest"}}
      responses:
        "200":
          description: A CBOR sequence
          content:
            application/cbor-seq: {schema: {$ref: "#/components/schemas/Bytes"}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/objects/stat:
    post:
      operationId: statObjects
      summary: Describe objects, in the request's order; an absent one is no error
      x-right: read
      requestBody: {$ref: "#/components/requestBodies/IDs"}
      responses:
        "200": {$ref: "#/components/responses/Objects"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/objects/pin:
    post:
      operationId: pinObjects
      summary: Pin all the objects or, if one is absent, none
      x-right: write
      requestBody: {$ref: "#/components/requestBodies/IDs"}
      responses:
        "200": {$ref: "#/components/responses/IDs"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/objects/unpin:
    post:
      operationId: unpinObjects
      summary: Unpin all the objects or, if one is absent, none
      x-right: write
      requestBody: {$ref: "#/components/requestBodies/IDs"}
      responses:
        "200": {$ref: "#/components/responses/IDs"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/objects/{id}/referrers:
    parameters: [$ref: "#/components/parameters/id"]
    get:
      operationId: listReferrers
      summary: List the objects that link to this one, which need not be stored, in order of ID
      x-right: read
      parameters:
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/after"
      responses:
        "200": {$ref: "#/components/responses/Objects"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/objects/{id}/history:
    parameters: [$ref: "#/components/parameters/id"]
    get:
      operationId: outlineHistory
      summary: Name an operation or an intent and its nearest ancestors, breadth first, to be fetched together
      description: >-
        It ends at `limit` steps, or once their objects come to 2 MiB; go on from the parents that it did not name.
        Whatever is absent, damaged or of another type is left out.
      x-right: read
      parameters:
        - {name: evidence, in: query, description: Name each step's evidence, schema: {type: boolean, default: true}}
        - {name: limit, in: query, description: The most steps, schema: {type: integer, minimum: 1, maximum: 1000, default: 1000}}
      responses:
        "200":
          description: The steps
          content:
            application/json: {schema: {$ref: "#/components/schemas/History"}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/objects/{id}/why:
    parameters: [$ref: "#/components/parameters/id"]
    get:
      operationId: listReasons
      summary: List the runs, refs and pins that reach an object, near ones first
      description: Each page walks again from the object, so a write between two pages may repeat a reason or skip one.
      x-right: read
      parameters:
        - {name: max_steps, in: query, description: About how many links to follow, schema: {type: integer, minimum: 1, maximum: 500000, default: 50000}}
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/after"
      responses:
        "200":
          description: A page
          content:
            application/json: {schema: {$ref: "#/components/schemas/Why"}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/artifacts:
    post:
      operationId: putArtifact
      summary: Store a file's plain content, of any size
      x-right: write
      parameters: [$ref: "#/components/parameters/pin"]
      requestBody:
        content:
          application/octet-stream: {schema: {$ref: "#/components/schemas/Bytes"}}
      responses:
        "200":
          description: The ID that `cairn add` gives
          content:
            application/json: {schema: {$ref: "#/components/schemas/Stored"}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/artifacts/{id}:
    parameters: [$ref: "#/components/parameters/id"]
    get:
      operationId: getArtifact
      summary: Read the plain content of an artifact or parts
      x-right: read
      responses:
        "200":
          description: The content. A damaged part cuts it short of its Content-Length.
          content:
            application/octet-stream: {schema: {$ref: "#/components/schemas/Bytes"}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/verify:
    post:
      operationId: verify
      summary: Check all that the roots reach
      description: An absent root is `not_found`, and too long a path `resource_limit`.
      x-right: read
      requestBody:
        required: true
        content:
          application/json: {schema: {$ref: "#/components/schemas/VerifyRequest"}}
      responses:
        "200":
          description: The check ran to its end, with or without findings
          content:
            application/json: {schema: {$ref: "#/components/schemas/VerifyReport"}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/audit:
    post:
      operationId: audit
      summary: Check runs, outcomes, graphs, receipts and ledgers together
      x-right: read
      requestBody:
        required: true
        content:
          application/json: {schema: {$ref: "#/components/schemas/AuditRequest"}}
      responses:
        "200":
          description: The audit ran to its end, whatever the verdict
          content:
            application/json: {schema: {$ref: "#/components/schemas/AuditReport"}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/export:
    post:
      operationId: export
      summary: Read the archive of a selection
      description: >-
        A filter that matches nothing, or an ID that is not stored, is `not_found`. After an error in mid-stream, the last
        entry is `error.json` where that is possible, and the connection is broken.
      x-right: read
      requestBody:
        required: true
        content:
          application/json: {schema: {$ref: "#/components/schemas/Selection"}}
      responses:
        "200":
          description: The archive
          content:
            application/x-tar: {schema: {type: string, format: binary}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/refs:
    get:
      operationId: listRefs
      summary: List refs in order of name
      x-right: read
      parameters:
        - {name: prefix, in: query, description: Only names that start with this, schema: {type: string}}
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/after"
      responses:
        "200":
          description: A page
          content:
            application/json: {schema: {$ref: "#/components/schemas/Refs"}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/refs/{ref}:
    parameters: [$ref: "#/components/parameters/ref"]
    get:
      operationId: getRef
      summary: Read a ref
      x-right: read
      responses:
        "200": {$ref: "#/components/responses/Ref"}
        default: {$ref: "#/components/responses/Problem"}
    put:
      operationId: setRef
      summary: Point a ref at a stored object
      description: Its present value succeeds whatever `expect` says, and is not logged.
      x-right: write
      requestBody:
        required: true
        content:
          application/json: {schema: {$ref: "#/components/schemas/RefRequest"}}
      responses:
        "200": {$ref: "#/components/responses/Ref"}
        default: {$ref: "#/components/responses/Problem"}
    delete:
      operationId: deleteRef
      summary: Remove a ref, keep its log, and answer with its last value
      description: Deleting it again succeeds whatever `expect` says. A name that was never set is `not_found`.
      x-right: write
      parameters:
        - {name: expect, in: query, schema: {$ref: "#/components/schemas/Expect"}}
      responses:
        "200": {$ref: "#/components/responses/Ref"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/refs/{ref}/log:
    parameters: [$ref: "#/components/parameters/ref"]
    get:
      operationId: listRefChanges
      summary: List a ref's changes, the oldest first, also after its deletion
      x-right: read
      parameters:
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/after"
      responses:
        "200":
          description: A page
          content:
            application/json: {schema: {$ref: "#/components/schemas/RefLog"}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/contexts:
    get:
      operationId: listContexts
      summary: List the contexts that have runs, in order of name
      x-right: read
      parameters:
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/after"
      responses:
        "200":
          description: A page
          content:
            application/json: {schema: {$ref: "#/components/schemas/Contexts"}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/contexts/{context}/runs:
    parameters: [$ref: "#/components/parameters/context"]
    get:
      operationId: listRuns
      summary: List runs, the latest start first, then by name in UTF-16 order
      x-right: read
      parameters:
        - {name: status, in: query, description: "Only this status", schema: {$ref: "#/components/schemas/RunStatus"}}
        - {name: since, in: query, description: "Started then or later", schema: {$ref: "#/components/schemas/Time"}}
        - {name: until, in: query, description: "Started before then", schema: {$ref: "#/components/schemas/Time"}}
        - {name: parent, in: query, description: "Only this run's children; not with root", schema: {type: string}}
        - {name: root, in: query, description: "Only this run and its descendants", schema: {type: string}}
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/after"
      responses:
        "200":
          description: A page
          content:
            application/json: {schema: {$ref: "#/components/schemas/Runs"}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/contexts/{context}/runs/{run}:
    parameters: [$ref: "#/components/parameters/context", $ref: "#/components/parameters/run"]
    put:
      operationId: saveRun
      summary: Start a run, or replace its whole header
      description: |
        `{}` is enough. The same header again changes nothing; another needs the stored `version`.
      x-right: write
      parameters:
        - {name: replace, in: query, description: "With false, another header than the stored one is a conflict", schema: {type: boolean, default: true}}
      requestBody:
        required: true
        content:
          application/json: {schema: {$ref: "#/components/schemas/Run"}}
      responses:
        "200":
          description: The stored run
          content:
            application/json: {schema: {$ref: "#/components/schemas/Run"}}
        default: {$ref: "#/components/responses/Problem"}
    get:
      operationId: getRun
      summary: Read a run, with its invocations and receipt
      x-right: read
      responses:
        "200":
          description: The run
          content:
            application/json: {schema: {$ref: "#/components/schemas/Run"}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/contexts/{context}/runs/{run}/invocations:
    parameters: [$ref: "#/components/parameters/context", $ref: "#/components/parameters/run"]
    get:
      operationId: listInvocations
      summary: List a run's invocations by index and attempt
      x-right: read
      responses:
        "200":
          description: All of them, or none if there is no such run
          content:
            application/json: {schema: {$ref: "#/components/schemas/Invocations"}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/contexts/{context}/runs/{run}/invocations/{index}/{attempt}:
    parameters:
      - $ref: "#/components/parameters/context"
      - $ref: "#/components/parameters/run"
      - {name: index, in: path, required: true, schema: {type: integer, minimum: 0}}
      - {name: attempt, in: path, required: true, schema: {type: integer, minimum: 1}}
    put:
      operationId: recordInvocation
      summary: Record an invocation, or replace one that is IN_FLIGHT
      x-right: write
      requestBody:
        required: true
        content:
          application/json: {schema: {$ref: "#/components/schemas/Invocation"}}
      responses:
        "200":
          description: The run
          content:
            application/json: {schema: {$ref: "#/components/schemas/Run"}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/contexts/{context}/runs/{run}/terminal:
    parameters: [$ref: "#/components/parameters/context", $ref: "#/components/parameters/run"]
    post:
      operationId: finishRun
      summary: End a run, and store its outcome, receipt and event in one commit
      description: |
        The first write wins. One with the same status, and the same `finished_at` or none, is replayed.
        Any other is a conflict, as is one with no `finished_at` and other `outputs`.
      x-right: write
      requestBody:
        required: true
        content:
          application/json: {schema: {$ref: "#/components/schemas/TerminalRequest"}}
      responses:
        "200":
          description: The write was applied or replayed
          content:
            application/json: {schema: {$ref: "#/components/schemas/Finished"}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/contexts/{context}/runs/{run}/ancestors:
    parameters: [$ref: "#/components/parameters/context", $ref: "#/components/parameters/run"]
    get:
      operationId: listAncestors
      summary: List a run's ancestors, nearest first, up to one that is missing or repeated
      x-right: read
      parameters:
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/after"
      responses:
        "200":
          description: A page, which is empty if there is no such run
          content:
            application/json: {schema: {$ref: "#/components/schemas/Runs"}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/events:
    get:
      operationId: listEvents
      summary: Read the runs that have ended, in commit order
      description: |
        With `follow`, the answer ends only if `context` and `run` name a run that has ended.
        If the connection breaks, ask again with the last `number` as `after`.
      x-right: read
      parameters:
        - {name: after, in: query, description: "The number of the last event already seen", schema: {type: integer, minimum: 0, default: 0}}
        - {name: follow, in: query, description: "Wait for more", schema: {type: boolean, default: false}}
        - {name: context, in: query, description: "Only this context", schema: {type: string}}
        - {name: run, in: query, description: "Only runs of this name", schema: {type: string}}
      responses:
        "200":
          description: An event a line
          content:
            application/jsonl: {schema: {$ref: "#/components/schemas/Event"}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/chains:
    get:
      operationId: listChains
      summary: List chains in order of name
      x-right: read
      parameters: [$ref: "#/components/parameters/limit", $ref: "#/components/parameters/after"]
      responses:
        "200":
          description: A page
          content:
            application/json: {schema: {$ref: "#/components/schemas/Chains"}}
        default: {$ref: "#/components/responses/Problem"}
    post:
      operationId: importChains
      summary: Append each vector of a document to the chain that it names
      description: |
        A vector names its chain in `chain`, or else in `name`. The rules are those of appendReceipts.
      x-right: write
      requestBody:
        required: true
        content:
          application/json: {schema: {$ref: "#/components/schemas/Document"}}
      responses:
        "200":
          description: What each chain gained
          content:
            application/json: {schema: {$ref: "#/components/schemas/Imported"}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/chains/{chain}:
    parameters: [$ref: "#/components/parameters/chain"]
    get:
      operationId: getChain
      summary: Describe a chain
      x-right: read
      responses:
        "200":
          description: The chain
          content:
            application/json: {schema: {$ref: "#/components/schemas/Chain"}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/chains/{chain}/issue:
    parameters: [$ref: "#/components/parameters/chain"]
    post:
      operationId: issueReceipt
      summary: Seal a body and append it to a chain of this repository
      description: |
        The same `idempotency_key` and request give the same receipt; another request conflicts.
      x-right: write
      requestBody:
        required: true
        content:
          application/json: {schema: {$ref: "#/components/schemas/IssueRequest"}}
      responses:
        "200":
          description: The receipt, new or replayed
          content:
            application/json: {schema: {$ref: "#/components/schemas/Issued"}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/chains/{chain}/receipts:
    parameters: [$ref: "#/components/parameters/chain"]
    post:
      operationId: appendReceipts
      summary: Append receipts that trusted signers have signed elsewhere
      description: |
        All of the document is read and checked before any of it is stored. Stored receipts are passed over.
        A fork or a gap is a conflict that names the head; a receipt with any reason is `invalid`.
        The keys in the document are not used.
      x-right: write
      requestBody:
        required: true
        content:
          application/json: {schema: {$ref: "#/components/schemas/Document"}}
      responses:
        "200":
          description: What the chain gained
          content:
            application/json: {schema: {$ref: "#/components/schemas/Appended"}}
        default: {$ref: "#/components/responses/Problem"}
    get:
      operationId: listReceipts
      summary: List a chain's receipts with numbers above `after`
      x-right: read
      parameters: [$ref: "#/components/parameters/limit", $ref: "#/components/parameters/after"]
      responses:
        "200":
          description: A page, which also ends at 2 MiB
          content:
            application/json: {schema: {$ref: "#/components/schemas/Receipts"}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/chains/{chain}/receipts/{receipt}:
    parameters: [$ref: "#/components/parameters/chain", $ref: "#/components/parameters/receipt"]
    get:
      operationId: getReceipt
      summary: Find a receipt in a chain by its number, receipt_hash or receipt_id
      x-right: read
      responses:
        "200":
          description: The receipt
          content:
            application/json: {schema: {$ref: "#/components/schemas/Receipt"}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/chains/{chain}/export:
    parameters: [$ref: "#/components/parameters/chain"]
    get:
      operationId: exportChain
      summary: Read a chain as an OER vector document
      x-right: read
      responses:
        "200":
          description: A vector for each ledger close, and one for the open rest
          content:
            application/json: {schema: {$ref: "#/components/schemas/Document"}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/chains/{chain}/verify:
    parameters: [$ref: "#/components/parameters/chain"]
    post:
      operationId: verifyChain
      summary: Check every receipt, record and ledger close of a chain again
      x-right: read
      requestBody:
        required: true
        content:
          application/json: {schema: {$ref: "#/components/schemas/ChainCheck"}}
      responses:
        "200":
          description: The check ran to its end, with or without faults
          content:
            application/json: {schema: {$ref: "#/components/schemas/ChainReport"}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/chains/{chain}/closes:
    parameters: [$ref: "#/components/parameters/chain"]
    post:
      operationId: closeLedger
      summary: Check the ledger identity since the last close, and store the signed close
      description: |
        A failed identity is a conflict with a `mismatch`, and stores nothing unless `record_mismatch` is set.
      x-right: write
      requestBody:
        required: true
        content:
          application/json: {schema: {$ref: "#/components/schemas/CloseRequest"}}
      responses:
        "200":
          description: The close, new or replayed
          content:
            application/json: {schema: {$ref: "#/components/schemas/Close"}}
        default: {$ref: "#/components/responses/Problem"}
    get:
      operationId: listCloses
      summary: List a chain's closes with numbers above `after`
      x-right: read
      parameters: [$ref: "#/components/parameters/limit", $ref: "#/components/parameters/after"]
      responses:
        "200":
          description: A page
          content:
            application/json: {schema: {$ref: "#/components/schemas/Closes"}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/receipts/{receipt}:
    parameters: [$ref: "#/components/parameters/receipt"]
    get:
      operationId: findReceipt
      summary: Find a receipt in any chain by its receipt_hash or receipt_id
      x-right: read
      responses:
        "200":
          description: The first that matches
          content:
            application/json: {schema: {$ref: "#/components/schemas/Receipt"}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/keys:
    get:
      operationId: listKeys
      summary: List trusted signers in order of name
      x-right: read
      parameters: [$ref: "#/components/parameters/limit", $ref: "#/components/parameters/after"]
      responses:
        "200":
          description: A page
          content:
            application/json: {schema: {$ref: "#/components/schemas/Keys"}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/keys/{signer}:
    parameters: [$ref: "#/components/parameters/signer"]
    get:
      operationId: getKey
      summary: Read a trusted signer
      x-right: read
      responses:
        "200":
          description: The signer
          content:
            application/json: {schema: {$ref: "#/components/schemas/Key"}}
        default: {$ref: "#/components/responses/Problem"}
    put:
      operationId: trustKey
      summary: Bind a signer's name to a public key for ever
      x-right: owner
      requestBody:
        required: true
        content:
          application/json: {schema: {$ref: "#/components/schemas/TrustRequest"}}
      responses:
        "200":
          description: The signer
          content:
            application/json: {schema: {$ref: "#/components/schemas/Key"}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/signer:
    get:
      operationId: getSigner
      summary: Name the key that signs, or say why nothing can be signed
      x-right: read
      responses:
        "200":
          description: The signer
          content:
            application/json: {schema: {$ref: "#/components/schemas/Key"}}
        default: {$ref: "#/components/responses/Problem"}
    put:
      operationId: setSigner
      summary: Trust a private key and sign with it from now on
      x-right: owner
      requestBody:
        required: true
        content:
          application/json: {schema: {$ref: "#/components/schemas/SignerRequest"}}
      responses:
        "200":
          description: The signer
          content:
            application/json: {schema: {$ref: "#/components/schemas/Key"}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/import:
    post:
      operationId: import
      summary: Check an archive, and store what the repository lacks
      description: |
        Nothing is stored unless all of it is sound and agrees with the repository. No key becomes trusted.
      x-right: write
      requestBody:
        required: true
        content:
          application/x-tar: {schema: {type: string, format: binary}}
      responses:
        "200":
          description: What was added
          content:
            application/json: {schema: {$ref: "#/components/schemas/Transferred"}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/import/backup:
    post:
      operationId: importBackup
      summary: Bring a backup up to date
      description: |
        The repository must have the archive's ID, no signing key, and nothing that its source lacks.
      x-right: owner
      requestBody:
        required: true
        content:
          application/x-tar: {schema: {type: string, format: binary}}
      responses:
        "200":
          description: What was added
          content:
            application/json: {schema: {$ref: "#/components/schemas/Transferred"}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/inventory:
    get:
      operationId: inventory
      summary: List what the repository has
      description: |
        Send the answer unchanged to another daemon's exportMissing.
      x-right: read
      parameters:
        - {name: backup, in: query, description: Ask for a backup, schema: {type: boolean, default: false}}
      responses:
        "200":
          description: The inventory
          content:
            application/jsonl: {schema: {type: string}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/export/missing:
    post:
      operationId: exportMissing
      summary: Write an archive of all that an inventory lacks
      description: |
        It fails as export does. It is a backup if the inventory asks for one.
      x-right: read
      requestBody:
        required: true
        content:
          application/jsonl: {schema: {type: string}}
      responses:
        "200":
          description: An archive
          content:
            application/x-tar: {schema: {type: string, format: binary}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/gc:
    post:
      operationId: collect
      summary: Find the objects that nothing keeps and, with prune, delete them
      description: A second collection at the same time is `conflict`. Hanging up cancels.
      x-right: owner
      requestBody:
        required: true
        content:
          application/json: {schema: {$ref: "#/components/schemas/CollectRequest"}}
      responses:
        "200":
          description: Lines of progress, then one with the report, a problem or both
          content:
            application/jsonl: {schema: {$ref: "#/components/schemas/CollectLine"}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/fsck:
    post:
      operationId: fsck
      summary: Check every frame, object, record, index and chain
      description: >-
        It changes nothing, and runs beside writers. Lines of `progress` come while it works, then lines of `wanted`, and last
        one with `report` or `problem`. Hanging up cancels it.
      x-right: owner
      responses:
        "200":
          description: One JSON value a line
          content:
            application/jsonl: {schema: {$ref: "#/components/schemas/FsckLine"}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/status:
    get:
      operationId: status
      summary: Describe the daemon and its repository
      description: While a shared repository's database is away, the problem has the daemon's part of the status in `daemon`.
      x-right: read
      responses:
        "200":
          description: The status
          content:
            application/json: {schema: {$ref: "#/components/schemas/Status"}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/stop:
    post:
      operationId: stop
      summary: Finish what is in flight and exit
      x-right: owner
      responses:
        "200":
          description: The daemon is stopping
          content:
            application/json: {schema: {$ref: "#/components/schemas/Stopping"}}
        default: {$ref: "#/components/responses/Problem"}
  /metrics:
    get:
      operationId: metrics
      summary: Metrics for Prometheus
      x-right: read
      responses:
        "200":
          description: The exposition format
          content:
            text/plain: {schema: {type: string}}
        default: {$ref: "#/components/responses/Problem"}
components:
  parameters:
    id: {name: id, in: path, required: true, schema: {$ref: "#/components/schemas/ID"}}
    chain: {name: chain, in: path, required: true, description: "NAME@REPO, or NAME for this repository's; percent-encoded", schema: {type: string}}
    receipt: {name: receipt, in: path, required: true, schema: {type: string}}
    signer: {name: signer, in: path, required: true, description: Percent-encoded, schema: {type: string}}
    context: {name: context, in: path, required: true, description: Percent-encoded, schema: {type: string}}
    run: {name: run, in: path, required: true, description: Percent-encoded, schema: {type: string}}
    ref: {name: ref, in: path, required: true, description: Percent-encoded, schema: {type: string, maxLength: 256}}
    pin: {name: pin, in: query, description: Whether to pin what is stored, schema: {type: boolean, default: true}}
    limit: {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 10000, default: 1000}}
    after: {name: after, in: query, description: The `next` of the page before, schema: {type: string}}
  requestBodies:
    IDs:
      required: true
      content:
        application/json: {schema: {$ref: "#/components/schemas/IDs"}}
  responses:
    IDs:
      description: The IDs, in the request's order
      content:
        application/json: {schema: {$ref: "#/components/schemas/IDs"}}
    Objects:
      description: The descriptions
      content:
        application/json: {schema: {$ref: "#/components/schemas/Objects"}}
    Ref:
      description: The ref
      content:
        application/json: {schema: {$ref: "#/components/schemas/Ref"}}
    Problem:
      description: An error (RFC 9457)
      headers:
        Retry-After: {description: Sent with `unavailable`, schema: {type: integer}}
      content:
        application/problem+json: {schema: {$ref: "#/components/schemas/Problem"}}
  schemas:
    ID: {type: string, pattern: "^[0-9a-f]{64}$", description: The SHA-256 of an envelope}
    IDList: {type: array, items: {$ref: "#/components/schemas/ID"}}
    Bytes: {type: string, format: binary}
    View:
      type: object
      description: 'An envelope as JSON. Bytes are {"$bytes": BASE64}, and a key that starts with $ gains another.'
      required: [data, type, version]
      additionalProperties: false
      properties:
        data: {type: object}
        type: {type: string, minLength: 1}
        version: {type: integer, minimum: 0}
    Stored:
      type: object
      required: [id]
      properties:
        id: {$ref: "#/components/schemas/ID"}
    IDs:
      type: object
      required: [ids]
      additionalProperties: false
      properties:
        ids: {$ref: "#/components/schemas/IDList"}
    Missing:
      type: object
      required: [missing]
      properties:
        missing: {$ref: "#/components/schemas/IDList"}
    FetchRequest:
      type: object
      required: [ids]
      additionalProperties: false
      properties:
        ids: {$ref: "#/components/schemas/IDList"}
        framed: {type: boolean, default: false}
    ObjectInfo:
      type: object
      required: [id, stored, version, size, links, pinned]
      properties:
        id: {$ref: "#/components/schemas/ID"}
        stored: {type: boolean}
        type: {type: string}
        version: {type: integer, minimum: 0}
        size: {type: integer, description: Bytes in the envelope}
        links: {type: integer, description: How many different objects it links to}
        pinned: {type: boolean}
        put_at: {type: string, format: date-time, description: The time of the last put}
        damaged: {type: boolean, description: A read since the daemon started has found its bytes bad}
    Objects:
      type: object
      required: [objects]
      properties:
        objects: {type: array, items: {$ref: "#/components/schemas/ObjectInfo"}}
        next: {type: string, description: Absent on the last page}
    AuditRequest:
      type: object
      additionalProperties: false
      properties:
        selection: {$ref: "#/components/schemas/Selection"}
        trust: {$ref: "#/components/schemas/ChainCheck/properties/trust"}
        heads: {$ref: "#/components/schemas/ChainCheck/properties/heads"}
        not_links: {type: array, items: {type: string}, description: "Each TYPE:FIELD"}
        detail: {type: boolean, description: Also a timeline and up to 200 runs}
    AuditReport:
      type: object
      required: [verdict, claimed, anchor, signers, findings, finding_count, findings_by_code, checked, not_proved, joules, tokens, other_joules, chains, heads, withheld]
      properties:
        verdict: {type: string, enum: [FAILED, EMPTY, UNANCHORED, INCOMPLETE, PASSED]}
        claimed: {type: object, description: Signed by nobody, properties: {archive: {type: boolean}, repository: {type: string}, selection: {type: string}}}
        anchor: {type: string, enum: [given, repository, accepted, embedded], description: Where the keys came from}
        signers: {type: object, additionalProperties: {type: string}}
        findings:
          type: array
          maxItems: 1000
          items:
            type: object
            required: [code, detail]
            properties:
              code: {type: string}
              run: {type: object, properties: {context: {type: string}, run: {type: string}}}
              object: {$ref: "#/components/schemas/ID"}
              path: {$ref: "#/components/schemas/IDList"}
              chain: {type: string}
              receipt: {type: integer}
              close: {type: integer}
              detail: {type: string}
        finding_count: {type: integer}
        findings_by_code: {type: object, additionalProperties: {type: integer}}
        checked: {type: object, additionalProperties: {type: integer}, description: "runs, proved_runs, receipts, closes, objects and bytes"}
        not_proved:
          type: object
          additionalProperties: {type: integer}
          description: "unsigned_runs, running_runs, unmetered_receipts, withheld_runs, schemaless_objects, chains_without_start and chains_without_head"
        joules:
          type: array
          description: Of the proved runs
          items: {type: object, properties: {grade: {type: string}, joules: {type: string}, runs: {type: integer}}}
        tokens: {type: object, additionalProperties: {type: string}, description: "Of the proved runs, in decimal: input, output, total, cached_input and reasoning"}
        other_joules: {type: object, additionalProperties: {type: string}, description: "By grade, of withheld runs and of work that is no run"}
        chains:
          type: array
          items:
            type: object
            properties:
              name: {type: string}
              ok: {type: boolean}
              receipts: {type: integer}
              from_start: {type: boolean}
              head: {type: string}
              closes: {type: integer}
              ledgers: {type: array, maxItems: 1000, items: {type: object}}
        heads: {type: array, items: {type: object, properties: {chain: {type: string}, hash: {type: string}, found: {type: boolean}, later: {type: integer}}}}
        withheld: {type: array, maxItems: 100, items: {type: object, properties: {chain: {type: string}, number: {type: integer}}}}
        detail: {type: object, properties: {timeline: {type: array, items: {type: object}}, runs: {type: array, items: {type: object}}}}
    Selection:
      type: object
      description: Filters intersect. An empty object selects every run and chain, and all that they, refs and pins reach.
      additionalProperties: false
      properties:
        context: {type: string}
        run: {type: string, description: "In any context, unless one is given"}
        since: {$ref: "#/components/schemas/Time"}
        until: {$ref: "#/components/schemas/Time"}
        chain: {type: string, description: "That chain, and the runs signed into it"}
        ids: {type: array, minItems: 1, items: {$ref: "#/components/schemas/ID"}, description: "Objects to add; with no filter, all that is selected"}
    History:
      type: object
      required: [steps]
      properties:
        steps:
          type: array
          items:
            type: object
            required: [id]
            properties:
              id: {$ref: "#/components/schemas/ID"}
              intent: {$ref: "#/components/schemas/ID"}
              evidence:
                type: array
                items: {$ref: "#/components/schemas/ID"}
                description: The evidence that links to it. Left out if not asked for, or if it has over 32 referrers
    VerifyRequest:
      type: object
      required: [roots]
      additionalProperties: false
      properties:
        roots: {type: array, minItems: 1, items: {$ref: "#/components/schemas/ID"}}
        max_path: {type: integer, minimum: 0, default: 4096, description: The most edges on any path; 0 means the default}
        not_links: {type: array, items: {type: string}, description: "Each TYPE:FIELD, a field that holds plain digests"}
    VerifyReport:
      type: object
      required: [ok, objects, bytes, schemaless, findings]
      properties:
        ok: {type: boolean}
        objects: {type: integer}
        bytes: {type: integer}
        schemaless: {type: integer, description: Objects with no schema to check}
        findings: {type: array, items: {$ref: "#/components/schemas/Finding"}}
    Finding:
      type: object
      required: [code, id, path]
      properties:
        code: {type: string, enum: [missing, corrupt, invalid, effects, unresolved]}
        id: {$ref: "#/components/schemas/ID"}
        path: {type: array, items: {$ref: "#/components/schemas/ID"}, description: "Root first; empty after the first 1,000 findings, or sooner under a raised max_path"}
        detail: {type: string}
    Decimal: {type: string, description: A decimal string as OER defines it}
    Document: {description: "An OER vector document. As input, also an array of receipts or JSON Lines, of up to 16 GiB"}
    Text: {type: string, minLength: 1, maxLength: 256, description: "Not blank; measured in UTF-16 units"}
    Time: {type: string, format: date-time, description: "Any offset and up to nine fraction digits, in the years 1 to 9999; answered in UTC"}
    RunRef: {type: string, maxLength: 256, pattern: "^[A-Za-z0-9._:~-]+$"}
    RunStatus: {type: string, enum: [RUNNING, COMPLETED, FAILED, CANCELLED]}
    Run:
      type: object
      description: "As a header, every member may be left out and invocations are ignored. Only an ended run has finished_at, fingerprint, outputs, outcome and, if signed, receipt."
      additionalProperties: false
      properties:
        context: {type: string, description: "At most 256 characters"}
        run: {$ref: "#/components/schemas/Text"}
        status: {$ref: "#/components/schemas/RunStatus"}
        version: {type: integer, minimum: 0}
        started_at: {$ref: "#/components/schemas/Time"}
        lineage: {$ref: "#/components/schemas/Lineage"}
        inputs: {type: array, maxItems: 16384, items: {$ref: "#/components/schemas/ID"}}
        counts: {$ref: "#/components/schemas/Counts"}
        failures: {type: array, maxItems: 64, items: {$ref: "#/components/schemas/Failure"}}
        invocations: {type: array, maxItems: 1024, items: {$ref: "#/components/schemas/Invocation"}}
        command: {$ref: "#/components/schemas/Command"}
        identity: {$ref: "#/components/schemas/Identity"}
        profile: {$ref: "#/components/schemas/Profile"}
        source_revisions: {type: array, maxItems: 256, items: {$ref: "#/components/schemas/SourceRevision"}}
        fingerprints: {$ref: "#/components/schemas/Fingerprints"}
        runtime: {$ref: "#/components/schemas/Runtime"}
        requested_model: {$ref: "#/components/schemas/RequestedModel"}
        refs: {$ref: "#/components/schemas/RunRefs"}
        replay_fidelity: {type: string, enum: [NONE, METADATA, APPROXIMATE]}
        finished_at: {$ref: "#/components/schemas/Time"}
        fingerprint: {type: string, description: "The digest of status and finished_at"}
        outputs: {type: array, maxItems: 16384, items: {$ref: "#/components/schemas/ID"}}
        outcome: {$ref: "#/components/schemas/ID"}
        receipt: {type: object, description: "The whole OER receipt, the same bytes for ever"}
    Lineage:
      type: object
      description: "Fixed at the start. root and pass_index follow from a stored parent."
      additionalProperties: false
      properties:
        parent: {$ref: "#/components/schemas/Text"}
        root: {$ref: "#/components/schemas/Text"}
        supersedes: {$ref: "#/components/schemas/Text"}
        pass_index: {type: integer, minimum: 0, maximum: 2147483647}
    Counts:
      type: object
      additionalProperties: false
      properties:
        sources_read: {type: integer, minimum: 0, maximum: 2147483647}
        chunks_processed: {type: integer, minimum: 0, maximum: 2147483647}
        propositions_extracted: {type: integer, minimum: 0, maximum: 2147483647}
        propositions_persisted: {type: integer, minimum: 0, maximum: 2147483647}
        propositions_rejected: {type: integer, minimum: 0, maximum: 2147483647}
        entities_resolved: {type: integer, minimum: 0, maximum: 2147483647}
    Failure:
      type: object
      required: [code, at]
      additionalProperties: false
      properties:
        code: {type: string, enum: [MODEL_UNAVAILABLE, MODEL_TIMEOUT, MODEL_REFUSED, RATE_LIMITED, DECODE_FAILED, SCHEMA_VIOLATION, SOURCE_UNAVAILABLE, PERSISTENCE_FAILED, CANCELLED, INTERNAL, UNCLASSIFIED]}
        at: {$ref: "#/components/schemas/Time"}
        stage: {type: string, enum: [PLANNING, SOURCE_READ, CHUNKING, PROMPT_RENDER, MODEL_CALL, RESPONSE_DECODE, SCHEMA_CHECK, GATING, ENTITY_RESOLUTION, PERSISTENCE]}
        provider_status: {type: integer, minimum: 100, maximum: 599}
        measure: {$ref: "#/components/schemas/Measure"}
        invocation: {$ref: "#/components/schemas/InvocationID"}
    Measure:
      type: object
      required: [quantity, value]
      additionalProperties: false
      properties:
        quantity: {type: string, enum: [TOKEN_COUNT, CHARACTER_COUNT, BYTE_COUNT, ITEM_COUNT, ELAPSED_MILLIS, LIMIT_MILLIS, RETRY_AFTER_SECONDS]}
        value: {type: integer, minimum: 0}
    Command:
      type: object
      required: [argv]
      additionalProperties: false
      properties:
        argv: {type: array, maxItems: 65536, items: {type: string}}
        outputs: {type: array, maxItems: 65536, items: {type: string}}
    Identity:
      type: object
      required: [version, run, shard, task, trial, attempt, canonical_digest]
      additionalProperties: false
      properties:
        version: {type: string}
        run: {type: string}
        shard: {type: string}
        task: {type: string}
        trial: {type: string}
        attempt: {type: string}
        canonical_digest: {type: string}
    Profile:
      type: object
      required: [name, version]
      additionalProperties: false
      properties:
        name: {$ref: "#/components/schemas/Text"}
        version: {type: string, maxLength: 64}
    SourceRevision:
      type: object
      required: [source_key, source_revision]
      additionalProperties: false
      properties:
        source_key: {type: string, maxLength: 2048}
        source_revision: {type: string, maxLength: 1024}
    Fingerprints:
      type: object
      additionalProperties: false
      properties:
        prompt_template: {$ref: "#/components/schemas/Text"}
        schema: {$ref: "#/components/schemas/Text"}
        metamodel: {$ref: "#/components/schemas/Text"}
    Runtime:
      type: object
      additionalProperties: false
      properties:
        extractor: {$ref: "#/components/schemas/Text"}
        extractor_version: {$ref: "#/components/schemas/Text"}
        host_application: {$ref: "#/components/schemas/Text"}
        runtime: {$ref: "#/components/schemas/Text"}
        runtime_version: {$ref: "#/components/schemas/Text"}
    RequestedModel:
      type: object
      additionalProperties: false
      properties:
        model_role: {$ref: "#/components/schemas/Text"}
        requested_model: {$ref: "#/components/schemas/Text"}
        thinking_fingerprint: {$ref: "#/components/schemas/Text"}
        selection_fingerprint: {$ref: "#/components/schemas/Text"}
        temperature: {type: number, minimum: 0}
        top_p: {type: number, minimum: 0, maximum: 1}
        top_k: {type: integer, minimum: 1, maximum: 2147483647}
        max_tokens: {type: integer, minimum: 1, maximum: 2147483647}
        presence_penalty: {type: number}
        frequency_penalty: {type: number}
        timeout_ms: {type: integer, minimum: 1}
    RunRefs:
      type: object
      additionalProperties: false
      properties:
        actor: {$ref: "#/components/schemas/RunRef"}
        request: {$ref: "#/components/schemas/RunRef"}
        session: {$ref: "#/components/schemas/RunRef"}
        personalization: {$ref: "#/components/schemas/RunRef"}
        deployment: {$ref: "#/components/schemas/RunRef"}
        experiment: {$ref: "#/components/schemas/RunRef"}
        cohort: {$ref: "#/components/schemas/RunRef"}
    InvocationID:
      type: object
      required: [invocation_index, attempt]
      additionalProperties: false
      properties:
        invocation_index: {type: integer, minimum: 0, maximum: 2147483647}
        attempt: {type: integer, minimum: 1, maximum: 2147483647}
    Invocation:
      type: object
      additionalProperties: false
      properties:
        id: {$ref: "#/components/schemas/InvocationID"}
        outcome: {type: string, enum: [IN_FLIGHT, SUCCEEDED, FAILED, CANCELLED]}
        configured_service: {$ref: "#/components/schemas/Text"}
        started_at: {$ref: "#/components/schemas/Time"}
        finished_at: {$ref: "#/components/schemas/Time"}
        usage: {$ref: "#/components/schemas/Usage"}
        provider_response: {$ref: "#/components/schemas/ProviderResponse"}
    Usage:
      type: object
      additionalProperties: false
      properties:
        input_tokens: {type: integer, minimum: 0}
        output_tokens: {type: integer, minimum: 0}
        total_tokens: {type: integer, minimum: 0}
        cached_input_tokens: {type: integer, minimum: 0}
        reasoning_tokens: {type: integer, minimum: 0}
    ProviderResponse:
      type: object
      additionalProperties: false
      properties:
        response_model: {$ref: "#/components/schemas/Text"}
        response_id: {$ref: "#/components/schemas/Text"}
        finish_reason: {$ref: "#/components/schemas/Text"}
        system_fingerprint: {$ref: "#/components/schemas/Text"}
    TerminalRequest:
      type: object
      description: "counts and failures replace the stored ones, unless left out. The write is signed unless receipt is false."
      required: [status]
      additionalProperties: false
      properties:
        status: {type: string, enum: [COMPLETED, FAILED, CANCELLED]}
        finished_at: {$ref: "#/components/schemas/Time"}
        counts: {$ref: "#/components/schemas/Counts"}
        failures: {type: array, maxItems: 64, items: {$ref: "#/components/schemas/Failure"}}
        outputs: {type: array, maxItems: 16384, items: {$ref: "#/components/schemas/ID"}}
        receipt: {oneOf: [{type: boolean}, {$ref: "#/components/schemas/ReceiptRequest"}]}
    ReceiptRequest:
      type: object
      description: "With no joules, the receipt is unmetered."
      additionalProperties: false
      properties:
        chain: {type: string, description: "Left out, the context's chain"}
        joules: {$ref: "#/components/schemas/Decimal"}
        grade: {type: string, description: "An OER grade; needed with joules"}
        boundary: {type: string, description: "What the figure covers; needed with joules"}
        breakdown: {$ref: "#/components/schemas/Breakdown"}
        class: {$ref: "#/components/schemas/Class"}
    Breakdown:
      type: object
      additionalProperties: false
      properties:
        compute_j: {$ref: "#/components/schemas/Decimal"}
        movement_j: {$ref: "#/components/schemas/Decimal"}
        idle_alloc_j: {$ref: "#/components/schemas/Decimal"}
        shared_alloc_j: {$ref: "#/components/schemas/Decimal"}
        upstream_j: {$ref: "#/components/schemas/Decimal"}
    Class:
      type: object
      required: [label]
      additionalProperties: false
      properties:
        label: {type: string, enum: [CalibratedInstrument, OnChipCounter, ModelBased, Estimator]}
        relative_ppm: {type: integer, minimum: 1}
        window_us: {type: integer, minimum: 1}
        filtering: {type: string, enum: [Unknown, "Off", "On"]}
        calibration_ref: {type: string}
    Finished:
      type: object
      required: [result, differs, run]
      properties:
        result: {type: string, enum: [APPLIED, REPLAYED]}
        differs: {type: array, items: {type: string, enum: [counts, failures, outputs, receipt]}}
        run: {$ref: "#/components/schemas/Run"}
    Runs:
      type: object
      required: [runs]
      properties:
        runs: {type: array, items: {$ref: "#/components/schemas/Run"}}
        next: {type: string, description: "Absent on the last page"}
    Invocations:
      type: object
      required: [invocations]
      properties:
        invocations: {type: array, items: {$ref: "#/components/schemas/Invocation"}}
    Context:
      type: object
      required: [name]
      properties:
        name: {type: string}
    Contexts:
      type: object
      required: [contexts]
      properties:
        contexts: {type: array, items: {$ref: "#/components/schemas/Context"}}
        next: {type: string, description: "Absent on the last page"}
    Event:
      type: object
      required: [number, run]
      properties:
        number: {type: integer, description: "From 1, with no gaps over all contexts"}
        run: {$ref: "#/components/schemas/Run"}
    Chain:
      type: object
      required: [name, length, head, first_prev_hash, closes, closed_through, local]
      properties:
        name: {type: string, description: "In full: NAME@REPO"}
        length: {type: integer}
        head: {type: string, description: "The last receipt_hash"}
        first_prev_hash: {type: string, description: "Not empty if the chain began before what is stored"}
        closes: {type: integer}
        closed_through: {type: integer, description: "The number of the last receipt that a close covers"}
        local: {type: boolean, description: "This repository may issue to it and close it"}
        receipts_before: {type: integer, description: "Receipts that are not stored, if it was imported from its middle"}
        closes_before: {type: integer, description: "Closes that are not stored, likewise"}
    Transferred:
      type: object
      description: What was added. The known ones were in the archive, and already stored.
      required: [objects, object_bytes, runs, runs_advanced, receipts, closes, known_objects, known_runs, known_receipts, pinned, unresolved, unpinned, ref_changes, keys]
      properties:
        objects: {type: integer}
        object_bytes: {type: integer}
        runs: {type: integer}
        runs_advanced: {type: integer}
        receipts: {type: integer}
        closes: {type: integer}
        known_objects: {type: integer}
        known_runs: {type: integer}
        known_receipts: {type: integer}
        pinned: {type: integer}
        unresolved: {type: integer}
        unpinned: {type: integer}
        ref_changes: {type: integer}
        keys: {type: integer}
    Chains:
      type: object
      required: [chains]
      properties:
        chains: {type: array, items: {$ref: "#/components/schemas/Chain"}}
        next: {type: string, description: "Absent on the last page"}
    Receipt:
      type: object
      required: [chain, number, receipt]
      properties:
        chain: {type: string}
        number: {type: integer, description: "From 1"}
        receipt: {type: object, description: "The whole OER receipt, the same bytes for ever"}
    Receipts:
      type: object
      required: [receipts]
      properties:
        receipts: {type: array, items: {$ref: "#/components/schemas/Receipt"}}
        next: {type: string, description: "Absent on the last page"}
    IssueRequest:
      type: object
      required: [idempotency_key, body]
      additionalProperties: false
      properties:
        idempotency_key: {type: string, description: "Up to 256 characters that name this request within the chain, for ever"}
        body: {type: object, description: "An OER body; oer, hash_alg and sig_alg have defaults"}
        records: {type: object, description: "Maps record_id to {key, answer, created}; the one that the body cites is kept"}
    Issued:
      type: object
      required: [chain, number, replayed, receipt]
      properties:
        chain: {type: string}
        number: {type: integer}
        replayed: {type: boolean, description: "An earlier request made the receipt"}
        receipt: {type: object, description: "The whole OER receipt, the same bytes for ever"}
    Imported:
      type: object
      required: [chains]
      properties:
        chains: {type: array, items: {$ref: "#/components/schemas/Appended"}}
    Appended:
      type: object
      required: [chain, appended, known, new_closes]
      properties:
        chain: {$ref: "#/components/schemas/Chain"}
        appended: {type: integer}
        known: {type: integer, description: "Receipts that were already stored"}
        new_closes: {type: integer}
    CloseRequest:
      type: object
      required: [head, meter_joules]
      additionalProperties: false
      properties:
        head: {type: string, description: "The receipt_hash of the last receipt to cover"}
        meter_joules: {$ref: "#/components/schemas/Decimal"}
        unallocated_joules: {$ref: "#/components/schemas/Decimal"}
        carried_forward_joules: {$ref: "#/components/schemas/Decimal"}
        record_mismatch: {type: boolean, description: "Store the close even if the identity fails"}
    Close:
      type: object
      required: [chain, number, statement]
      properties:
        chain: {type: string}
        number: {type: integer, description: "From 1"}
        statement: {type: object, description: "The signed statement; see docs/oer.md"}
        mismatch: {$ref: "#/components/schemas/Mismatch"}
        replayed: {type: boolean, description: "An earlier request made it"}
    Closes:
      type: object
      required: [closes]
      properties:
        closes: {type: array, items: {$ref: "#/components/schemas/Close"}}
        next: {type: string, description: "Absent on the last page"}
    Mismatch:
      type: object
      required: [receipts_joules]
      properties:
        receipts_joules: {type: string, description: "The exact sum of the figures that receipts state"}
        difference_joules: {type: string, description: "The meter less all that is accounted for, exactly; absent with unmetered receipts"}
        unmetered_count: {type: integer}
        unmetered: {type: array, items: {type: string}, description: "The first 1,000 receipt_ids"}
    Refusal:
      type: object
      required: [position, reasons]
      properties:
        position: {type: integer, description: "In the request, from 1"}
        receipt_id: {type: string}
        reasons: {type: array, items: {type: string}, description: "The reasons of OER, sorted"}
    Key:
      type: object
      required: [signer, public_key]
      properties:
        signer: {type: string}
        public_key: {type: string, pattern: "^[0-9a-f]{64}$"}
        current: {type: boolean, description: "The repository signs with it"}
    Keys:
      type: object
      required: [keys]
      properties:
        keys: {type: array, items: {$ref: "#/components/schemas/Key"}}
        next: {type: string, description: "Absent on the last page"}
    TrustRequest:
      type: object
      required: [public_key]
      additionalProperties: false
      properties:
        public_key: {type: string, pattern: "^[0-9a-f]{64}$"}
    SignerRequest:
      type: object
      required: [private_key]
      additionalProperties: false
      properties:
        signer: {type: string, description: "Derived from the key if left out"}
        private_key: {type: string, description: "The text of an Ed25519 key file in OpenSSH format, with no passphrase"}
    ChainCheck:
      type: object
      additionalProperties: false
      properties:
        trust: {type: object, additionalProperties: {type: string}, description: "Signers and their keys in hex, in place of the repository's"}
        heads:
          type: array
          description: Hashes that the chain is known to have reached
          items: {type: object, required: [chain, hash], properties: {chain: {type: string}, hash: {type: string}}}
    ChainReport:
      type: object
      required: [ok, receipts, failed, vectors, trusted, signers, heads, unpinned]
      properties:
        ok: {type: boolean}
        receipts: {type: integer}
        failed: {type: integer, description: Receipts with a reason}
        vectors: {type: array, items: {$ref: "#/components/schemas/VectorReport"}}
        trusted: {type: boolean}
        signers: {type: object, additionalProperties: {type: string}, description: The keys that were used}
        heads:
          type: array
          items:
            type: object
            properties: {chain: {type: string}, hash: {type: string}, found: {type: boolean}, later: {type: integer}}
        unpinned: {type: integer, description: "1 if no head was given, so that a cut tail would not show"}
    VectorReport:
      type: object
      description: The verdict on one closed period, or on the open rest. A report lists 1,000 failures and 1,000 unmetered receipts at most.
      properties:
        name: {type: string}
        reasons: {type: array, items: {type: string}}
        ok: {type: boolean}
        chain: {type: string}
        receipts: {type: integer}
        failed: {type: integer}
        unmetered_count: {type: integer}
        joules: {type: string}
        first_prev_hash: {type: string}
        head: {type: string}
        continues: {type: boolean}
        ledger: {type: object, properties: {meter_joules: {type: string}, mismatch: {$ref: "#/components/schemas/ReasonDetail"}}}
        close: {type: integer, description: "The number of its signed close, if that is sound"}
        problems: {type: array, items: {type: object, properties: {code: {type: string}, detail: {type: string}}}}
        not_run: {type: array, items: {type: string}}
        unmetered: {type: array, items: {type: string}}
        failures:
          type: array
          items:
            type: object
            properties:
              index: {type: integer, description: "In the vector, from 0"}
              receipt_id: {type: string}
              reasons: {type: array, items: {type: string}}
              findings: {type: array, items: {$ref: "#/components/schemas/ReasonDetail"}}
    ReasonDetail:
      type: object
      required: [reason, detail]
      properties: {reason: {type: string}, detail: {type: string}, stated: {type: string}, computed: {type: string}}
    CollectRequest:
      type: object
      additionalProperties: false
      properties:
        prune: {type: boolean, default: false}
        grace_seconds: {type: number, minimum: 0, default: 86400}
    CollectLine:
      type: object
      properties:
        progress: {$ref: "#/components/schemas/CollectProgress"}
        report: {$ref: "#/components/schemas/CollectReport"}
        problem: {$ref: "#/components/schemas/Problem"}
    CollectProgress:
      type: object
      required: [phase, objects, bytes]
      properties:
        phase: {type: string, enum: [listing, marking, deleting, compacting]}
        objects: {type: integer}
        bytes: {type: integer}
    CollectAmount:
      type: object
      required: [objects, bytes]
      properties:
        objects: {type: integer}
        bytes: {type: integer, description: Of the plain envelopes}
    CollectReport:
      type: object
      required: [ok, prune, kept, garbage, unresolved, damaged, damage, disk_bytes_before, disk_bytes_after]
      properties:
        ok: {type: boolean, description: False if damage stopped the collection}
        prune: {type: boolean}
        kept:
          type: object
          description: Each object counts once, under the first that applies
          required: [pins, refs, runs, grace, spared]
          properties:
            pins: {$ref: "#/components/schemas/CollectAmount"}
            refs: {$ref: "#/components/schemas/CollectAmount"}
            runs: {$ref: "#/components/schemas/CollectAmount"}
            grace: {$ref: "#/components/schemas/CollectAmount"}
            spared: {$ref: "#/components/schemas/CollectAmount"}
        garbage:
          type: object
          description: What was deleted or, without prune, would be
          required: [objects, bytes, types, top]
          properties:
            objects: {type: integer}
            bytes: {type: integer}
            types:
              type: array
              items: {type: object, required: [type, objects, bytes], properties: {type: {type: string}, objects: {type: integer}, bytes: {type: integer}}}
            top:
              type: array
              items: {type: object, required: [id, type], properties: {id: {$ref: "#/components/schemas/ID"}, type: {type: string}}}
        unresolved: {type: integer, description: "Links from kept objects of other producers to absent ones"}
        damaged: {type: integer}
        damage:
          type: array
          items: {type: object, required: [code, id, detail], properties: {code: {type: string, enum: [corrupt, missing]}, id: {$ref: "#/components/schemas/ID"}, detail: {type: string}}}
        disk_bytes_before: {type: integer}
        disk_bytes_after: {type: integer}
        withheld: {type: string, description: Why pruning leaves some space taken}
    FsckLine:
      type: object
      description: Has exactly one member.
      properties:
        progress: {$ref: "#/components/schemas/FsckProgress"}
        wanted: {type: array, items: {$ref: "#/components/schemas/ID"}, description: Damaged and missing objects. Together these lines name all.}
        report: {$ref: "#/components/schemas/FsckReport"}
        problem: {$ref: "#/components/schemas/Problem"}
    FsckProgress:
      type: object
      required: [objects, bytes]
      properties:
        objects: {type: integer}
        bytes: {type: integer}
    FsckReport:
      type: object
      required: [ok, objects, bytes, runs, refs, chains, foreign_absent, counts, findings, notes]
      properties:
        ok: {type: boolean}
        objects: {type: integer}
        bytes: {type: integer}
        runs: {type: integer}
        refs: {type: integer}
        chains: {type: integer}
        foreign_absent: {type: integer, description: "Links of other producers' objects to objects that are not stored, which is no damage"}
        counts: {type: object, additionalProperties: {type: integer}, description: "The exact number of findings, by code"}
        findings: {type: array, items: {$ref: "#/components/schemas/FsckFinding"}, description: "At most 1,000 of each code"}
        notes: {type: array, items: {type: string}}
    FsckFinding:
      type: object
      required: [code, detail]
      properties:
        code: {type: string, enum: [file_damaged, writes_lost, unreadable, object_damaged, object_missing, object_invalid, index_wrong, run_invalid, ref_invalid, chain_invalid, key_unusable]}
        place: {type: string, description: The file}
        id: {$ref: "#/components/schemas/ID"}
        detail: {type: string}
        affects: {type: array, items: {$ref: "#/components/schemas/Reason"}}
        affects_cut: {type: boolean, description: More may be affected}
    Status:
      type: object
      required: [socket, pid, dir, repository, version, started_at, uptime_seconds, backend, format, objects, object_bytes, disk_bytes, commits, events, heap_bytes, heap_reserved_bytes, right, connections, work]
      properties:
        socket: {type: string}
        pid: {type: integer}
        dir: {type: string}
        repository: {type: string, description: The repository's ID}
        version: {type: string}
        started_at: {type: string, format: date-time}
        backend: {type: string}
        format: {type: integer}
        objects: {type: integer}
        object_bytes: {type: integer, description: Bytes in the plain envelopes}
        disk_bytes: {type: integer}
        events: {type: integer, description: "The number of the last event, and so how many runs have ended"}
        heap_bytes: {type: integer, description: "The heap now, with garbage that is not yet collected"}
        heap_reserved_bytes: {type: integer, description: A loose upper bound on the peak of heap_bytes}
        write_error: {type: string, description: Why writes are stopped}
        damage: {type: string, description: Why the count of events could not be read}
        uptime_seconds: {type: integer}
        free_bytes: {type: integer, description: "The room left on the disk, if the back end can tell"}
        commits: {type: integer, description: Groups of writes that this process has made durable}
        right: {type: string, enum: [read, write, owner], description: The caller's}
        group: {type: string, description: The group that may call too}
        group_right: {type: string, enum: [read, write]}
        connections: {type: integer}
        work: {type: array, items: {$ref: "#/components/schemas/Work"}, description: "The long requests, the oldest first"}
    Work:
      type: object
      required: [kind, started_at]
      properties:
        kind: {type: string, description: "Such as `verify` or `gc`"}
        started_at: {type: string, format: date-time}
    Stopping:
      type: object
      required: [pid]
      properties:
        pid: {type: integer}
    Ref:
      type: object
      required: [name, id]
      properties:
        name: {type: string}
        id: {$ref: "#/components/schemas/ID"}
    Refs:
      type: object
      required: [refs]
      properties:
        refs: {type: array, items: {$ref: "#/components/schemas/Ref"}}
        next: {type: string}
    Expect:
      type: string
      pattern: "^([0-9a-f]{64}|none)$"
      description: The ID that the ref must name, or `none` if it must not exist. Otherwise the conflict is `ref_moved`
    RefRequest:
      type: object
      required: [id]
      additionalProperties: false
      properties:
        id: {$ref: "#/components/schemas/ID"}
        expect: {$ref: "#/components/schemas/Expect"}
    RefChange:
      type: object
      required: [number, at, old, new]
      properties:
        number: {type: integer}
        at: {type: string, format: date-time}
        old: {type: string, nullable: true, description: "An ID, or null if the ref did not exist"}
        new: {type: string, nullable: true, description: "An ID, or null if the ref was deleted"}
    RefLog:
      type: object
      required: [changes]
      properties:
        changes: {type: array, items: {$ref: "#/components/schemas/RefChange"}}
        next: {type: string}
    Why:
      type: object
      required: [id, stored, reasons, cut]
      properties:
        id: {$ref: "#/components/schemas/ID"}
        stored: {type: boolean}
        reasons: {type: array, items: {$ref: "#/components/schemas/Reason"}}
        cut: {type: boolean, description: "The steps ran out, so there may be more reasons. Only the last page can say so"}
        next: {type: string}
    Reason:
      type: object
      required: [kind, root]
      properties:
        kind: {type: string, enum: [read, wrote, ended, linked, ref, ref_log, pin]}
        ref: {type: string}
        context: {type: string}
        run: {type: string}
        status: {$ref: "#/components/schemas/RunStatus"}
        root: {$ref: "#/components/schemas/ID"}
        tree: {$ref: "#/components/schemas/ID"}
        path: {type: string, description: "From the state `tree` to the object, or to the file that it is a part of"}
        path_cut: {type: boolean, description: The path is only the start}
        stream: {type: string, enum: [stdout, stderr], description: The root is evidence of a command that printed the object there}
    Problem:
      type: object
      required: [title, status, code, detail]
      properties:
        title: {type: string}
        status: {type: integer}
        code:
          type: string
          enum: [invalid, denied, not_found, conflict, resource_limit, missing_links, corrupt, unavailable, no_space, internal]
        detail: {type: string}
        stored: {type: integer, description: How many objects of a bulk put were stored}
        missing: {$ref: "#/components/schemas/IDList"}
        reason:
          type: string
          enum: [fork, gap, idempotency_mismatch, record_changed, signer_bound, foreign_chain, already_closed, ledger_mismatch, receipt_refused,
            run_ended, lineage_mismatch, start_mismatch, stale_version, header_mismatch, invocation_ended, terminal_mismatch, ref_moved]
        ref: {$ref: "#/components/schemas/Ref"}
        run: {$ref: "#/components/schemas/Run"}
        chain: {type: string}
        head: {type: string, description: The chain's last receipt_hash at the time}
        daemon: {$ref: "#/components/schemas/Status"}
        refused: {$ref: "#/components/schemas/Refusal"}
        mismatch: {$ref: "#/components/schemas/Mismatch"}
