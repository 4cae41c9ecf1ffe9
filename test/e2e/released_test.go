//go:build linux

package e2e

// testdata/released holds what releases have promised. -update adds to it, and changes nothing.

import (
	"debug/elf"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/adapter/mpi"
	"github.com/weft/weft/metadata"
	"github.com/weft/weft/recording"
	"github.com/weft/weft/report/model"
)

var update = flag.Bool("update", false, "add what is new to testdata/released")

// missing lists where the JSON in got differs from that in want. got may have more fields.
func missing(path string, want, got any) (paths []string) {
	switch want := want.(type) {
	case map[string]any:
		object, _ := got.(map[string]any)
		for _, key := range slices.Sorted(maps.Keys(want)) {
			paths = append(paths, missing(path+"."+key, want[key], object[key])...)
		}
		return paths
	case []any:
		list, isList := got.([]any)
		if !isList || len(list) != len(want) {
			return []string{fmt.Sprintf("%s: %d entries, not %d", path, len(list), len(want))}
		}
		for i := range want {
			paths = append(paths, missing(fmt.Sprintf("%s[%d]", path, i), want[i], list[i])...)
		}
		return paths
	case json.Number: // some machines fuse a product and a sum, and round fractions differently
		number, _ := got.(json.Number)
		a, _ := want.Float64()
		if b, err := number.Float64(); err == nil && strings.Contains(string(want), ".") && math.Abs(a-b) <= 1e-9*math.Abs(a) {
			return nil
		}
	}
	if want != got {
		return []string{fmt.Sprintf("%s: %v, not %v", path, got, want)}
	}
	return nil
}

func documents(t *testing.T, text string) (all []any) {
	decoder := json.NewDecoder(strings.NewReader(text))
	for decoder.UseNumber(); decoder.More(); {
		var document any
		require.NoError(t, decoder.Decode(&document))
		all = append(all, document)
	}
	return all
}

func TestOnlyAddedFieldsAreNoChange(t *testing.T) {
	const want = `{"a": [1, {"b": "c"}], "d": 0.5, "e": 18446744073709551615}`
	for got, changes := range map[string]int{
		`{"a": [1, {"b": "c", "new": 1}], "d": 0.50000000000001, "e": 18446744073709551615}`: 0,
		`{"a": [1, {"b": "x"}], "d": 0.51, "e": 18446744073709551614}`:                       3,
		`{"a": [1, {"b": "c"}, 2], "d": "0.5"}`:                                              3,
	} {
		assert.Len(t, missing("", documents(t, want), documents(t, got)), changes, got)
	}
}

// corrected has the figures that a release got wrong, by the file that it wrote.
var corrected = map[string][]string{
	// One task ran inside another of its construct, and was counted twice.
	"testdata/released/v1.0.0/ompt.report.json": {"report[0].spans[21].total_ns: 3886, not 4317"},
}

// dropTinyTeams leaves out what 1.0 did: the constructs whose phases were all tiny.
func dropTinyTeams(report map[string]any) {
	report["teams"] = slices.DeleteFunc(report["teams"].([]any), func(team any) bool {
		return team.(map[string]any)["tiny_phases"] == team.(map[string]any)["phases"]
	})
}

func TestReleasedTracesReadAsTheyDid(t *testing.T) {
	traces := filesIn(t, "testdata/released/*/*.weft")
	for _, firstRank := range filesIn(t, "testdata/released/*/*/0.weft") { // a job is read as its folder
		traces = append(traces, filepath.Dir(firstRank))
	}
	for _, path := range traces {
		t.Run(path, func(t *testing.T) {
			t.Parallel()
			s := &shell{T: t, dir: filepath.Dir(path)}
			name := filepath.Base(path)
			for command, ending := range map[string]string{"report": ".report.json", "dump": ".dump.jsonl"} {
				out := s.weft(command, "--json", name)
				require.Zero(t, out.status, out.stderr)
				stored := strings.TrimSuffix(path, ".weft") + ending
				want, err := os.ReadFile(stored)
				if *update && errors.Is(err, fs.ErrNotExist) {
					want, err = []byte(out.stdout), os.WriteFile(stored, []byte(out.stdout), 0o666)
				}
				require.NoError(t, err)
				require.NotEmpty(t, want)
				got := documents(t, out.stdout)
				if command == "report" && strings.Contains(path, "v1.0.0") {
					dropTinyTeams(got[0].(map[string]any))
				}
				assert.Equal(t, corrected[stored], missing(command, documents(t, string(want)), got))
			}
			for _, format := range []string{"perfetto", "chrome", "pprof", "parquet", "otf2", "otlp", "otlp-json"} {
				out := s.weft("export", "--format", format, "-o", filepath.Join(t.TempDir(), "out"), name)
				assert.Zero(t, out.status, out.stderr)
			}
		})
	}
}

