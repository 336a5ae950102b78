package picture

import (
	"bufio"
	"fmt"
	"io"
	"strings"
	"unicode"
)

// WriteMermaid writes a Mermaid flowchart. Its nodes are numbered, since
// Mermaid limits the length of a diagram's text.
func (p *Picture) WriteMermaid(w io.Writer) error {
	out := bufio.NewWriter(w)
	fmt.Fprintln(out, "flowchart LR")
	numbers := make(map[*Node]int, len(p.Nodes))
	for i, node := range p.Nodes {
		numbers[node] = i
		fmt.Fprintf(out, "  n%d[\"%s\"]\n", i, mermaidText(strings.Join(node.lines(), "\n")))
	}
	for i, node := range p.Nodes {
		for _, link := range node.Links {
			fmt.Fprintf(out, "  n%d -->|\"%s\"| n%d\n", i, mermaidText(visible(link.Name)), numbers[link.target])
		}
	}
	return out.Flush()
}

// mermaidText writes all but letters, digits and spaces as entity codes: even
// in quotes, Mermaid looks for HTML, Markdown, formulas, icons and directives.
// It also takes any line with "direction LR" in it for that statement.
func mermaidText(text string) string {
	var escaped strings.Builder
	for at, r := range text {
		switch {
		case r == '\n':
			escaped.WriteString("<br>")
		case unicode.IsLetter(r), unicode.IsDigit(r), r == ' ' && !strings.HasSuffix(text[:at], "direction"):
			escaped.WriteRune(r)
		default:
			fmt.Fprintf(&escaped, "#%d;", r)
		}
	}
	return escaped.String()
}
