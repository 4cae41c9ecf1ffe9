//go:build linux

// These tests run the command as a user does, on programs that real compilers build.
package e2e

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"io"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/weft/weft/adapter/sample"
	"github.com/weft/weft/internal/native"
	"github.com/weft/weft/report"
	"github.com/weft/weft/report/model"
)

// The command's own exit statuses.
const (
	statusFailed       = 2
	statusCannotRecord = 125
)

var weftPath, cachePath string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "weft-test-")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	weftPath, cachePath = filepath.Join(dir, "weft"), filepath.Join(dir, "a cache")
	if output, err := native.GoBuild(weftPath, "../../cmd/weft").CombinedOutput(); err != nil {
		log.Panicf("%v\n%s", err, output)
	}
	fillCache()
	// A background job starts with SIGINT ignored, and nohup adds SIGHUP. Children
	// inherit that, unless the signal has a handler here.
	for _, s := range []os.Signal{syscall.SIGINT, syscall.SIGHUP} {
		if signal.Ignored(s) {
			signal.Notify(make(chan os.Signal, 1), s)
		}
	}
	// Under the race detector, every command would otherwise sleep for a second as it exits.
	if err := os.Setenv("GORACE", "atexit_sleep_ms=0"); err != nil {
		log.Panic(err)
	}
	m.Run()
}

// fillCache builds every probe, so that no test depends on which ran first. A shell needs them all.
func fillCache() {
	cmd := exec.Command(weftPath, "record", "-o", os.DevNull, "sh", "-c", ":")
	cmd.Env = append(os.Environ(), "WEFT_CACHE="+cachePath)
	_ = cmd.Run() // each test says what is missing
}

// shell runs commands in a folder of its own.
type shell struct {
	*testing.T
	dir string
	env []string
}

func newShell(t *testing.T, env ...string) *shell {
	t.Parallel()
	native.Require(t, "gcc") // for the probes
	// Spinning threads would starve the tests that run beside this one.
	return &shell{t, t.TempDir(), append([]string{"WEFT_CACHE=" + cachePath, "OMP_WAIT_POLICY=passive"}, env...)}
}

func (s *shell) path(name string) string { return filepath.Join(s.dir, name) }

func (s *shell) command(program string, args ...string) *exec.Cmd {
	native.DependOnCheckout()
	ctx, cancel := context.WithTimeout(s.Context(), 5*time.Minute)
	s.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = s.dir, append(os.Environ(), s.env...), 10*time.Second
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // away from the terminal's signals
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	return cmd
}

type outcome struct {
	stdout, stderr string
	status         int
}

