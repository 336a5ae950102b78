package picture

import (
	"bufio"
	"fmt"
	"io"
	"strings"
)

// maxIndent is the depth past which a line gives its depth as a number, since
// the indentation of a long history would grow with its square.
const maxIndent = 32

// WriteTree writes a line for each link. An object is described once, where it
// is nearest to the root, and elsewhere only named.
func (p *Picture) WriteTree(w io.Writer) error {
	out := bufio.NewWriter(w)
	fmt.Fprintln(out, strings.Join(p.Nodes[0].lines(), "  "))
	writeBranches(out, p.Nodes[0], "")
	return out.Flush()
}

func writeBranches(out io.Writer, node *Node, indent string) {
	for i, link := range node.Links {
		branch, below := "├── ", "│   "
		if i == len(node.Links)-1 {
			branch, below = "└── ", "    "
		}
		if node.Depth >= maxIndent {
			branch, below = fmt.Sprintf("[%d] ", node.Depth+1), ""
		}
		if !link.first {
			fmt.Fprintf(out, "%s%s%s  %s  (shown elsewhere)\n", indent, branch, visible(link.Name), link.target.shortID())
			continue
		}
		fmt.Fprintf(out, "%s%s%s  %s\n", indent, branch, visible(link.Name), strings.Join(link.target.lines(), "  "))
		writeBranches(out, link.target, indent+below)
	}
}
