//go:build linux

package e2e

import (
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestRanksThatMPICHGivesAPort(t *testing.T) {
	s := newShell(t)
	program, mpirun := s.hybrid()
	out := s.run(mpirun, "-pmi-port", "-n", "2", weftPath, "record", "-o", "job.weft", program)
	require.Zero(t, out.status, out.stderr)
	assert.Equal(t, []string{"job.0.weft", "job.1.weft"}, s.files("*"))
	assert.Equal(t, 2, s.reportOf(".").Job.Ranks)
}

func TestRecordersThatAreGivenOneNameKeepTheirData(t *testing.T) {
	s := newShell(t)
	program := s.compile("gcc", "regions.c")
	s.write(trace, []byte("of an earlier run"))
	// Each waits until all have begun.
	const script = `touch begun.$$; until [ $(ls begun.* | wc -l) = 4 ]; do sleep 0.05; done; "$0" 5`
	messages := make([]string, 4)
	var ranks sync.WaitGroup
	for i := range messages {
		ranks.Go(func() { messages[i] = s.record("sh", "-c", script, program).stderr })
	}
	ranks.Wait()

	whole := s.reportOf(".")
	assert.True(t, whole.Complete)
	assert.Equal(t, 20, whole.count("parallel"))
	others := s.files("trace.*.weft")
	require.Len(t, others, 3)
	for _, name := range others {
		assert.Contains(t, strings.Join(messages, ""), "another recorder has trace.weft, so this trace goes to "+name)
	}
	assert.Len(t, slices.DeleteFunc(messages, func(text string) bool { return text == "" }), 3)

	require.Equal(t, outcome{stdout: "6\n"}, s.record(program, "3"), "a later run replaces the file")
	assert.Equal(t, 3, s.wholeReport().count("parallel"))
}

func TestASilentRankSaysThatItsNameWasTaken(t *testing.T) {
	s := newShell(t, "PMI_RANK=2", "PMI_SIZE=4")
	first, stdin, _ := s.start(s.compile("gcc", "paced.c"))
	assert.Regexp(t, `^weft: another recorder has trace\.2\.weft, so the trace of rank 2 is in trace\.2\.\S+\.weft\n$`, s.record("true").stderr)
	require.NoError(t, stdin.Close())
	require.NoError(t, first.Wait())
	assert.Equal(t, 20001, s.reportOf("trace.2.weft").count("parallel"))
}

func TestAnUnreadableFileInAFolderIsAMissingRank(t *testing.T) {
	s := newShell(t, "PMI_SIZE=3")
	program := s.compile("gcc", "regions.c")
	for _, rank := range []string{"0", "1", "2"} {
		require.Zero(t, s.run("env", "PMI_RANK="+rank, weftPath, "record", "-o", "job/%r.weft", program).status)
	}
	const victim = "job/1.weft"
	good := s.read(victim)
	for reason, spoil := range map[string]func(){
		"not a weft trace":   func() { s.write(victim, make([]byte, 4096)) },
		"use a newer weft":   func() { s.write(victim, slices.Concat(good[:8], []byte{9}, good[9:])) },
		"no such file":       func() { require.NoError(t, os.Symlink("a node that died", s.path(victim))) },
		"not a regular file": func() { require.NoError(t, syscall.Mkfifo(s.path(victim), 0o600)) },
	} {
		require.NoError(t, os.Remove(s.path(victim)))
		spoil()
		r := s.reportOf("job")
		assert.False(t, r.Complete)
		assert.Equal(t, "1", r.Job.Missing)
		assert.Equal(t, 20, r.count("parallel"))
		assert.Regexp(t, victim+" is left out, since it cannot be read: .*"+reason, strings.Join(r.Notes, "\n"))
	}

	require.NoError(t, os.Remove(s.path(victim)))
	s.write(victim, slices.Concat(good, good))
	r := s.reportOf("job")
	assert.Equal(t, 30, r.count("parallel"))
	assert.Regexp(t, victim+": the rest of the file cannot be read: another trace follows", strings.Join(r.Notes, "\n"))

	s.write(victim, []byte("text"))
	assert.Equal(t, statusFailed, s.weft("report", "job", victim).status, "a file that is named must be a trace")
	require.NoError(t, os.Remove(s.path("job/0.weft")))
	require.NoError(t, os.Remove(s.path("job/2.weft")))
	assert.Equal(t, statusFailed, s.weft("report", "job").status, "and something in a folder")
}
