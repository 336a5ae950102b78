package picture

import (
	"strconv"
	"strings"

	"github.com/dustin/go-humanize/english"
)

const (
	shortID    = 12
	labelRunes = 80
)

func clip(text string) string {
	runes := 0
	for at := range text {
		if runes++; runes > labelRunes {
			return text[:at] + "…"
		}
	}
	return text
}

// visible puts text in quotes, with escapes, unless all of it can be seen as it is.
func visible(text string) string {
	hidden := strings.ContainsFunc(text, func(r rune) bool { return !strconv.IsPrint(r) })
	if hidden || text == "" || text[0] == '"' || strings.TrimSpace(text) != text || strings.ToValidUTF8(text, "") != text {
		return strconv.Quote(text)
	}
	return text
}

func (n *Node) shortID() string { return n.ID.String()[:shortID] }

// lines is the label of a node in every format.
func (n *Node) lines() []string {
	if n.Problem != "" {
		return []string{n.shortID(), "(" + string(n.Problem) + ")"}
	}
	lines := []string{n.shortID(), visible(n.Type), visible(n.Summary)}
	if n.Omitted > 0 {
		lines = append(lines, "("+english.Plural(n.Omitted, "link", "")+" not shown)")
	}
	return lines
}
