package repo

import (
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/cairn/cairn/codec/fault"
	"github.com/cairn/cairn/receipts/durable"
)

const (
	// sharedName is the file that makes a directory a member of a shared repository.
	sharedName = "shared.json"
	// sharedDraft is that file while it is being written.
	sharedDraft = sharedName + ".new"
)

// membership is the content of that file. It holds no secret.
type membership struct {
	Postgres   string `json:"postgres"`
	Repository string `json:"repository"`
}

// readMembership never quotes the file, into which a person may have put a password.
func readMembership(dir string) (member membership, err error) {
	path := filepath.Join(dir, sharedName)
	content, err := os.ReadFile(path)
	if err != nil {
		return member, err
	}
	err = json.Unmarshal(content, &member, json.RejectUnknownMembers(true))
	if id, badID := hex.DecodeString(member.Repository); err != nil || badID != nil || len(id) == 0 {
		return member, fault.Errorf(fault.Invalid, `%q must be JSON with "postgres", a URL, and "repository", an ID: copy it from another machine of this repository`, path)
	}
	if err := checkDatabaseURL(member.Postgres); err != nil {
		return member, fmt.Errorf("%q: %w", path, err)
	}
	return member, nil
}

// write puts the file in place whole and durably.
func (m membership) write(dir string) error {
	draft, err := os.OpenFile(filepath.Join(dir, sharedDraft), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	if err := errors.Join(json.MarshalWrite(draft, m, jsontext.WithIndent("  ")), draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return durable.Rename(draft.Name(), filepath.Join(dir, sharedName))
}
