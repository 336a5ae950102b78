// Cairn stores, reads and verifies content-addressed objects. Run
// "cairn help" for its commands.
package main

import (
	"os"

	"github.com/cairn/cairn/cmd/cairn/internal/cli"
)

func main() { os.Exit(cli.Main(os.Args[1:])) }
