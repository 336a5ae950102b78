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
	{http.MethodPost, "/v1/artifacts", rightWrite, (*server).putArtifact, []string{"pin"}},
	{http.MethodGet, "/v1/artifacts/{id}", rightRead, (*server).getArtifact, nil},
	{http.MethodPost, "/v1/verify", rightRead, (*server).verify, nil},
	{http.MethodGet, "/v1/status", rightRead, (*server).status, nil},
	{http.MethodPost, "/v1/stop", rightOwner, (*server).shutDown, nil},
}
