//go:build linux

package e2e

import (
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/native"
	"github.com/weft/weft/report/model"
)

func (s *shell) write(name string, content []byte) {
	require.NoError(s, os.WriteFile(s.path(name), content, 0o644))
}

func (s *shell) read(name string) []byte {
	content, err := os.ReadFile(s.path(name))
	require.NoError(s, err)
	return content
}

func TestBadInputGetsOneClearLine(t *testing.T) {
	s := newShell(t)
	s.write("text", []byte("this is not a trace, though it is long enough to be one\n"))
	s.write("empty", nil)
	s.write("newer", []byte("\x89WEFT\r\n\x1a\x09\x00\x00\x00................"))
	for _, test := range []struct {
		env, args, want string
		status          int
	}{
		{"", "record", "name a command to record; see `weft record --help`", 2},
		{"", "rekord x", `unknown command "rekord".*record`, 2},
		{"", "record -- no-such-program", "cannot run no-such-program: .*not found.*PATH", 127},
		{"", "record -- ./no-such-program", "cannot run ./no-such-program: no such file", 127},
		{"", "record -- ./text", "cannot run ./text: permission denied", 126},
		{"", "record -o no/folder/x -- touch ran", "cannot write the trace to no/folder/x: no such file.*-o", 125},
		{"", "run -o . -- touch ran", "cannot write the trace to .: is a directory", 125},
		{"", "record --on-full block -- touch ran", "takes wait or drop", 2},
		{"", "record --buffer big -- touch ran", "takes a size such as", 2},
		{"", "record --buffer 5GiB -- touch ran", "choose from 4 KiB to 1 GiB", 125},
		{"", "record --max-size big -- touch ran", "--max-size takes a size such as", 2},
		{"", "record --max-size 8,5KiB -- touch ran", `not "8,5KiB": its comma is ambiguous; for a fraction, write 8\.5`, 2},
		{"", "record --buffer 1,024KiB -- touch ran", `--buffer .*write 1\.024 or 1024`, 2},
		{"", "record --last 05:00 -- touch ran", "--last .*write HH:MM:SS", 2},
		{"", "report --from 1,5s text", "--from.*its comma is ambiguous", 2},
		{"", "record --max-size= -- touch ran", "--max-size takes a size such as", 2},
		{"", "record --last= -- touch ran", "--last takes a duration such as", 2},
		{"", "record --max-size 0 -- touch ran", "--max-size takes a size such as", 2},
		{"", "record --max-size 4095 -- touch ran", "cannot be kept to 4095 bytes; allow 4 KiB or more", 125},
		{"", "record --last -1s -- touch ran", "--last takes a duration such as", 2},
		{"", "record --last 0 -- touch ran", "--last takes a duration such as", 2},
		{"", "record --libomp nowhere.so -- touch ran", "cannot use nowhere.so as libomp: .*no such file.*leave out --libomp", 125},
		{"CC=no-such-cc WEFT_CACHE=" + t.TempDir(), "record -- env touch ran", `C compiler "no-such-cc".*not found; install gcc or clang.*WEFT_PROBES`, 125},
		{"CC=false", "probes " + t.TempDir(), "false could not build libweft.so.*set CC", 2},
		{"WEFT_CACHE=text", "record -- touch ran", "cannot store the probes: .*set WEFT_CACHE", 125},
		{"", "report", "name a trace file", 2},
		{"", "report absent", "cannot read absent: no such file", 2},
		{"", "report .", "cannot read .: the folder has no file", 2},
		{"", "report text", "cannot read text: not a weft trace; make one with", 2},
		{"", "dump empty", "cannot read empty: the file is empty", 2},
		{"", "dump newer", "has format 9, and this weft reads up to 1; use a newer weft", 2},
	} {
		out := s.run("env", slices.Concat(strings.Fields(test.env), []string{weftPath}, strings.Fields(test.args))...)
		assert.Regexp(t, "^weft: [^\n]*"+test.want+"[^\n]*\n$", out.stderr, test.args)
		assert.Equal(t, outcome{stderr: out.stderr, status: test.status}, out, test.args)
	}
	left, err := os.ReadDir(s.dir)
	require.NoError(t, err)
	assert.Len(t, left, 3, "nothing ran, and no trace was left")
}

func TestTracesAreNotOverwrittenByAccident(t *testing.T) {
	s := newShell(t)
	program, precious := s.compile("gcc", "regions.c"), []byte(strings.Repeat("precious", 10000))
	s.write("regions.weft", precious)
	assert.Equal(t, "weft: the trace is in regions-2.weft\n", s.weft("record", program).stderr)
	assert.Equal(t, precious, s.read("regions.weft"))

	s.write(trace, precious)
	assert.Equal(t, 126, s.record("./regions.weft").status)
	assert.Equal(t, precious, s.read(trace))
	require.Zero(t, s.record(program).status)
	assert.Equal(t, 10, s.wholeReport().count("parallel"))
}

