// Package report writes an audit's report as one HTML page.
//
// The page is whole in itself: its style, script and pictures are inline, and its
// Content-Security-Policy forbids every request. The script only adds the filter
// and opens linked runs. Every list is bounded, so the page does not grow with
// the number of runs.
package report

import (
	"bufio"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"sync"

	"github.com/cairn/cairn/repo/audit/verdict"
)

var (
	//go:embed *.html
	sources embed.FS
	//go:embed page.css
	style string
	//go:embed page.js
	script string
)

// templates is parsed on first use, since most commands never write a page.
var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("page.html").Funcs(template.FuncMap{
		"policy":   policy,
		"style":    func() template.CSS { return template.CSS(style) },
		"script":   func() template.JS { return template.JS(script) },
		"text":     text,
		"name":     name,
		"path":     path,
		"plural":   plural,
		"status":   status,
		"count":    count,
		"exact":    exact,
		"detail":   detail,
		"closedAt": closedAt,
		"when":     when,
	}).ParseFS(sources, "*.html"))
})

// Write writes the page. Without r.Detail it has no timeline and lists no runs.
func Write(w io.Writer, r *verdict.Report) error {
	buffered := bufio.NewWriter(w)
	if err := templates().Execute(buffered, newPage(r)); err != nil {
		return fmt.Errorf("writing the audit's page: %w", err)
	}
	return buffered.Flush()
}

// policy admits the page's own style and script, by their hashes, and nothing else.
func policy() string {
	source := func(inline string) string {
		sum := sha256.Sum256([]byte(inline))
		return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
	}
	return "default-src 'none'; base-uri 'none'; form-action 'none'; style-src " + source(style) + "; script-src " + source(script)
}
