//go:build linux

// These tests hold the manual against the product. developing.md has the rules.
package docs_test

import (
	"bytes"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"

	"github.com/weft/weft/internal/native"
)

// scratch holds bin/weft, and the cache of probes.
var checkout, scratch string

func TestMain(m *testing.M) {
	var err error
	if checkout, err = filepath.Abs(".."); err != nil {
		log.Fatal(err)
	}
	if scratch, err = os.MkdirTemp("", "weft-manual-"); err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(scratch)
	if output, err := native.GoBuild(filepath.Join(scratch, "bin/weft"), "../cmd/weft").CombinedOutput(); err != nil {
		log.Panicf("%v\n%s", err, output)
	}
	m.Run()
}

type block struct {
	place          string // the page and line
	language, mode string // the two words after the fence
	text           string
}

type page struct {
	path                  string // in the checkout
	blocks                []block
	spans, links, anchors []string // spans are of code, within the text
}

func readManual(t *testing.T) map[string]*page {
	paths, err := filepath.Glob("*.md")
	require.NoError(t, err)
	pages := make(map[string]*page)
	for _, path := range append(paths, "../README.md") {
		source, err := os.ReadFile(path)
		require.NoError(t, err)
		path = filepath.Join("docs", path)
		pages[path] = parsePage(path, source)
	}
	return pages
}

var notInAnchors = regexp.MustCompile(`[^\pL\pN _-]`)

func parsePage(path string, source []byte) *page {
	p := &page{path: path}
	root := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(text.NewReader(source))
	_ = ast.Walk(root, func(node ast.Node, entering bool) (ast.WalkStatus, error) { // it returns no error
		if !entering {
			return ast.WalkContinue, nil
		}
		switch n := node.(type) {
		case *ast.FencedCodeBlock, *ast.CodeBlock:
			b := block{place: fmt.Sprintf("%s:%d", path, bytes.Count(source[:n.Lines().At(0).Start], []byte("\n"))+1), text: string(n.Lines().Value(source))}
			if fenced, ok := n.(*ast.FencedCodeBlock); ok && fenced.Info != nil {
				b.language, b.mode, _ = strings.Cut(string(fenced.Info.Value(source)), " ")
			}
			p.blocks = append(p.blocks, b)
		case *ast.CodeSpan:
			var words []string
			for part := n.FirstChild(); part != nil; part = part.NextSibling() {
				words = append(words, strings.Fields(string(part.(*ast.Text).Value(source)))...)
			}
			p.spans = append(p.spans, strings.Join(words, " "))
		case *ast.Link:
			p.links = append(p.links, string(n.Destination))
		case *ast.Image:
			p.links = append(p.links, string(n.Destination))
		case *ast.Heading:
			title := notInAnchors.ReplaceAllString(strings.ToLower(string(n.Lines().Value(source))), "")
			p.anchors = append(p.anchors, strings.ReplaceAll(title, " ", "-"))
		}
		return ast.WalkContinue, nil
	})
	return p
}

func TestLinks(t *testing.T) {
	pages := readManual(t)
	for _, p := range pages {
		if p.path != "README.md" {
			assert.Contains(t, pages["README.md"].links, p.path, "the README lists every page")
		}
		for _, link := range p.links {
			if strings.Contains(link, "://") {
				continue
			}
			path, anchor, hasAnchor := strings.Cut(link, "#")
			if path == "" {
				path = filepath.Base(p.path)
			}
			path = filepath.Join(filepath.Dir(p.path), path)
			_, err := os.Stat(filepath.Join(checkout, path))
			if assert.NoError(t, err, p.path) && hasAnchor {
				require.Contains(t, pages, path, p.path)
				assert.Contains(t, pages[path].anchors, anchor, "%s links to %s", p.path, link)
			}
		}
	}
}