func jsonFields(path string, of reflect.Type, within ...reflect.Type) (names []string) {
	for of.Kind() == reflect.Pointer || of.Kind() == reflect.Slice {
		of = of.Elem()
	}
	if of.Kind() != reflect.Struct || slices.Contains(within, of) {
		return nil
	}
	for field := range of.Fields() {
		inner := path
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" && name != "-" {
			inner += "." + name
			names = append(names, inner)
		}
		names = append(names, jsonFields(inner, field.Type, append(within, of)...)...)
	}
	return names
}

func (s *shell) flagNames() (names []string) {
	_, commands, _ := strings.Cut(s.weft("--help").stdout, "Commands:\n")
	commands, _, _ = strings.Cut(commands, "\n\n")
	for line := range strings.Lines(commands) {
		command := strings.Fields(line)[0]
		_, flags, _ := strings.Cut(s.weft(command, "--help").stdout, "\nFlags:\n")
		for _, found := range regexp.MustCompile(`(?m)^ +(?:(-\w), )?(--[\w-]+)`).FindAllStringSubmatch(flags, -1) {
			names = append(names, "flag "+command+" "+found[2])
			if found[1] != "" {
				names = append(names, "flag "+command+" "+found[1])
			}
		}
	}
	return names
}

func (s *shell) symbolNames() (names []string) {
	require.Equal(s, outcome{}, s.weft("probes", "built"))
	libraries, err := filepath.Glob(s.path("built/lib*.so"))
	require.NoError(s, err)
	for _, path := range libraries {
		library, err := elf.Open(path)
		require.NoError(s, err)
		symbols, err := library.DynamicSymbols()
		require.NoError(s, errors.Join(err, library.Close()))
		for _, symbol := range symbols {
			if symbol.Section != elf.SHN_UNDEF && regexp.MustCompile(`^(xpti|weft_attach)`).MatchString(symbol.Name) {
				names = append(names, "symbol "+filepath.Base(path)+" "+symbol.Name)
			}
		}
	}
	header, err := os.ReadFile(s.path("built/weft.h"))
	require.NoError(s, err)
	for _, found := range regexp.MustCompile(`(?m)^#\s*define (WEFT_\w*[A-Z])\(`).FindAllSubmatch(header, -1) {
		names = append(names, "macro "+string(found[1]))
	}
	return names
}

func (s *shell) attributeNames() (names []string) {
	for _, pkg := range []string{"stream", "recording", "adapter/ompt", "adapter/kokkos", "adapter/sycl", "adapter/nvtx"} {
		text, err := exec.Command("go", "doc", "-all", "../../"+pkg).Output()
		require.NoError(s, err)
		for _, found := range regexp.MustCompile(`(Key\w+) += metadata.NewKey\("(.*)"\)`).FindAllSubmatch(text, -1) {
			names = append(names, fmt.Sprintf("attribute %s.%s %s", filepath.Base(pkg), found[1], found[2]))
		}
	}
	for _, key := range []metadata.Key{ // which are made in internal packages
		mpi.KeyComm, mpi.KeyPeer, mpi.KeyTag, mpi.KeyRequest, mpi.KeySequence, mpi.KeyOperation, mpi.KeyRoot, mpi.KeyReceived, mpi.KeyCalls,
		mpi.KeyError, mpi.KeyMembers, mpi.KeyRemote, mpi.KeySources, mpi.KeyWorldRank, mpi.KeyWorldSize, mpi.KeyJob,
	} {
		names = append(names, "attribute mpi "+key.Name())
	}
	return names
}

// The Go API has a check of its own, which cannot see these.
func TestReleasedNamesAreKept(t *testing.T) {
	s := newShell(t)
	now := slices.Concat(s.flagNames(), s.symbolNames(), s.attributeNames(),
		jsonFields("field report", reflect.TypeFor[model.Result]()), jsonFields("field diff", reflect.TypeFor[model.Difference]()),
		jsonFields("field scale", reflect.TypeFor[model.Scaling]()))
	for _, class := range recording.Classes() {
		now = append(now, fmt.Sprint("kind ", class.Stream, " ", class.Kind, " ", class.Type))
	}
	const path = "testdata/released/names.txt"
	stored, err := os.ReadFile(path)
	require.NoError(t, err)
	released := strings.FieldsFunc(string(stored), func(r rune) bool { return r == '\n' })
	if *update {
		released = slices.Compact(slices.Sorted(slices.Values(append(released, now...))))
		require.NoError(t, os.WriteFile(path, []byte(strings.Join(released, "\n")+"\n"), 0o666))
	}
	without := func(a, b []string) []string {
		return slices.DeleteFunc(slices.Clone(a), func(name string) bool { return slices.Contains(b, name) })
	}
	assert.Empty(t, without(released, now), "these have been released, and must stay")
	assert.Empty(t, without(now, released), "these are new; if they are to be kept for good, run this test with -update")
}
