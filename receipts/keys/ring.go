package keys

import (
	"crypto/ed25519"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"syscall"

	"github.com/go-json-experiment/json"

	"github.com/cairn/cairn/codec/fault"
	"github.com/cairn/cairn/receipts/durable"
)

const currentName = "signer.json"

// Identity is the public half of a signer.
type Identity struct {
	Signer    string `json:"signer"`
	PublicKey string `json:"public_key"` // hex
}

// Ring is a directory of private keys, of which one is current. It is safe for
// concurrent use within the process that holds the repository's lock.
type Ring struct {
	dir string

	mu      sync.Mutex
	signer  string
	private ed25519.PrivateKey
	sources []source // of signer and private; nil until they are read
}

// source is a file as it was when it was read.
type source struct {
	path string
	info fs.FileInfo
}

func (s source) unchanged() bool {
	now, err := os.Stat(s.path)
	return err == nil && os.SameFile(now, s.info) && now.Size() == s.info.Size() && now.ModTime().Equal(s.info.ModTime())
}

// NewRing touches no file: the directory need not exist.
func NewRing(dir string) *Ring { return &Ring{dir: dir} }

// Identity says who the current signer is, whatever has become of the private key.
func (r *Ring) Identity() (Identity, error) {
	identity, _, err := r.readIdentity()
	return identity, err
}

// Current returns the signer and its key, or fault.Corrupt. It looks at the
// files each time, so a lost key is noticed now and not at the next start.
func (r *Ring) Current() (signer string, private ed25519.PrivateKey, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.sources == nil || !r.sources[0].unchanged() || !r.sources[1].unchanged() {
		r.sources = nil
		if err := r.load(); err != nil {
			return "", nil, err
		}
	}
	return r.signer, r.private, nil
}

func (r *Ring) load() error {
	identity, named, err := r.readIdentity()
	if err != nil {
		return err
	}
	file, held, err := readSource(r.keyPath(identity.PublicKey))
	if err != nil {
		return unusable(held.path, err)
	}
	private, err := Parse(file)
	if err != nil {
		return unusable(held.path, err)
	}
	if hex.EncodeToString(Public(private)) != identity.PublicKey {
		return unusable(held.path, fmt.Errorf("it is not the key of %q", identity.Signer))
	}
	r.signer, r.private, r.sources = identity.Signer, private, []source{named, held}
	return nil
}

func (r *Ring) readIdentity() (identity Identity, from source, err error) {
	file, from, err := readSource(filepath.Join(r.dir, currentName))
	if err != nil {
		return identity, from, unusable(from.path, err)
	}
	err = json.Unmarshal(file, &identity)
	if public, hexErr := hex.DecodeString(identity.PublicKey); err != nil || hexErr != nil || len(public) != ed25519.PublicKeySize || identity.Signer == "" {
		return Identity{}, from, unusable(from.path, errors.New("it does not name a signer and its public key"))
	}
	return identity, from, nil
}

func readSource(path string) (content []byte, from source, err error) {
	from.path = path
	if from.info, err = os.Stat(path); err != nil {
		return nil, from, err
	}
	if !from.info.Mode().IsRegular() || from.info.Size() > MaxFileSize {
		return nil, from, errors.New("it is not a key file")
	}
	content, err = os.ReadFile(path)
	return content, from, err
}

func unusable(path string, cause error) error {
	state := "is unusable (" + cause.Error() + ")"
	if errors.Is(cause, fs.ErrNotExist) {
		state = "is missing"
	}
	return fault.Errorf(fault.Corrupt, "cannot sign: the key file %q %s: restore it, or go on under a new key with `cairn key generate`; stored receipts still verify", path, state)
}

func (r *Ring) keyPath(publicKey string) string { return filepath.Join(r.dir, publicKey+".key") }

// Install stores a key and makes it current, durably. Earlier keys stay.
func (r *Ring) Install(signer string, private ed25519.PrivateKey) error {
	identity := Identity{Signer: signer, PublicKey: hex.EncodeToString(Public(private))}
	named, err := json.Marshal(identity)
	if err != nil {
		return err
	}
	file, err := Marshal(private)
	if err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.sources = nil
	err = durable.Mkdir(r.dir)
	// The key is durable before anything names it.
	if err == nil {
		err = replaceFile(r.keyPath(identity.PublicKey), file)
	}
	if err == nil {
		err = replaceFile(filepath.Join(r.dir, currentName), append(named, '\n'))
	}
	if errors.Is(err, syscall.ENOSPC) {
		err = fault.Errorf(fault.NoSpace, "%w", err)
	}
	if err != nil {
		return fmt.Errorf("store the signing key: %w", err)
	}
	return nil
}

// replaceFile leaves the old content or the new, with mode 0600, whenever it
// is cut short.
func replaceFile(path string, content []byte) error {
	file, err := os.CreateTemp(filepath.Dir(path), "unfinished-")
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	if err = errors.Join(err, file.Sync(), file.Close()); err == nil {
		err = durable.Rename(file.Name(), path)
	}
	if err != nil {
		return errors.Join(err, os.RemoveAll(file.Name()))
	}
	return nil
}