func TestARunWithNoEventsSaysWhy(t *testing.T) {
	s := newShell(t)
	why := func(command ...string) string {
		out := s.run("env", command...)
		require.Zero(t, out.status, out.stderr)
		assert.Empty(t, s.wholeReport().Spans)
		return out.stderr
	}
	record := func(command ...string) []string { return append([]string{weftPath, "record", "-o", trace}, command...) }
	program := s.compile("gcc", "regions.c")
	withoutOpenMP := s.compile("gcc", "regions.c", "-fno-openmp", "-Wno-unknown-pragmas")
	assert.Contains(t, why(record("--sample=off", withoutOpenMP)...), "built without -fopenmp")
	sampled := s.weft("run", "-o", trace, withoutOpenMP)
	assert.Contains(t, sampled.stdout+sampled.stderr, "-fopenmp")
	assert.Contains(t, why(record(s.compile("gcc", "regions.c", "-static"))...), "linked in statically")
	assert.Contains(t, why(record("env", "-i", program)...), "cleared the environment")
	assert.Contains(t, why(record("env", "LD_PRELOAD=", program)...), "set LD_PRELOAD")
	assert.Contains(t, why(append([]string{"OMP_TOOL=disabled"}, record(program)...)...), "OMP_TOOL=disabled")
}

func TestAPlainProgramThatIsSampledRaisesNoAlarm(t *testing.T) {
	s := newShell(t, "OMP_TOOL=disabled", "XPTI_TRACE_ENABLE=0")
	withMPI := native.Build(t, "gcc", "with_mpi", "testdata/"+profiled, "-Wl,--no-as-needed", s.emptyLibrary("libmpi.so.12"))
	for _, command := range [][]string{{"true"}, {"sleep", "0.05"}, {"test", "-x", withMPI}} {
		assert.Equal(t, outcome{}, s.record(command...), command)
	}
	assert.Contains(t, s.record("--sample=off", "test", "-x", withMPI).stderr, "if test runs its arguments, then with_mpi made no call")

	srun := s.path("srun")
	require.NoError(t, os.WriteFile(srun, []byte("#!/bin/sh\n"), 0o755))
	assert.Contains(t, s.record(srun, withMPI).stderr, "with_mpi made no call of an MPI that weft knows, or ran on other hosts")
}

func (s *shell) emptyLibrary(name string) string {
	return native.Build(s, "gcc", name, "-shared", "-Wl,-soname,"+name, "-x", "c", os.DevNull)
}

func TestAnUntracedRuntimeIsNamedHoweverManySamplesThereAre(t *testing.T) {
	s := newShell(t)
	const busy = `i=0; while [ $i -lt 50000 ]; do i=$((i+1)); done; `
	why := func(script, argument string) string {
		return s.record("--sample=999", "sh", "-c", busy+script, argument).stderr
	}
	static := s.compile("gcc", "regions.c", "-static")
	assert.Contains(t, why(`"$0"`, static), "regions has GCC's OpenMP runtime linked in statically")
	assert.Contains(t, s.record("--exclude=mpi", static).stderr, "linked in statically")
	assert.Empty(t, s.record("--exclude=ompt", static).stderr)
	assert.Regexp(t, "regions reached no OpenMP construct.*cleared the environment", why(`env -i "$0"`, s.compile("gcc", "regions.c")))
	for _, library := range []string{"libomp.so.5", "libmpi.so.12"} {
		assert.Regexp(t, library+" was loaded.*cleared the environment", why(`env -i LD_PRELOAD="$0" /bin/true`, s.emptyLibrary(library)))
	}
}

func TestARunWithAToolOfItsOwnSaysSo(t *testing.T) {
	s := newShell(t)
	out := s.record(s.compile(native.Clang, "regions.c", "testdata/counting_tool.c"))
	require.Zero(t, out.status, out.stderr)
	assert.Empty(t, s.wholeReport().Spans)
	assert.Contains(t, out.stderr, "tool of its own")
}

func TestACutFileIsReadUpToTheCut(t *testing.T) {
	s := newShell(t)
	require.Zero(t, s.record(s.compile("gcc", "regions.c"), "1000").status)
	whole, previous := s.read(trace), 0
	longestWait := counts(s.wholeReport(), "wait", func(s model.Span) time.Duration { return s.Max })
	for _, percent := range []int{30, 60, 100} {
		s.write(trace, whole[:len(whole)*percent/100-1])
		r := s.report()
		assert.False(t, r.Complete)
		assert.Greater(t, r.count("implicit_task"), previous)
		previous = r.count("implicit_task")
		for _, row := range r.rows("wait") {
			if row.Line != 0 {
				assert.LessOrEqual(t, row.Max, slices.Max(slices.Collect(maps.Keys(longestWait))), "a cut makes no span longer")
			}
		}
		assert.NotEmpty(t, s.dump())
		assert.Contains(t, s.weft("report", trace).stdout, "truncated at byte")
		assert.Contains(t, s.weft("dump", trace).stderr, "truncated at byte")
	}
	assert.Equal(t, 2000, previous, "only the seal was cut")
}

func TestSeveralFilesAndPipes(t *testing.T) {
	s := newShell(t)
	program := s.compile("gcc", "regions.c")
	require.Zero(t, s.weft("record", "-o", "other.weft", program, "5").status)
	require.Zero(t, s.record(program).status)
	out := s.run("sh", "-c", `cat other.weft | "$0" report trace.weft /dev/stdin`, weftPath)
	assert.Regexp(t, ` 15 .*ompt/parallel`, out.stdout)
}
