package keys

import (
	"bytes"
	"crypto/ed25519"
	"encoding/pem"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cairn/cairn/codec/fault"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path string) []byte {
	t.Helper()
	content, err := os.ReadFile(path)
	check(t, err)
	return content
}

func sshKeygen(t *testing.T, args ...string) []byte {
	t.Helper()
	if _, err := exec.LookPath("ssh-keygen"); err != nil {
		t.Skip("ssh-keygen is not installed")
	}
	out, err := exec.CommandContext(t.Context(), "ssh-keygen", args...).Output()
	check(t, err)
	return out
}

func installed(t *testing.T) (ring *Ring, private ed25519.PrivateKey, path string) {
	t.Helper()
	ring, private = NewRing(filepath.Join(t.TempDir(), "keys")), Generate()
	check(t, ring.Install("first", private))
	identity, err := ring.Identity()
	check(t, err)
	return ring, private, ring.keyPath(identity.PublicKey)
}

func TestKeysPassToAndFromSSHKeygen(t *testing.T) {
	_, private, path := installed(t)
	public, err := ParsePublic(sshKeygen(t, "-y", "-f", path))
	if err != nil || !public.Equal(Public(private)) {
		t.Errorf("ssh-keygen read our key as %x, %v", public, err)
	}
	for refusal, args := range map[string][]string{
		"": {"-t", "ed25519", "-N", ""}, "passphrase": {"-t", "ed25519", "-a", "1", "-N", "secret"}, "not an Ed25519": {"-t", "ecdsa", "-N", ""},
	} {
		path := filepath.Join(t.TempDir(), "id")
		sshKeygen(t, append(args, "-f", path)...)
		private, err := Parse(read(t, path))
		if refusal != "" {
			if !errors.Is(err, fault.Invalid) || !strings.Contains(err.Error(), refusal) {
				t.Errorf("%v: got %v", args, err)
			}
			continue
		}
		check(t, err)
		if public, err := ParsePublic(read(t, path+".pub")); err != nil || !public.Equal(Public(private)) {
			t.Errorf("the halves differ: %v", err)
		}
	}
}

func TestNoFlippedBitGivesAnotherKey(t *testing.T) {
	private := Generate()
	file, err := Marshal(private)
	check(t, err)
	block, _ := pem.Decode(file)
	for i := range block.Bytes {
		block.Bytes[i] ^= 1
		if got, err := Parse(pem.EncodeToMemory(block)); err == nil && !got.Equal(private) {
			t.Errorf("byte %d: another key was read", i)
		}
		block.Bytes[i] ^= 1
	}
}

func TestRotationKeepsOldKeysPrivate(t *testing.T) {
	ring, _, _ := installed(t)
	second := Generate()
	check(t, ring.Install("second", second))
	for _, ring := range []*Ring{ring, NewRing(ring.dir)} {
		if signer, private, err := ring.Current(); err != nil || signer != "second" || !private.Equal(second) {
			t.Errorf("the signer is %q, %v", signer, err)
		}
	}
	paths, _ := filepath.Glob(ring.dir + "/*")
	for _, path := range append(paths, ring.dir) {
		if info, err := os.Stat(path); err != nil || info.Mode().Perm()&0o077 != 0 || len(paths) != 3 {
			t.Errorf("%s, one of %d: %v, %v", path, len(paths), info.Mode(), err)
		}
	}
}

func TestDamageStopsSigningAndIsLeftAlone(t *testing.T) {
	other, err := Marshal(Generate())
	check(t, err)
	for name, damage := range map[string]func(key, named string) error{
		"missing": func(key, _ string) error { return os.Remove(key) },
		"cut":     func(key, _ string) error { return os.Truncate(key, 200) },
		"another key": func(key, _ string) error {
			return errors.Join(os.Remove(key), os.WriteFile(key, append(other, '\n'), 0o600))
		},
		"unnamed": func(_, named string) error { return os.Remove(named) },
		"misnamed": func(_, named string) error {
			return os.WriteFile(named, []byte(`{"signer":"a","public_key":"../x"}`), 0o600)
		},
	} {
		ring, private, path := installed(t)
		_, _, err := ring.Current()
		check(t, err)
		check(t, damage(path, filepath.Join(ring.dir, currentName)))
		before, _ := os.ReadFile(path)
		if _, _, err = ring.Current(); !errors.Is(err, fault.Corrupt) || !strings.Contains(err.Error(), "cairn key generate") {
			t.Errorf("%s: got %v", name, err)
		}
		if after, _ := os.ReadFile(path); !bytes.Equal(before, after) {
			t.Errorf("%s: the key file was replaced", name)
		}
		check(t, ring.Install("first", private))
		_, _, err = ring.Current()
		check(t, err)
	}
}
