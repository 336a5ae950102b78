// Package graph reads objects as a graph: it walks and verifies all that a
// root reaches, finds paths in states and compares them, and cuts and joins a
// file's content.
//
// Everything is read through a [Getter], so the same code serves a store, a
// client and an archive. Nothing here recurses on the depth of a graph.
package graph
