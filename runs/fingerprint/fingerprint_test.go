package fingerprint_test

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/cairn/cairn/runs/fingerprint"
)

func TestVectors(t *testing.T) {
	text, err := os.ReadFile("../../testdata/fingerprint/vectors.json")
	var vectors []struct {
		Name, Status, Preimage, Digest string
		FinishedAt                     time.Time `json:"finished_at"`
	}
	if err := errors.Join(err, json.Unmarshal(text, &vectors)); err != nil || len(vectors) != 26 {
		t.Fatalf("read %d vectors, want 26: %v", len(vectors), err)
	}
	for _, v := range vectors {
		if got := fingerprint.AppendPreimage(nil, v.Status, v.FinishedAt); string(got) != v.Preimage {
			t.Errorf("%s: the preimage is %s, want %s", v.Name, got, v.Preimage)
		}
		if got := fingerprint.Of(v.Status, v.FinishedAt); got != v.Digest {
			t.Errorf("%s: the digest is %s, want %s", v.Name, got, v.Digest)
		}
		if !fingerprint.Matches(v.Digest, v.Status, v.FinishedAt.UTC()) || fingerprint.Matches(v.Digest, v.Status, v.FinishedAt.Add(1)) {
			t.Errorf("%s: the digest must match its instant, and not the next", v.Name)
		}
		ofAnotherVersion := fmt.Sprintf("%x", sha256.Sum256([]byte(strings.Replace(v.Preimage, ":v2|", ":v3|", 1))))
		if fingerprint.Matches(ofAnotherVersion, v.Status, v.FinishedAt) {
			t.Errorf("%s: a digest of an unknown version matches", v.Name)
		}
	}
}
