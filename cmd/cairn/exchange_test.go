package main

import (
	"crypto/ed25519"
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"golang.org/x/crypto/ssh"
	"golang.org/x/text/encoding/unicode"

	"github.com/cairn/cairn/api"
	"github.com/cairn/cairn/receipts/keys"
	"github.com/cairn/cairn/receipts/oer"
)

func decoded[T any](u *user, args ...string) (value T) {
	u.Helper()
	u.check(json.Unmarshal([]byte(u.ok(append(args, "--json")...)), &value))
	return value
}

func (u *user) issue(joules string) (hash string) {
	u.Helper()
	return u.ok("receipt", "issue", "work", "--boundary", "node", "--grade", "measured", "--joules", joules)
}

func TestExportAcrossARotationVerifiesOfflineAndImports(t *testing.T) {
	u := newUser(t)
	u.issue("1.5")
	u.ok("ledger", "close", "work", "--meter", "1.5")
	oldKey := u.write("old.key", []byte(u.ok("key", "show")))
	u.ok("key", "generate", "second")
	newKey := u.write("new.key", []byte(u.ok("key", "show")))
	head := u.issue("2.25")
	u.contains(u.ok("receipt", "show", head), "second")
	u.ok("chain", "verify", "work")
	u.expect(u.run(nil, "chain", "verify", "work", "--trust", newKey), 1)
	chain, export := decoded[api.Chain](u, "chain", "show", "work"), u.ok("chain", "export", "work")
	file := u.write("work.json", []byte(export))

	offline := &user{T: t, home: u.home, repo: filepath.Join(u.home, "absent")}
	offline.ok("receipt", "verify", "--trust", oldKey, "--trust", newKey, "--head", "work="+head, file)
	offline.ok("receipt", "verify", "--trust", u.write("all.keys", []byte(u.ok("key", "show", "--all"))), file)
	u.contains(u.expect(offline.run(nil, "receipt", "verify", "--trust", newKey, file), 1).stdout, "signer_unknown")

	other := u.withRepo(filepath.Join(u.home, "other"))
	u.expect(other.run(nil, "chain", "import", file), 2, "key add")
	if trusted, chains := other.ok("key", "list"), other.ok("chain", "list"); strings.Contains(trusted, "\n") || chains != "" {
		t.Fatalf("a refused import left keys %q and chains %q", trusted, chains)
	}
	other.ok("key", "add", oldKey, newKey)
	u.expect(other.run([]byte(export[:len(export)-3]), "chain", "import", "-"), 2, "standard input")
	u.contains(other.ok("chain", "import", file), "added 2 receipts and 1 close", head)
	u.contains(other.ok("chain", "import", file), "added 0 receipts (2 receipts already stored)")
	other.ok("chain", "verify", chain.Name, "--head", "work="+head)
	if again := other.ok("chain", "export", chain.Name); again != export {
		t.Errorf("exported\n%s\nand after the import\n%s", export, again)
	}
	u.expect(other.run(nil, "receipt", "issue", chain.Name, "--boundary", "node"), 4)
	u.expect(other.run(nil, "ledger", "close", chain.Name, "--meter", "2.25"), 4)

	u.issue("3")
	u.ok("ledger", "close", "work", "--meter", "5.25")
	u.contains(u.expect(other.run([]byte(u.ok("chain", "export", "work")), "chain", "import", "-"), 0).stdout, "added 1 receipt and 1 close")
	if ours, theirs := u.ok("ledger", "list"), other.ok("ledger", "list"); ours != theirs {
		t.Errorf("the ledgers differ:\n%s\n%s", ours, theirs)
	}
}