func (s *shell) run(program string, args ...string) outcome {
	s.Helper()
	var stdout, stderr strings.Builder
	cmd := s.command(program, args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	err := cmd.Run()
	require.NotNil(s, cmd.ProcessState, "%v", err)
	return outcome{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

func (s *shell) weft(args ...string) outcome { return s.run(weftPath, args...) }

const trace = "trace.weft"

// record takes weft's flags, if any, and then the command.
func (s *shell) record(args ...string) outcome {
	return s.weft(append([]string{"record", "-o", trace}, args...)...)
}

// start begins to record a program that prints "ready", and waits for that.
func (s *shell) start(args ...string) (weft *exec.Cmd, stdin io.Closer, stdout *bufio.Reader) {
	weft = s.command(weftPath, append([]string{"record", "-o", trace}, args...)...)
	stdin, err := weft.StdinPipe()
	require.NoError(s, err)
	pipe, err := weft.StdoutPipe()
	require.NoError(s, err)
	require.NoError(s, weft.Start())
	stdout = bufio.NewReader(pipe)
	s.expectLine(stdout, "ready")
	return weft, stdin, stdout
}

func (s *shell) expectLine(from *bufio.Reader, want string) {
	line, err := from.ReadString('\n')
	require.NoError(s, err)
	require.Equal(s, want+"\n", line)
}

// compile builds a file of testdata with OpenMP and debug information.
func (s *shell) compile(compiler, source string, flags ...string) string {
	s.Helper()
	name := strings.TrimSuffix(source, filepath.Ext(source))
	return native.Build(s, compiler, name, append([]string{"-fopenmp", "-O2", "-g", "testdata/" + source}, flags...)...)
}

// lineOf returns the line of a file in testdata that ends in the given comment.
func (s *shell) lineOf(source, comment string) int {
	text, err := os.ReadFile("testdata/" + source)
	require.NoError(s, err)
	i := slices.IndexFunc(strings.Split(string(text), "\n"), func(line string) bool {
		return strings.HasSuffix(line, "// "+comment) || strings.HasSuffix(line, "! "+comment)
	})
	require.GreaterOrEqual(s, i, 0, comment)
	return i + 1
}

type table struct{ report.Result }

func (s *shell) report() table {
	s.Helper()
	return s.reportOf(trace)
}

func (s *shell) reportOf(args ...string) (t table) {
	s.Helper()
	out := s.weft(append([]string{"report", "--json"}, args...)...)
	require.Zero(s, out.status, out.stderr)
	require.NoError(s, json.Unmarshal([]byte(out.stdout), &t))
	return t
}

// wholeReport also requires that nothing is missing.
func (s *shell) wholeReport() table {
	s.Helper()
	t := s.report()
	require.True(s, t.Complete, t.Notes)
	require.Zero(s, t.Lost)
	return t
}

func (t table) rows(kind string) []model.Span {
	return slices.DeleteFunc(slices.Clone(t.Spans), func(s model.Span) bool { return s.Kind != kind })
}

// counts sums the spans of a kind by some property of their rows.
func counts[K comparable](t table, kind string, by func(model.Span) K) map[K]int {
	sums := make(map[K]int)
	for _, row := range t.rows(kind) {
		sums[by(row)] += int(row.Count)
	}
	return sums
}

func line(s model.Span) int    { return s.Line }
func name(s model.Span) string { return s.Name }

func (t table) count(kind string) int {
	return counts(t, kind, func(model.Span) bool { return true })[true]
}

func (t table) truncated() (n int) {
	for _, row := range t.Spans {
		n += int(row.Truncated)
	}
	return n
}

type event struct {
	Time             int64 `json:"time_ns"`
	PID, Track, Line int
	ID, Parent       int
	Stream, Type     string
	Kind, Name, File string
	Attrs            map[string]json.RawMessage
	Inferred         bool
	Truncated        bool
}

// isFromOutside is true of samples and scheduling, whose number differs from run to run.
func (e event) isFromOutside() bool {
	return e.Stream == sample.Stream || e.Stream == sample.SchedStream
}

// dump returns the events that the program raised.
func (s *shell) dump() []event {
	s.Helper()
	return slices.DeleteFunc(s.dumpWithSamples(), event.isFromOutside)
}

// countSignals returns how many the program raised, in the text of a dump.
func countSignals(dump string) int {
	fromOutside := strings.Count(dump, " "+sample.Stream+" signal ") + strings.Count(dump, " "+sample.SchedStream+" signal ")
	return strings.Count(dump, " signal ") - fromOutside
}

// dumpWithSamples also requires the stream to be clean: in order, and nested on each track.
func (s *shell) dumpWithSamples() (events []event) {
	s.Helper()
	out := s.weft("dump", "--json", trace)
	require.Zero(s, out.status, out.stderr)
	open, now := make(map[[2]int][]event), int64(0)
	for text := range bytes.Lines([]byte(out.stdout)) {
		var e event
		require.NoError(s, json.Unmarshal(text, &e))
		if onDevice := e.Track >= 1_000_000; !onDevice {
			require.GreaterOrEqual(s, e.Time, now)
			now = e.Time
		}
		events = append(events, e)
		track := [2]int{e.PID, e.Track}
		if strings.HasPrefix(e.Type, "lock_") || e.Kind == "section" || e.Kind == "context" { // these need only balance
			track[1] = -e.ID
		}
		if strings.HasSuffix(e.Type, "_begin") {
			open[track] = append(open[track], e)
		} else if strings.HasSuffix(e.Type, "_end") {
			require.NotEmpty(s, open[track], "%+v ends nothing", e)
			begin := open[track][len(open[track])-1]
			require.Equal(s, []any{begin.ID, begin.Kind, begin.Name}, []any{e.ID, e.Kind, e.Name})
			open[track] = open[track][:len(open[track])-1]
		}
	}
	for _, spans := range open {
		require.Empty(s, spans)
	}
	return events
}

// regionsByProcess returns how many regions each process ran, in ascending order.
func (s *shell) regionsByProcess() (sorted []int) {
	byPID := make(map[int]int)
	for _, e := range s.dump() {
		if e.Kind == "parallel" && e.Type == "region_begin" {
			byPID[e.PID]++
		}
	}
	for _, n := range byPID {
		sorted = append(sorted, n)
	}
	slices.Sort(sorted)
	return sorted
}

// forCompilers runs a test for programs of both runtimes.
func forCompilers(t *testing.T, test func(s *shell, compiler string)) {
	t.Parallel()
	for _, compiler := range []string{native.Clang, "gcc"} {
		t.Run(compiler, func(t *testing.T) { test(newShell(t), compiler) })
	}
}
