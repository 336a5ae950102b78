// Package cairn_test holds the module to its layout.
package cairn_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/cairn/cairn/"

// layers lists every code folder. Each may import only those after it.
var layers = []string{"docs/workers", "cmd/cairn", "cmd/cairn-bench", "api", "repo", "runs", "receipts", "graph", "store", "codec"}

// purePackages touch no disk, clock or socket.
var purePackages = []string{"codec", "receipts/oer", "runs/run", "runs/fingerprint", "runs/identity"}

var (
	impureImports  = []string{"os", "net", "syscall", "log", "io/ioutil", "path/filepath", "database", "golang.org/x/sys", "golang.org/x/net"}
	clockFunctions = []string{"Now", "Since", "Until", "Sleep", "After", "AfterFunc", "Tick", "NewTicker", "NewTimer", "LoadLocation"}
)

// heavyModules must stay out of a program that only wants the client.
var heavyModules = []string{"go.etcd.io/bbolt", "github.com/jackc", "github.com/minio", "github.com/spf13/cobra", "golang.org/x/crypto/ssh"}

type sourceFile struct {
	name   string // from the module root
	syntax *ast.File
}

func (f sourceFile) isTest() bool { return strings.HasSuffix(f.name, "_test.go") }

func (f sourceFile) imports() []string {
	var paths []string
	for _, spec := range f.syntax.Imports {
		paths = append(paths, strings.Trim(spec.Path.Value, `"`))
	}
	return paths
}

// sourceFiles parses the module's Go files, whatever platform they build on.
func sourceFiles(t *testing.T) []sourceFile {
	t.Helper()
	var files []sourceFile
	err := filepath.WalkDir(".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && (entry.Name() == "testdata" || strings.HasPrefix(entry.Name(), ".")):
			return filepath.SkipDir
		case entry.IsDir() || path.Ext(name) != ".go":
			return nil
		}
		syntax, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.SkipObjectResolution)
		files = append(files, sourceFile{name, syntax})
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

// indexOf returns the index of the root that name is or lies under, or -1.
func indexOf(name string, roots []string) int {
	return slices.IndexFunc(roots, func(root string) bool { return strings.HasPrefix(name+"/", root+"/") })
}

func within(name string, roots []string) bool { return indexOf(name, roots) >= 0 }

// isPure leaves out packages such as codectest, which only tests may import.
func isPure(dir string) bool { return within(dir, purePackages) && !strings.HasSuffix(dir, "test") }

func TestCodeStaysInTheLayout(t *testing.T) {
	for _, file := range sourceFiles(t) {
		dir := path.Dir(file.name)
		if !within(dir, layers) && (dir != "." || !file.isTest()) {
			t.Errorf("%s is in none of %v", file.name, layers)
		}
		for folder := range strings.SplitSeq(dir, "/") {
			if slices.Contains([]string{"util", "utils", "common"}, folder) {
				t.Errorf("%s: name the package for its job", file.name)
			}
		}
	}
}

func TestImportsPointDown(t *testing.T) {
	for _, file := range sourceFiles(t) {
		if file.isTest() {
			continue
		}
		for _, imported := range file.imports() {
			target, ours := strings.CutPrefix(imported, module)
			if ours && indexOf(target, layers) < indexOf(file.name, layers) {
				t.Errorf("%s imports %s, which is above it", file.name, target)
			}
		}
	}
}

func TestPurePackagesTouchNoDiskClockOrSocket(t *testing.T) {
	for _, file := range sourceFiles(t) {
		if file.isTest() || !isPure(path.Dir(file.name)) {
			continue
		}
		for _, imported := range file.imports() {
			target, ours := strings.CutPrefix(imported, module)
			if ours && !isPure(target) || within(imported, impureImports) {
				t.Errorf("%s must be pure but imports %s", file.name, imported)
			}
		}
		// Package time is allowed for its types, so its uses are checked.
		for node := range ast.Preorder(file.syntax) {
			selector, ok := node.(*ast.SelectorExpr)
			if !ok {
				continue
			}
			if from, ok := selector.X.(*ast.Ident); ok && from.Name == "time" && slices.Contains(clockFunctions, selector.Sel.Name) {
				t.Errorf("%s must be pure but uses time.%s", file.name, selector.Sel.Name)
			}
		}
	}
}

func TestClientStaysLight(t *testing.T) {
	// Reading the sources makes the test cache notice a changed import.
	sourceFiles(t)
	list := exec.Command("go", "list", "-deps", "./api/client")
	list.Stderr = t.Output()
	dependencies, err := list.Output()
	if err != nil {
		t.Fatal(err)
	}
	for dependency := range strings.FieldsSeq(string(dependencies)) {
		if within(dependency, heavyModules) {
			t.Errorf("api/client pulls in %s", dependency)
		}
	}
}
