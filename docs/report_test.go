//go:build linux

package docs_test

import (
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/report/model"
)

// storedTraces are read by the pages on the report, so that their samples need no quiet machine.
// The keys are the names that the pages use.
var storedTraces = map[string]string{
	"stencil.weft": "docs/testdata/traces/stencil.weft", // examples/stencil on two threads
	"service.weft": "docs/testdata/traces/service.weft", // examples/service -problem gc
	"job":          "docs/testdata/traces/job",          // examples/mpi/ring.c on two ranks
	"hung":         "docs/testdata/traces/hung",         // two ranks that both receive first
	"tasks.weft":   "report/testdata/openmp-chain.weft",
	"kokkos.weft":  "test/e2e/testdata/released/v1.0.0/kokkos.weft",
}

var pagesWithStoredTraces = []string{"report.md", "views.md", "findings.md", "json.md", "page.md"}

func (d *desk) furnishStoredTraces(p *page) {
	if !slices.Contains(pagesWithStoredTraces, filepath.Base(p.path)) {
		return
	}
	for name, path := range storedTraces {
		d.must(`cp -R "$CHECKOUT"/` + path + " " + name)
	}
}

func weftPrints(t *testing.T, args ...string) string {
	output, err := exec.Command(filepath.Join(scratch, "bin/weft"), args...).Output()
	require.NoError(t, err, args)
	return string(output)
}

var (
	viewsInHelp   = regexp.MustCompile(`--view LIST .*: (.*)`)
	viewInCommand = regexp.MustCompile(`^weft report --view (\S+) `)
	tableHeader   = regexp.MustCompile(`(?m)^((?: +[A-Z][A-Z0-9-]+)+)$`)
)

func TestEveryViewHasASample(t *testing.T) {
	blocks := readManual(t)["docs/views.md"].blocks
	var shown []string
	for i, b := range blocks[1:] {
		if b.mode == "output" {
			shown = append(shown, submatches(viewInCommand, blocks[i].text)...)
		}
	}
	lists := submatches(viewsInHelp, weftPrints(t, "report", "--help"))
	require.Len(t, lists, 1)
	assert.Subset(t, shown, strings.Split(lists[0], ", "))
}

// optionalColumns removes those that a table gains in a job, or where a span failed.
var optionalColumns = strings.NewReplacer("RANK HOST THREAD", "THREAD", " ERRORS", "")

func headersOf(text string) (headers []string) {
	for _, header := range submatches(tableHeader, text) {
		headers = append(headers, optionalColumns.Replace(squeeze(header)))
	}
	return headers
}

func TestEveryTableHasASample(t *testing.T) {
	var shown, printed []string
	for _, b := range readManual(t)["docs/views.md"].blocks {
		shown = append(shown, headersOf(b.text)...)
	}
	for _, path := range storedTraces {
		path = filepath.Join(checkout, path)
		printed = append(printed, headersOf(weftPrints(t, "report", path))...)
		printed = append(printed, headersOf(weftPrints(t, "report", "--view", "all", path))...)
	}
	require.NotEmpty(t, printed)
	assert.ElementsMatch(t, slices.Compact(slices.Sorted(slices.Values(printed))), slices.Compact(slices.Sorted(slices.Values(shown))))
}

// addJSONFields adds the names in the JSON form of a type, at any depth.
func addJSONFields(names map[string]bool, seen map[reflect.Type]bool, of reflect.Type) {
	for of.Kind() == reflect.Pointer || of.Kind() == reflect.Slice {
		of = of.Elem()
	}
	if of.Kind() != reflect.Struct || seen[of] {
		return
	}
	seen[of] = true
	for _, field := range reflect.VisibleFields(of) {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name != "" && name != "-" {
			names[name] = true
			addJSONFields(names, seen, field.Type)
		}
	}
}

func TestEveryJSONFieldIsListed(t *testing.T) {
	names, seen := make(map[string]bool), make(map[reflect.Type]bool)
	for _, of := range []reflect.Type{reflect.TypeFor[model.Result](), reflect.TypeFor[model.Difference](), reflect.TypeFor[model.Scaling]()} {
		addJSONFields(names, seen, of)
	}
	require.Contains(t, names, "indirect_ns")
	listed := readManual(t)["docs/json.md"].spans
	for name := range names {
		assert.True(t, slices.Contains(listed, name), "docs/json.md lacks %s", name)
	}
}
