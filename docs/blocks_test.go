//go:build linux

package docs_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/native"
	"github.com/weft/weft/xptitest"
)

const module = "github.com/weft/weft"

var notRun = regexp.MustCompile(`^(#|//) Not run by the tests: \w+ \w+`)

// desk is the folder in which a reader tries out a page. It is also a Go module that requires weft.
type desk struct {
	*testing.T
	dir     string
	env     []string
	printed string // by the last block
}

func newDesk(t *testing.T) *desk {
	native.Slow(t)
	native.Require(t, "gcc")
	native.DependOnCheckout()
	d := &desk{T: t, dir: t.TempDir()}
	d.env = append(os.Environ(), "CHECKOUT="+checkout, "WEFT_CACHE="+scratch, "OMP_NUM_THREADS=2", "OMP_WAIT_POLICY=passive")
	d.addPath(filepath.Join(scratch, "bin"))
	// Go keeps its caches and settings, though the home folder is another.
	settings := d.must(`go env GOCACHE GOMODCACHE GOENV GOPATH`)
	for i, name := range []string{"GOCACHE", "GOMODCACHE", "GOENV", "GOPATH"} {
		d.env = append(d.env, name+"="+strings.Split(settings, "\n")[i])
	}
	d.env = append(d.env, "HOME="+d.dir, "XDG_CONFIG_HOME="+d.dir, "GOBIN="+filepath.Join(d.dir, "bin"), "GOWORK=off")
	d.must(`go telemetry off; cp -R "$CHECKOUT"/{go.mod,go.sum,examples} .; touch input.txt; echo ./app >job.sh
		go mod edit -module reader -require ` + module + `@v0.0.0 -replace ` + module + `="$CHECKOUT"`)
	return d
}

func (d *desk) addPath(dir string) {
	path := (&exec.Cmd{Env: d.env}).Environ()
	i := slices.IndexFunc(path, func(entry string) bool { return strings.HasPrefix(entry, "PATH=") })
	d.env = append(d.env, "PATH="+dir+":"+strings.TrimPrefix(path[i], "PATH="))
}

func (d *desk) bash(script string) (string, error) {
	ctx, cancel := context.WithTimeout(d.Context(), 10*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, "bash", "-e", "-o", "pipefail", "-c", script)
	cmd.Dir, cmd.Env, cmd.WaitDelay = d.dir, d.env, 10*time.Second
	output, err := cmd.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%w:\n%s", err, output)
	}
	return string(output), nil
}

func (d *desk) must(script string) string {
	d.Helper()
	output, err := d.bash(script)
	require.NoError(d, err, script)
	return output
}

// furnish gives a page the programs and traces that it takes for granted.
func (d *desk) furnish(p *page) {
	var commands string
	for _, b := range p.blocks {
		if b.language == "sh" {
			commands += b.text
		}
	}
	switch name := filepath.Base(p.path); {
	case name == "kokkos.md" || name == "moving.md" || name == "asserting.md":
		d.must("cp '" + native.BuildKokkos(d, "app", "../examples/ctest/resize.cpp") + "' app")
		d.must(`gcc -shared -fPIC ` + native.KokkosHeaders + ` "$CHECKOUT"/test/e2e/testdata/kokkos/tool.c -o mytool.so`)
	case name == "sycl.md" || name == "native.md":
		d.addPath(native.Intel(d, "bin"))
		d.env = append(d.env, "CMPLR_ROOT="+native.Intel(d, ""), "LD_LIBRARY_PATH="+native.Intel(d, "lib"))
		d.must(`cp "$CHECKOUT"/docs/testdata/app.cpp .; cp "$CMPLR_ROOT"/bin/sycl-ls app`) // a SYCL program that needs no building
	case strings.Contains(commands, "app"):
		d.must(`gcc -O2 -g -fopenmp examples/stencil/stencil.c -o app -lm`)
	}
	if strings.Contains(commands, " app.weft") {
		d.must(`weft record -o app.weft -- ./app; cp app.weft old.weft; cp app.weft new.weft`)
	}
	if strings.Contains(commands, "mpirun") || strings.Contains(commands, "ring-traces") {
		d.furnishMPI(commands)
	} else if strings.Contains(commands, "traces/") {
		d.must(`for rank in 0 1; do PMI_RANK=$rank PMI_SIZE=2 weft record -o traces/%r.weft -- ./app; done`)
	}
	if strings.Contains(commands, "python phases.py") {
		d.addPath(native.Tool(d, "nvtx/bin"))
	}
	if strings.Contains(commands, "duckdb") {
		d.addPath(native.Tool(d, "duckdb/bin"))
	}
	if strings.Contains(commands, "--libomp") {
		native.RequireOpenMP(d)
	}
	if strings.Contains(commands, "--sample") || strings.Contains(commands, "weft doctor") {
		native.RequirePerfEvents(d)
	}
	if strings.Contains(commands, "otf2-print") {
		native.Require(d, "otf2-print")
	}
	if strings.Contains(commands, "curl ") {
		native.Require(d, "curl")
	}
	if strings.Contains(commands, "jq") {
		native.Require(d, "jq")
	}
}

