//go:build linux

package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	setSize = 500
	// The first four of the second set follow the first directly, and the others through the join.
	directEdges = 4 * setSize
	afterJoin   = setSize - 4
	setEdges    = directEdges + setSize + afterJoin
)

func TestAJoinOrdersTwoLargeSetsOfTasks(t *testing.T) {
	forCompilers(t, func(s *shell, compiler string) {
		// With scheduling, a graph's work would leave out waits for a CPU, which the rows keep.
		require.Equal(s, outcome{}, s.record("--exclude=sched", s.compile(compiler, "two_sets.c"), strconv.Itoa(setSize)))
		s.assertJoinInReport()
		s.assertJoinInDump()
		s.assertJoinInTimeline()

		rules := fmt.Sprintf(`
- {name: tasks, count: {of: {type: node_create, kind: task}, exactly: %d}}
- {name: joins, count: {of: {type: node_create, kind: dependence}, exactly: 1}}
- name: order
  relaxed: true
  sequence: [{type: task_end, line: %d}, {type: task_begin, line: %d}]
`, 2*setSize, s.lineOf("two_sets.c", "slow reader"), s.lineOf("two_sets.c", "slow writer"))
		require.NoError(s, os.WriteFile(s.path("rules.yaml"), []byte(rules), 0o644))
		checked := s.weft("check", "rules.yaml", trace)
		assert.Zero(s, checked.status, checked.stdout+checked.stderr)
	})
}

func (s *shell) assertJoinInReport() {
	r := s.wholeReport()
	assert.Equal(s, 2*setSize, r.count("task"))
	assert.Empty(s, r.rows("dependence"))
	require.Len(s, r.Graphs, 1)
	g := r.Graphs[0]
	assert.Equal(s, []uint64{2 * setSize, setEdges}, []uint64{g.Tasks, g.Edges})

	var work time.Duration
	for _, row := range r.rows("task") {
		work += row.Self
	}
	assert.Equal(s, work, g.Work)
	require.Len(s, g.Path, 2)
	assert.Equal(s, []int{s.lineOf("two_sets.c", "slow reader"), s.lineOf("two_sets.c", "slow writer")}, []int{g.Path[0].Line, g.Path[1].Line})
	assert.Equal(s, g.Path[0].Time+g.Path[1].Time, g.CriticalPath)
}

func (s *shell) assertJoinInDump() {
	kinds := make(map[string]string) // of the nodes, by ID
	edges := make(map[string]int)
	for _, e := range s.dump() {
		switch e.Type {
		case "node_create":
			kinds[strconv.Itoa(e.ID)] = e.Kind
		case "edge_create":
			edges[kinds[string(e.Attrs["source"])]+" > "+kinds[string(e.Attrs["target"])]]++
		}
	}
	assert.Equal(s, map[string]int{"task > task": directEdges, "task > dependence": setSize, "dependence > task": afterJoin}, edges)
}

func (s *shell) assertJoinInTimeline() {
	out := s.weft("export", "--format", "chrome", "-o", "timeline.json", trace)
	require.Zero(s, out.status, out.stderr)
	assert.Contains(s, out.stderr, fmt.Sprint(setSize, " flows are not drawn"))
	text, err := os.ReadFile(s.path("timeline.json"))
	require.NoError(s, err)
	var timeline struct{ TraceEvents []struct{ Ph, Cat string } }
	require.NoError(s, json.Unmarshal(text, &timeline))
	written := make(map[string]int)
	for _, e := range timeline.TraceEvents {
		written[e.Ph+" "+e.Cat]++
	}
	assert.Equal(s, 2*setSize, written["X ompt/task"])
	assert.Equal(s, 1, written["X ompt/dependence created"])
	const fromCreations = 2 * setSize
	assert.Equal(s, fromCreations+directEdges+afterJoin, written["f flow"])
}
