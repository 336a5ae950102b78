package codec

import (
	"slices"
	"strings"

	"github.com/cairn/cairn/codec/fault"
)

// Link is a reference to another object, with what the schema demands of it.
type Link struct {
	ID   ID
	Size uint32 // for a part, the size of its content; otherwise 0
	Want Want
}

// Want is the set of types that a link may point to. Zero allows all.
type Want uint8

const (
	wantArtifact Want = 1 << iota
	wantParts
	wantState
	wantIntent
	wantOperation

	wantContent = wantArtifact | wantParts
)

// wantedTypes has the type of each bit of a Want.
var wantedTypes = [...]string{TypeArtifact, TypeParts, TypeState, TypeIntent, TypeOperation}

// Allows reports whether a link may point to an object of the named type.
func (w Want) Allows(typeName string) bool {
	if w == 0 {
		return true
	}
	bit := slices.Index(wantedTypes[:], typeName)
	return bit >= 0 && w&(1<<bit) != 0
}

func (w Want) String() string {
	if w == 0 {
		return "any type"
	}
	var names []string
	for _, name := range wantedTypes {
		if w.Allows(name) {
			names = append(names, name)
		}
	}
	return strings.Join(names, " or ")
}

// Check returns a fault.Invalid if the link's target is of the wrong type, or
// is a part of another size.
func (l Link) Check(targetType string, targetEnvelopeSize int) error {
	if !l.Want.Allows(targetType) {
		return fault.Errorf(fault.Invalid, "the link to %s must point to a %s, but it is a %q", l.ID, l.Want, targetType)
	}
	if size := ArtifactContentSize(targetEnvelopeSize); l.Size != 0 && size != int(l.Size) {
		return fault.Errorf(fault.Invalid, "the part %s is listed with %d bytes, but it holds %d", l.ID, l.Size, size)
	}
	return nil
}