func (d *desk) furnishMPI(commands string) {
	d.addPath(native.Tool(d, "mpich/bin"))
	d.env = append(d.env, "MPICH_CC=gcc -Wl,-rpath,"+native.Tool(d, "mpich/lib"))
	d.env = append(d.env, "HYDRA_IFACE=lo", "UCX_TLS=self,sm", "MPIR_CVAR_CH4_NETMOD=ucx")
	d.must(`mpicc -O2 -g examples/mpi/ring.c -o ring`)
	if strings.Contains(commands, "ring-traces") {
		d.must(`mpirun -n 2 weft record -o ring-traces/%r.weft -- ./ring`)
	}
}

func (d *desk) try(b block) (err error) {
	original, readErr := os.ReadFile(filepath.Join(checkout, b.mode))
	switch kind := b.language + " " + b.mode; {
	case notRun.MatchString(b.text), kind == "text figure":
	case kind == "sh ":
		if d.printed, err = d.bash(b.text); strings.Contains(d.printed, "no events were recorded") {
			err = errors.New(d.printed)
		}
	case kind == "sh checkout":
		d.printed, err = d.bash("cd \"$CHECKOUT\"; make() { command make --dry-run \"$@\"; }\n" + b.text)
	case kind == "text output":
		if !outputPattern(b.text).MatchString(d.printed) {
			err = errors.New("the block before printed:\n" + d.printed)
		}
	case readErr == nil:
		if !strings.Contains(squeeze(string(original)), squeeze(b.text)) {
			err = errors.New("it is not in " + b.mode)
		}
	case b.mode != "" && filepath.Ext(b.mode) == "."+b.language:
		err = d.tryFile(b)
	default:
		err = errors.New("the words after its fence do not say how it is tested; see docs/developing.md")
	}
	return err
}

func (d *desk) tryFile(b block) (err error) {
	path := filepath.Join(d.dir, b.mode)
	require.NoError(d, os.MkdirAll(filepath.Dir(path), 0o777))
	require.NoError(d, os.WriteFile(path, []byte(b.text), 0o666))
	switch b.language {
	case "go":
		_, err = d.bash("go build -o /dev/null ./" + filepath.Dir(b.mode))
	case "c":
		_, err = d.bash(`gcc -Wall -Wextra -Werror -fsyntax-only -I"$CHECKOUT"/include ` + b.mode)
	case "py":
		_, err = d.bash("python -m py_compile " + b.mode)
	case "yaml":
		_, err = xptitest.ReadRules(path)
	default:
		err = errors.New("the tests cannot compile " + b.language)
	}
	return err
}

func squeeze(text string) string { return strings.Join(strings.Fields(text), " ") }

var number = regexp.MustCompile(`\d+`)

func outputPattern(shown string) *regexp.Regexp {
	var lines []string
	for line := range strings.Lines(shown) {
		line = number.ReplaceAllLiteralString(regexp.QuoteMeta(squeeze(line)), `\d+`)
		lines = append(lines, `^ *`+strings.NewReplacer(` \.\.\. `, ` (.* )?`, ` \.\.\.`, `( .*)?`, `\.\.\.`, `.*`, " ", " +").Replace(line)+`$`)
	}
	return regexp.MustCompile(`(?m)` + strings.Join(lines, `(?s:.*)`))
}

func TestBlocks(t *testing.T) {
	excused := 0
	for path, p := range readManual(t) {
		for _, b := range p.blocks {
			if notRun.MatchString(b.text) {
				excused++
			}
		}
		if len(p.blocks) > 0 {
			t.Run(filepath.Base(path), func(t *testing.T) {
				t.Parallel()
				d := newDesk(t)
				d.furnish(p)
				d.furnishStoredTraces(p)
				for _, b := range p.blocks {
					assert.NoError(t, d.try(b), "%s:\n%s", b.place, b.text)
				}
			})
		}
	}
	assert.LessOrEqual(t, excused, 3, "too many blocks are not run")
}

func TestWrongBlocksAreCaught(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	for _, source := range []string{
		"    weft --version",
		"```\nweft --version\n```",
		"```sh\nweft report --no-such-flag | cat\ntrue\n```",
		"```sh\nweft record --sample off -- true\n```",
		"```sh\n# Not run by the tests:\nfalse\n```",
		"```sh checkout\nmake no-such-target\n```",
		"```text output\nnever printed\n```",
		"```go\npackage main\n```",
		"```go wrong/wrong.go\npackage wrong\nvar x int = \"\"\n```",
		"```go examples/mydb/main.go\nfunc NotThere() {}\n```",
		"```c wrong.c\nint main(void) { return x; }\n```",
		"```yaml wrong.yaml\n- {name: x, nevr: {}}\n```",
	} {
		assert.Error(t, d.try(parsePage("wrong.md", []byte(source)).blocks[0]), source)
	}
}
