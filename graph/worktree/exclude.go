package worktree

import (
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/cairn/cairn/codec/fault"
)

// excludes is what remains to be matched of each pattern in one directory.
// Carrying it down the tree makes an entry's cost independent of its depth.
type excludes []*segment

// segment is a part of a pattern between slashes.
type segment struct {
	glob     string
	anyDepth bool // any number of directories may come before it
	dirOnly  bool
	next     *segment
}

func parseExcludes(patterns []string) (excludes, error) {
	var all excludes
	for _, pattern := range patterns {
		first, err := parsePattern(pattern)
		if err != nil {
			return nil, fault.Errorf(fault.Invalid, "bad exclude pattern %q: %w", pattern, err)
		}
		all = append(all, first)
	}
	return all, nil
}

func parsePattern(pattern string) (*segment, error) {
	if strings.HasPrefix(pattern, "!") {
		return nil, errors.New(`negation is not supported; if the name starts with an exclamation mark, write \! for it`)
	}
	pattern, dirOnly := strings.CutSuffix(pattern, "/")
	anyDepth := !strings.Contains(pattern, "/")
	globs := slices.DeleteFunc(strings.Split(pattern, "/"), func(glob string) bool { return glob == "" || glob == "." })
	if len(globs) == 0 || slices.Contains(globs, "..") {
		return nil, errors.New("it names nothing inside the directory")
	}
	var head segment
	last := &head
	for i, glob := range globs {
		// At the end ** acts as *, since a directory is left out whole.
		if glob == "**" && i < len(globs)-1 {
			anyDepth = true
			continue
		}
		glob, err := translateGlob(glob)
		if err != nil {
			return nil, err
		}
		last.next = &segment{glob: glob, anyDepth: anyDepth}
		last, anyDepth = last.next, false
	}
	last.dirOnly = dirOnly
	return head.next, nil
}

// translateGlob checks a shell glob and rewrites [!a] as path.Match spells it.
func translateGlob(glob string) (string, error) {
	text := []byte(glob)
	inClass := false
	for i := 0; i < len(text)-1; i++ {
		switch {
		case text[i] == '\\':
			i++
		case text[i] == ']':
			inClass = false
		case text[i] == '[' && inClass && text[i+1] == ':':
			return "", errors.New("named classes such as [:digit:] are not supported; write a range such as [0-9]")
		case text[i] == '[' && !inClass:
			inClass = true
			if text[i+1] == '!' {
				text[i+1] = '^'
			}
		}
	}
	_, err := path.Match(string(text), "")
	return string(text), err
}

func (s *segment) matches(name string) bool {
	matched, _ := path.Match(s.glob, name) // the glob was checked when it was parsed
	return matched
}

// drops reports whether an entry of this directory is left out.
func (e excludes) drops(name string, isDir bool) bool {
	return slices.ContainsFunc(e, func(s *segment) bool { return s.next == nil && (isDir || !s.dirOnly) && s.matches(name) })
}

// below returns the excludes of a subdirectory.
func (e excludes) below(name string) excludes {
	var live excludes
	for _, s := range e {
		if s.anyDepth && !slices.Contains(live, s) {
			live = append(live, s)
		}
		if s.next != nil && s.matches(name) && !slices.Contains(live, s.next) {
			live = append(live, s.next)
		}
	}
	return live
}
