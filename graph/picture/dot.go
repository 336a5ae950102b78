package picture

import (
	"bufio"
	"fmt"
	"io"
	"strings"
)

// In a quoted label Graphviz also expands escapes such as \N, and HTML entities.
var dotEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;", "\n", `\n`)

// WriteDot writes a Graphviz digraph whose nodes are named by their IDs.
func (p *Picture) WriteDot(w io.Writer) error {
	out := bufio.NewWriter(w)
	fmt.Fprint(out, "digraph cairn {\n  rankdir=LR;\n  node [shape=box];\n")
	for _, node := range p.Nodes {
		fmt.Fprintf(out, "  \"%s\" [label=\"%s\"];\n", node.ID, dotEscaper.Replace(strings.Join(node.lines(), "\n")))
	}
	for _, node := range p.Nodes {
		for _, link := range node.Links {
			fmt.Fprintf(out, "  \"%s\" -> \"%s\" [label=\"%s\"];\n", node.ID, link.ID, dotEscaper.Replace(visible(link.Name)))
		}
	}
	fmt.Fprintln(out, "}")
	return out.Flush()
}
