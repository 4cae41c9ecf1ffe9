package xptitest_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/recording"
	"github.com/weft/weft/xpti"
	"github.com/weft/weft/xptitest"
)

// recordOn records one query in dir, as if on a host. The rank may be "".
func recordOn(t *testing.T, dir, host, rank string) {
	t.Setenv("SLURMD_NODENAME", host)
	t.Setenv("PMI_RANK", rank)
	file, err := os.Create(filepath.Join(dir, host+".weft"))
	require.NoError(t, err)
	defer file.Close()
	db := newDatabase(xpti.New())
	stop, err := recording.Self(db.framework, file, recording.Options{})
	require.NoError(t, err)
	db.run(7)
	require.NoError(t, stop())
}

func outcomeOf(t *testing.T, rule, dir string) xptitest.Outcome {
	path := filepath.Join(t.TempDir(), "rules.yaml")
	require.NoError(t, os.WriteFile(path, []byte("- {"+rule+"}"), 0o644))
	rules, err := xptitest.ReadRules(path)
	require.NoError(t, err)
	result, err := xptitest.Check(rules, dir)
	require.NoError(t, err)
	return result.Outcomes[0]
}

func TestMessagesNameRanksAndHosts(t *testing.T) {
	dir, pid := t.TempDir(), os.Getpid()
	recordOn(t, dir, "first", "0")
	recordOn(t, dir, "second", "1")
	detail := outcomeOf(t, "inside: query, per: thread, never: {name: read, host: sec*}", dir).Detail
	assert.Regexp(t, fmt.Sprintf(`^on track r1:%d/\d+@second in the scope that opens at \S+ in process %[1]d \(rank 1\) on second: 1 event`, pid), detail)
	assert.Regexp(t, fmt.Sprintf(`> \S+ r1:%d/\d+@second mydb transfer_begin`, pid), detail)
	assert.NotContains(t, detail, "first")
}

func TestWithoutRanksOnlyOtherHostsAreNamed(t *testing.T) {
	dir, pid := t.TempDir(), os.Getpid()
	recordOn(t, dir, "first", "")
	recordOn(t, dir, "second", "")
	detail := outcomeOf(t, "inside: query, never: {name: read}", dir).Detail
	assert.Contains(t, detail, fmt.Sprintf("in process %d: 1 event", pid))
	assert.Contains(t, detail, fmt.Sprintf("in process %d on second: 1 event", pid))
	assert.NotContains(t, detail, "first")
}

func TestRulesChooseProcesses(t *testing.T) {
	dir := t.TempDir()
	recordOn(t, dir, "first", "0")
	recordOn(t, dir, "second", "1")
	recordOn(t, dir, "third", "")
	for field, count := range map[string]int{
		"rank: 1": 1, "rank: [0, 1]": 2, "rank: 2": 0, "rank: null": 1, "host: '*ir*'": 2, fmt.Sprint("pid: ", os.Getpid()): 3,
	} {
		outcome := outcomeOf(t, fmt.Sprintf("count: {of: {name: read, %s}, exactly: %d}", field, count), dir)
		assert.Equal(t, xptitest.Holds, outcome.Verdict, outcome.Detail)
	}
}
