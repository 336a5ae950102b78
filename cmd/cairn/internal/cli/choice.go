package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

// addChoice adds a flag whose value is one of a few words in either case, which shells complete.
func addChoice[T ~string](command *cobra.Command, value *T, name, usage string, allowed ...T) {
	flag := choice[T]{value: value}
	for _, word := range allowed {
		flag.words = append(flag.words, string(word))
	}
	command.Flags().Var(flag, name, usage)
	// It fails only for a flag that is not there.
	_ = command.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(flag.words, cobra.ShellCompDirectiveNoFileComp))
}

type choice[T ~string] struct {
	value *T
	words []string
}

func (c choice[T]) String() string { return string(*c.value) }
func (c choice[T]) Type() string   { return strings.Join(c.words, "|") }

func (c choice[T]) Set(word string) error {
	at := slices.IndexFunc(c.words, func(allowed string) bool { return strings.EqualFold(allowed, word) })
	if at < 0 {
		return fmt.Errorf("want %s", strings.Join(c.words, " or "))
	}
	*c.value = T(c.words[at])
	return nil
}
