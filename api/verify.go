package api

import "github.com/cairn/cairn/codec"

// VerifyRequest asks for a check of all that the roots reach.
type VerifyRequest struct {
	Roots    []codec.ID `json:"roots"`
	MaxPath  int        `json:"max_path,omitzero"`   // 0: codec.MaxPath
	NotLinks []string   `json:"not_links,omitempty"` // each TYPE:FIELD
}

// VerifyReport is the result of a check that ran to its end.
type VerifyReport struct {
	OK         bool      `json:"ok"`
	Objects    int64     `json:"objects"`
	Bytes      int64     `json:"bytes"`
	Schemaless int64     `json:"schemaless"` // objects with no schema to check
	Findings   []Finding `json:"findings"`
}

// Finding is one fault in a graph.
type Finding struct {
	Code   string     `json:"code"` // missing, corrupt, invalid, effects or unresolved
	ID     codec.ID   `json:"id"`
	Path   []codec.ID `json:"path"` // root first; empty after the first 1,000 findings
	Detail string     `json:"detail,omitzero"`
}
