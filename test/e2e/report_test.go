//go:build linux

package e2e

import (
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/native"
)

// borrow makes a recorded trace the shell's own.
func (s *shell) borrow(path string) []byte {
	content, err := os.ReadFile(filepath.Join("../../adapter", path))
	require.NoError(s, err)
	require.NoError(s, os.WriteFile(s.path(trace), content, 0o600))
	return content
}

func TestNarrowingAReport(t *testing.T) {
	s := newShell(t)
	s.borrow("kokkos/testdata/current.weft")
	narrowed := func(flags ...string) (r table) {
		out := s.weft(append([]string{"report", "--json", trace}, flags...)...)
		require.NoError(t, json.Unmarshal([]byte(out.stdout), &r), out.stderr)
		return r
	}
	whole := narrowed()
	assert.Equal(t, whole.Spans[:2], narrowed("--top", "2").Spans)
	assert.Equal(t, whole.rows("parallel_for"), narrowed("--stream", "kokkos").rows("parallel_for"))
	assert.Empty(t, narrowed("--stream", "kokkos").rows("parallel"))
	assert.Equal(t, map[string]int{"sweep": counts(whole, "parallel_for", name)["sweep"]},
		counts(narrowed("--name", "sw*", "--name", "a,b"), "parallel_for", name))
	assert.Equal(t, 1500*time.Microsecond, narrowed("--from", "0.001", "--to", "2.5ms").Window)

	out := s.weft("report", "--view", "memory,threads", trace)
	assert.Regexp(t, `(?s)lost\n.*\n\nMemory in Host .*\n\nThreads: `, out.stdout)
	assert.Contains(t, s.weft("report", "--view", "all", trace).stdout, "Copies by pair of spaces")
	assert.Contains(t, s.weft("report", "--name", "absent", trace).stderr, "no span is of the streams and names")
}

func TestMistakesInAskingForAReport(t *testing.T) {
	s := newShell(t)
	content := s.borrow("ompt/testdata/graph.weft")
	for args, want := range map[string]string{
		"report --view tree T":              `--view takes all or some of findings, flat, .*not "tree"`,
		"report --from soon T":              "such as 1.5s or 200ms",
		"report --from -1s T":               "such as 1.5s or 200ms",
		"report --from 2s --to 1s T":        "--to must be later than --from",
		"report --from 1h T":                "after the end of the trace, which lasts",
		"report --json --html a.html T":     "html json",
		"report --html T T":                 "trace.weft is a trace",
		"report --html absent/a.html T":     "a folder that exists",
		"report --source . T":               "it needs --html",
		"report --html a --source T T":      `a folder that can be read, not "trace.weft"`,
		"run --html a --source b touch ran": `a folder that can be read, not "b"`,
		"run --view tree -- touch ran":      "--view takes",
		"diff T":                            "name two trace files",
		"diff T absent.weft":                "cannot read absent.weft",
		"diff --fail-over 0.1 T T":          `a percentage such as 10%, not "0.1"`,
		"diff --fail-over 5% --name no T T": "cannot judge: trace.weft has no spans",
		"diff --fail-over 5% T cut.weft":    "cannot judge: cut.weft is missing events",
	} {
		require.NoError(t, os.WriteFile(s.path("cut.weft"), content[:len(content)-5], 0o600))
		out := s.weft(strings.Fields(strings.ReplaceAll(args, "T", trace))...)
		assert.Equal(t, 2, out.status, args)
		assert.Regexp(t, want, out.stderr, args)
	}
	assert.NoFileExists(t, s.path("ran"))
	assert.True(t, s.report().Complete)
}

func TestRunWritesAPage(t *testing.T) {
	s := newShell(t)
	assert.Equal(t, outcome{stdout: "20\n"}, s.weft("run", "-o", trace, "--html", "page.html", s.compile("gcc", "regions.c")))
	page, err := os.ReadFile(s.path("page.html"))
	require.NoError(t, err)
	assert.Contains(t, string(page), `"label":"main at regions.c:8"`)
}

