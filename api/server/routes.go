package server

import "net/http"

// route is one operation. A {name} in its pattern matches one segment of any
// text. A GET route answers HEAD too.
type route struct {
	method  string
	pattern string
	right   right
	handle  func(*server, *call) error
	query   []string // the parameters it takes
}

var routes = []route{
	{http.MethodGet, "/v1/objects/{id}", rightRead, (*server).getObject, nil},
	{http.MethodPut, "/v1/objects/{id}", rightWrite, (*server).putObject, []string{"pin"}},
	{http.MethodPost, "/v1/objects", rightWrite, (*server).putObjects, []string{"pin"}},
	{http.MethodGet, "/v1/objects", rightRead, (*server).listObjects, []string{"type", "prefix", "pinned", "limit", "after"}},
	{http.MethodPost, "/v1/objects/missing", rightRead, (*server).missingObjects, nil},
	{http.MethodPost, "/v1/objects/fetch", rightRead, (*server).fetchObjects, nil},
	{http.MethodPost, "/v1/objects/stat", rightRead, (*server).statObjects, nil},
	{http.MethodPost, "/v1/objects/pin", rightWrite, (*server).pinObjects, nil},
	{http.MethodPost, "/v1/objects/unpin", rightWrite, (*server).unpinObjects, nil},
	{http.MethodGet, "/v1/objects/{id}/referrers", rightRead, (*server).listReferrers, []string{"limit", "after"}},
	{http.MethodGet, "/v1/objects/{id}/history", rightRead, (*server).outlineHistory, []string{"evidence", "limit"}},
	{http.MethodGet, "/v1/objects/{id}/why", rightRead, (*server).listReasons, []string{"max_steps", "limit", "after"}},
	{http.MethodPost, "/v1/artifacts", rightWrite, (*server).putArtifact, []string{"pin"}},
	{http.MethodGet, "/v1/artifacts/{id}", rightRead, (*server).getArtifact, nil},
	{http.MethodPost, "/v1/verify", rightRead, long("verify", (*server).verify), nil},
	{http.MethodPost, "/v1/audit", rightRead, long("audit", (*server).audit), nil},
	{http.MethodGet, "/v1/refs", rightRead, (*server).listRefs, []string{"prefix", "limit", "after"}},
	{http.MethodGet, "/v1/refs/{ref}", rightRead, (*server).getRef, nil},
	{http.MethodPut, "/v1/refs/{ref}", rightWrite, (*server).setRef, nil},
	{http.MethodDelete, "/v1/refs/{ref}", rightWrite, (*server).deleteRef, []string{"expect"}},
	{http.MethodGet, "/v1/refs/{ref}/log", rightRead, (*server).listRefChanges, []string{"limit", "after"}},
	{http.MethodGet, "/v1/contexts", rightRead, (*server).listContexts, []string{"limit", "after"}},
	{http.MethodGet, "/v1/contexts/{context}/runs", rightRead, (*server).listRuns, []string{"status", "since", "until", "parent", "root", "limit", "after"}},
	{http.MethodPut, "/v1/contexts/{context}/runs/{run}", rightWrite, onRun((*server).saveRun), []string{"replace"}},
	{http.MethodGet, "/v1/contexts/{context}/runs/{run}", rightRead, onRun((*server).getRun), nil},
	{http.MethodPost, "/v1/contexts/{context}/runs/{run}/terminal", rightWrite, onRun((*server).finishRun), nil},
	{http.MethodPut, "/v1/contexts/{context}/runs/{run}/invocations/{index}/{attempt}", rightWrite, onRun((*server).recordInvocation), nil},
	{http.MethodGet, "/v1/contexts/{context}/runs/{run}/invocations", rightRead, onRun((*server).listInvocations), nil},
	{http.MethodGet, "/v1/contexts/{context}/runs/{run}/ancestors", rightRead, onRun((*server).listAncestors), []string{"limit", "after"}},
	{http.MethodGet, "/v1/events", rightRead, (*server).listEvents, []string{"after", "follow", "context", "run"}},
	{http.MethodGet, "/v1/chains", rightRead, (*server).listChains, []string{"limit", "after"}},
	{http.MethodPost, "/v1/chains", rightWrite, (*server).importChains, nil},
	{http.MethodGet, "/v1/chains/{chain}", rightRead, onChain((*server).getChain), nil},
	{http.MethodPost, "/v1/chains/{chain}/issue", rightWrite, onChain((*server).issueReceipt), nil},
	{http.MethodPost, "/v1/chains/{chain}/receipts", rightWrite, onChain((*server).appendReceipts), nil},
	{http.MethodGet, "/v1/chains/{chain}/receipts", rightRead, onChain((*server).listReceipts), []string{"limit", "after"}},
	{http.MethodGet, "/v1/chains/{chain}/receipts/{receipt}", rightRead, onChain((*server).getReceipt), nil},
	{http.MethodGet, "/v1/chains/{chain}/export", rightRead, long("chain export", onChain((*server).exportChain)), nil},
	{http.MethodPost, "/v1/chains/{chain}/verify", rightRead, long("chain verify", onChain((*server).verifyChain)), nil},
	{http.MethodPost, "/v1/chains/{chain}/closes", rightWrite, onChain((*server).closeLedger), nil},
	{http.MethodGet, "/v1/chains/{chain}/closes", rightRead, onChain((*server).listCloses), []string{"limit", "after"}},
	{http.MethodGet, "/v1/receipts/{receipt}", rightRead, (*server).findReceipt, nil},
	{http.MethodGet, "/v1/keys", rightRead, (*server).listKeys, []string{"limit", "after"}},
	{http.MethodGet, "/v1/keys/{signer}", rightRead, (*server).getKey, nil},
	{http.MethodPut, "/v1/keys/{signer}", rightOwner, (*server).trustKey, nil},
	{http.MethodGet, "/v1/signer", rightRead, (*server).getSigner, nil},
	{http.MethodPut, "/v1/signer", rightOwner, (*server).setSigner, nil},
	{http.MethodPost, "/v1/export", rightRead, long("export", (*server).export), nil},
	{http.MethodPost, "/v1/export/missing", rightRead, long("export", (*server).exportMissing), nil},
	{http.MethodGet, "/v1/inventory", rightRead, long("inventory", (*server).inventory), []string{"backup"}},
	{http.MethodPost, "/v1/import", rightWrite, long("import", (*server).importArchive), nil},
	{http.MethodPost, "/v1/import/backup", rightOwner, long("import", (*server).receiveBackup), nil},
	{http.MethodPost, "/v1/gc", rightOwner, long("gc", (*server).collect), nil},
	{http.MethodPost, "/v1/fsck", rightOwner, long("fsck", (*server).fsck), nil},
	{http.MethodGet, "/v1/status", rightRead, (*server).status, nil},
	{http.MethodPost, "/v1/stop", rightOwner, (*server).shutDown, nil},
	{http.MethodGet, "/metrics", rightRead, (*server).metrics, nil},
}

// alwaysServed are the routes that an operator needs when connections run out.
var alwaysServed = []string{"/v1/status", "/v1/stop", "/metrics"}
