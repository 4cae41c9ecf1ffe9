//go:build linux

package docs_test

import (
	"cmp"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func submatches(pattern *regexp.Regexp, text string) (found []string) {
	for _, match := range pattern.FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	return found
}

var (
	commandInHelp = regexp.MustCompile(`(?m)^  ([a-z]+)  +[A-Z]`)
	flagInHelp    = regexp.MustCompile(`(?m)^  (?:-\w,|   ) (--[a-z-]+)`)
	flagInText    = regexp.MustCompile(`(?:^|[ \[])(--[a-z][a-z-]*)`)
	kokkosFlag    = regexp.MustCompile(`^--kokkos-(tools|tune)-`)
)

func TestCommandsAndFlags(t *testing.T) {
	help := func(command ...string) string {
		output, err := exec.Command(filepath.Join(scratch, "bin/weft"), append(command, "--help")...).Output()
		require.NoError(t, err)
		return string(output)
	}
	flags := map[string][]string{"": submatches(flagInHelp, help())}
	for _, command := range submatches(commandInHelp, help()) {
		flags[command] = submatches(flagInHelp, help(command))
	}
	delete(flags, "help")
	require.Contains(t, flags["record"], "--on-full")
	all := slices.Concat(slices.Collect(maps.Values(flags))...)

	described := make(map[string]bool)
	for _, p := range readManual(t) {
		for _, span := range p.spans {
			words, allowed := strings.Fields(span), all
			if len(words) > 1 && words[0] == "weft" && !strings.HasPrefix(words[1], "-") {
				assert.Contains(t, flags, words[1], "%s: %s", p.path, span)
				allowed, described[words[1]] = flags[words[1]], true
			} else if !strings.HasPrefix(span, "-") && !strings.HasPrefix(span, "weft ") || kokkosFlag.MatchString(span) {
				continue
			}
			for _, flag := range submatches(flagInText, span) {
				assert.Contains(t, allowed, flag, "%s: %s", p.path, span)
				described[flag] = true
			}
		}
	}
	for _, name := range slices.Concat(all, slices.Collect(maps.Keys(flags))) {
		assert.True(t, name == "" || described[name], "the manual's text lacks %s", name)
	}
}

// product is the names that the source has.
type product struct {
	packages map[string]bool // the public ones, and their exported types
	names    map[string]bool // package.Name, Type.Member and WEFT_NAME
}

func readProduct(t *testing.T) *product {
	p := &product{packages: make(map[string]bool), names: make(map[string]bool)}
	require.NoError(t, filepath.WalkDir(checkout, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || !slices.Contains([]string{".go", ".c", ".h", ".sh"}, filepath.Ext(path)) || strings.HasSuffix(path, "_test.go") {
			return err
		}
		source, err := os.ReadFile(path)
		for _, name := range submatches(variable, string(source)) {
			p.names[name] = true
		}
		if err != nil || filepath.Ext(path) != ".go" {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, source, parser.SkipObjectResolution)
		if err == nil {
			p.declare(file, !strings.Contains(strings.TrimPrefix(path, checkout), "/internal/"))
		}
		return err
	}))
	return p
}

func (p *product) declare(file *ast.File, public bool) {
	add := func(owner string, names ...*ast.Ident) {
		for _, name := range names {
			p.names[owner+"."+name.Name], p.packages[owner] = true, p.packages[owner] || public && (owner == file.Name.Name || ast.IsExported(owner))
		}
	}
	ast.Inspect(file, func(node ast.Node) bool {
		switch n := node.(type) {
		case *ast.FuncDecl:
			if n.Recv == nil {
				add(file.Name.Name, n.Name)
				return false
			}
			for part := range ast.Preorder(n.Recv.List[0].Type) {
				if receiver, ok := part.(*ast.Ident); ok {
					add(receiver.Name, n.Name)
				}
			}
			return false
		case *ast.ValueSpec:
			add(file.Name.Name, n.Names...)
		case *ast.TypeSpec:
			add(file.Name.Name, n.Name)
			for part := range ast.Preorder(n.Type) {
				if field, ok := part.(*ast.Field); ok {
					add(n.Name.Name, field.Names...)
				}
			}
		}
		return true
	})
}

var (
	goName     = regexp.MustCompile(`(?:^|[ (*])(\w+\.[A-Z]\w*)`)
	variable   = regexp.MustCompile(`\b(WEFT_[A-Z_]+)`)
	makeTarget = regexp.MustCompile(`^make ([a-z-]+)`)
	sourcePath = regexp.MustCompile(`^((?:adapter|bench|cmd|docs|examples|internal|recording|report|scripts|subscriber)/[\w./-]+)$`)
)

// typeOf has the variables that the manual's text uses.
var typeOf = map[string]string{"f": "Framework", "tp": "Tracepoint"}

func TestNamesExist(t *testing.T) {
	product := readProduct(t)
	require.True(t, product.packages["xpti"] && product.names["Stream.Notify"])
	makefile, err := os.ReadFile("../Makefile")
	require.NoError(t, err)
	for _, p := range readManual(t) {
		for _, span := range p.spans {
			for _, name := range submatches(goName, span) {
				owner, member, _ := strings.Cut(name, ".")
				owner = cmp.Or(typeOf[owner], owner)
				assert.True(t, !product.packages[owner] || product.names[owner+"."+member], "%s: there is no %s", p.path, name)
			}
			for _, name := range submatches(variable, span) {
				assert.True(t, product.names[name], "%s: nothing reads %s", p.path, name)
			}
			for _, target := range submatches(makeTarget, span) {
				assert.Regexp(t, "(?m)^"+target+":", string(makefile), p.path)
			}
			for _, path := range submatches(sourcePath, span) {
				_, err := os.Stat(filepath.Join(checkout, path))
				assert.NoError(t, err, p.path)
			}
		}
	}
}
