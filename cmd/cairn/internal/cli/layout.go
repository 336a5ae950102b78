package cli

import (
	"fmt"
	"iter"
	"strings"
	"text/tabwriter"
)

// field is one line of a description.
type field struct{ name, value string }

// fields describes one thing, leaving out what is empty.
func (o *output) fields(fields ...field) {
	for _, f := range fields {
		if f.value != "" {
			fmt.Fprintf(o, "%-12s  %s\n", f.name, quote(f.value))
		}
	}
}

// tableRows is how many rows are aligned with each other, and so held back.
const tableRows = 1000

// table prints each item: under --json as it is, and otherwise as aligned columns.
func table[T any](out *output, items iter.Seq2[T, error], columns func(T) ([]string, error)) error {
	aligned := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	defer func() { _ = aligned.Flush() }() // out keeps a failure until it is closed
	rows := 0
	for item, err := range items {
		if err != nil {
			return err
		}
		if out.json {
			if err := printJSON(out, item); err != nil {
				return err
			}
			continue
		}
		cells, err := columns(item)
		if err != nil {
			return err
		}
		fmt.Fprintln(aligned, strings.Join(cells, "\t"))
		if rows++; rows%tableRows == 0 {
			if err := aligned.Flush(); err != nil {
				return err
			}
		}
	}
	return nil
}