func TestAPageShowsSourceFromAnotherFolder(t *testing.T) {
	s := newShell(t)
	s.borrow("../report/testdata/openmp-imbalance.weft")
	f := s.report().Findings[0]
	require.NoError(t, os.Mkdir(s.path("src"), 0o700))
	s.write("src/"+filepath.Base(f.File), []byte(strings.Repeat("\n", f.Line-1)+"at_fault();\n"))
	s.must(weftPath, "report", "--html", "page.html", "--source", "src", trace)
	page, err := os.ReadFile(s.path("page.html"))
	require.NoError(t, err)
	assert.Contains(t, string(page), `"lines":["","","","","","at_fault();"]`)
}

func TestAPageThatCannotBeWrittenLeavesTheOldOne(t *testing.T) {
	s := newShell(t)
	s.borrow("ompt/testdata/graph.weft")
	s.write("page.html", []byte("old"))
	out := s.run("sh", "-c", `trap '' XFSZ; ulimit -f 8; exec "$0" report --html page.html trace.weft`, weftPath)
	assert.Equal(t, outcome{stderr: "weft: cannot write page.html: file too large\n", status: 2}, out)
	assert.Equal(t, "old", s.must("cat", "page.html"))
	assert.Equal(t, "page.html\ntrace.weft", s.must("ls", "-A"))
}

func TestDiffAcrossARebuild(t *testing.T) {
	s := newShell(t)
	require.Zero(t, s.weft("record", "-o", "old.weft", s.compile(native.Clang, "diamond.c")).status)
	require.Zero(t, s.weft("record", "-o", "new.weft", s.compile(native.Clang, "diamond.c", "-DSLOW")).status)
	out := s.weft("diff", "--fail-over", "10%", "old.weft", "new.weft")
	assert.Equal(t, 1, out.status)
	assert.Regexp(t, `slower +ompt/task +diamond.c:57 \(was 23\) +main\n`, out.stdout)
	assert.Regexp(t, `^weft: slower by more than 10%: .*main at diamond.c:57 \[ompt/task\]`, out.stderr)
	assert.Zero(t, s.weft("diff", "old.weft", "new.weft").status)
	assert.Zero(t, s.weft("diff", "--fail-over", "0%", "new.weft", "new.weft").status)
	assert.Contains(t, s.weft("diff", "--json", "new.weft", "old.weft").stdout, `"verdict": "faster"`)
}

func TestOnlyALongReadOnATerminalShowsProgress(t *testing.T) {
	s := newShell(t)
	content := s.borrow("ompt/testdata/graph.weft")
	onTerminal := func(stdin io.Reader) string {
		screen, terminal, err := pty.Open()
		require.NoError(t, err)
		defer screen.Close()
		cmd := s.command(weftPath, "report", "/dev/stdin")
		cmd.Stdin, cmd.Stderr = stdin, terminal
		output, err := cmd.Output()
		require.NoError(t, err)
		require.Contains(t, string(output), "wall time")
		terminal.Close()
		shown, _ := io.ReadAll(screen) // a terminal ends in an error
		return string(shown)
	}
	// The pipe holds so little that weft has begun to read before the pause does.
	slowly := func() io.Reader {
		in, out := io.Pipe()
		go func() {
			_, _ = out.Write(append(content, make([]byte, 1<<20)...))
			time.Sleep(600 * time.Millisecond)
			out.Close()
		}()
		return in
	}
	assert.Regexp(t, `^(\r\x1b\[Kweft: reading, [\d.]+ \w+)+\r\x1b\[K$`, onTerminal(slowly()))

	cmd := s.command(weftPath, "report", "/dev/stdin")
	cmd.Stdin = slowly()
	output, err := cmd.CombinedOutput()
	require.NoError(t, err)
	assert.NotContains(t, string(output), "reading")
}
