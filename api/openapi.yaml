openapi: 3.0.3
info:
  title: Cairn
  version: "1"
  description: |
    HTTP/1.1 on a unix socket that is private to the daemon's owner.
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
  /v1/status:
    get:
      operationId: status
      summary: Describe the daemon and its repository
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
components:
  parameters:
    id: {name: id, in: path, required: true, schema: {$ref: "#/components/schemas/ID"}}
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
        path: {type: array, items: {$ref: "#/components/schemas/ID"}, description: "Root first; empty after the first 1,000 findings"}
        detail: {type: string}
    Status:
      type: object
      required: [socket, pid, dir, repository, version, started_at, backend, format, objects, object_bytes, disk_bytes, heap_bytes, heap_reserved_bytes]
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
        heap_bytes: {type: integer, description: "The heap now, with garbage that is not yet collected"}
        heap_reserved_bytes: {type: integer, description: A loose upper bound on the peak of heap_bytes}
        write_error: {type: string, description: Why writes are stopped}
    Stopping:
      type: object
      required: [pid]
      properties:
        pid: {type: integer}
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
