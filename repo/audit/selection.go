package audit

import (
	"fmt"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/cairn/cairn/repo/archive/view"
)

// describe puts a selection in words.
func describe(s view.Selection) string {
	var parts []string
	for _, filter := range []struct{ format, value string }{
		{"context %q", s.Context}, {"run %q", s.Run}, {"chain %q", s.Chain},
		{"started since %s", s.Since.String()}, {"started before %s", s.Until.String()},
	} {
		if filter.value != "" {
			parts = append(parts, fmt.Sprintf(filter.format, filter.value))
		}
	}
	if len(s.IDs) > 0 {
		parts = append(parts, english.Plural(len(s.IDs), "named object", ""))
	}
	if parts == nil {
		return "everything"
	}
	return strings.Join(parts, ", ")
}

// isOwn reports whether the source's repository began a chain, and so made all its runs.
func (a *auditor) isOwn(chain string) bool {
	suffix := chain[strings.LastIndexByte(chain, '@')+1:]
	return suffix != "" && strings.HasPrefix(a.manifest.Repository, suffix)
}

// claimsAll reports whether the manifest says, in either of two ways, that no
// run of a chain's range was left out.
func (a *auditor) claimsAll(c *chain) bool {
	s := a.manifest.Selection
	return c.claim.AllRuns || a.vouchesFor(c) && (s.Everything() || s.Chain == c.Name && !s.NarrowsChains())
}

// vouchesFor reports whether the view must have each of a chain's runs that its selection covers.
func (a *auditor) vouchesFor(c *chain) bool { return a.isOwn(c.Name) && !a.manifest.Partial }