func TestAppendReceiptsSignedElsewhere(t *testing.T) {
	u := newUser(t)
	signer, err := oer.NewSigner("meter", keys.Generate())
	u.check(err)
	seal := func(after oer.Sealed, joules string) oer.Sealed {
		draft, err := (&oer.Body{Joules: joules, Grade: oer.Measured, Boundary: "wall"}).Draft()
		u.check(err)
		sealed, err := draft.Seal(after.Hash, signer)
		u.check(err)
		return sealed
	}
	first := seal(oer.Sealed{Hash: "earlier"}, "1")
	second := seal(first, "2")
	third := seal(second, "3")
	appending := func(document []byte) outcome { return u.run(document, "receipt", "append", "wall", "-") }

	u.expect(appending(first.JSON), 2, "signer_unknown")
	u.ok("key", "add", "meter="+signer.PublicKey().String())
	windows, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(fmt.Appendf(nil, "%s\r\n\r\n%s\r\n", first.JSON, second.JSON))
	u.check(err)
	u.contains(u.expect(appending(windows), 0).stdout, "added 2 receipts")
	u.contains(u.expect(appending(second.JSON), 0).stdout, "added 0 receipts")
	u.expect(appending(seal(first, "9").JSON), 4, second.Hash)
	u.expect(appending(seal(third, "4").JSON), 4, second.Hash)
	u.expect(appending([]byte(strings.Replace(string(third.JSON), `"3"`, `"30"`, 1))), 2, "receipt_hash_mismatch", "sum_mismatch")
	array := u.write("array.json", fmt.Appendf(nil, "[%s,%s]", second.JSON, third.JSON))
	u.expect(u.run(nil, "chain", "import", array), 2, "name no chain", "--chain")
	u.contains(u.ok("chain", "import", "--chain", "wall", array), "added 1 receipt", third.Hash)
	u.contains(u.ok("chain", "show", "wall"), "starts after  earlier")
	u.ok("chain", "verify")
}

func TestKeysFromSSHAndNamesBoundForEver(t *testing.T) {
	u := newUser(t)
	newFiles := func(name string) (publicKey string) {
		key := keys.Generate()
		private, err := keys.Marshal(key)
		u.check(err)
		public, err := ssh.NewPublicKey(key.Public())
		u.check(err)
		u.write(name, private)
		u.write(name+".pub", ssh.MarshalAuthorizedKey(public))
		return hex.EncodeToString(key.Public().(ed25519.PublicKey))
	}
	ours, theirs := newFiles("ours"), newFiles("theirs")

	u.ok("key", "add", "--signer", "lab", "theirs.pub")
	u.ok("key", "add", "lab="+theirs)
	u.expect(u.run(nil, "key", "add", "lab="+ours), 4, theirs)
	u.expect(u.run(nil, "key", "add", "--sign", "--signer", "lab", "ours"), 4)
	u.expect(u.run(nil, "key", "generate", "lab"), 4)
	u.expect(u.run(nil, "key", "add", "weak="+strings.Repeat("0", 64)), 2)
	u.expect(u.run(nil, "key", "add", "--sign", "ours.pub"), 2, "not a private key")
	u.expect(u.run(nil, "key", "show", "nobody"), 3)
	if got := decoded[api.Key](u, "key", "show", "lab"); got != (api.Key{Signer: "lab", PublicKey: theirs}) {
		t.Errorf("lab is %+v", got)
	}

	private, err := os.ReadFile(filepath.Join(u.home, "ours"))
	u.check(err)
	if refused := u.expect(u.run(nil, "key", "add", "ours"), 2, "--sign"); strings.Contains(refused.stderr, strings.Split(string(private), "\n")[1]) {
		t.Error("the error quotes the private key")
	}
	u.ok("key", "add", "--sign", "--signer", "us", "ours")
	u.ok("stop")
	u.issue("1")
	u.exported("work")
	if got := decoded[api.Key](u, "key", "show"); got != (api.Key{Signer: "us", PublicKey: ours, Current: true}) {
		t.Errorf("the signer is %+v", got)
	}
	u.ok("key", "generate", " a=b\nc")
	u.issue("2")
	u.ok("chain", "verify", "--trust", u.write("all.keys", []byte(u.ok("key", "show", "--all"))))
	u.ok("key", "add", "--sign", "--signer", "us", "ours")
	u.contains(u.ok("key", "list"), `" a=b\nc"`, ours+"  signing", theirs)
	u.contains(u.ok("key", "list", "--json"), `{"signer":"lab","public_key":"`+theirs+`"}`)
}
