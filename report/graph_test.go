package report_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/weft/weft/adapter/ompt"
	"github.com/weft/weft/report/model"
	"github.com/weft/weft/stream"
)

func pathOf(g model.Graph) (steps []string) {
	for _, s := range g.Path {
		steps = append(steps, fmt.Sprint(s.Name, " ", int64(s.Time)))
	}
	return steps
}

// The same random graph is declared, and run as OpenMP tasks. Trying every path gives the answer.
func TestTheCriticalPathIsExact(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		weights := rapid.SliceOfN(rapid.Int64Range(1, 1000), 1, 12).Draw(t, "weights")
		before := make([][]int, len(weights))
		for i := 1; i < len(weights); i++ {
			before[i] = rapid.SliceOfNDistinct(rapid.IntRange(0, i-1), 0, min(i, 3), rapid.ID).Draw(t, "before")
		}
		var longestTo func(i int) time.Duration
		longestTo = func(i int) (longest time.Duration) {
			for _, j := range before[i] {
				longest = max(longest, longestTo(j))
			}
			return longest + time.Duration(weights[i])
		}
		var work, longest time.Duration
		for i, weight := range weights {
			work, longest = work+time.Duration(weight), max(longest, longestTo(i))
		}

		eager := rapid.Bool().Draw(t, "all are created before any runs")
		write := func(s *script, create, depend, link, run sort) (at time.Duration) {
			for i, weight := range weights {
				id, created := uint64(1000+i), at
				if eager {
					created = 0
				}
				s.add(create, fmt.Sprint(i), 1, created, id, 0)
				s.add(depend, fmt.Sprint(i), 1, created, id, 0)
				for _, j := range before[i] {
					s.add(link, "edge", 1, created, 0, 0, stream.KeySource.Uint(uint64(1000+j)), stream.KeyTarget.Uint(id))
				}
				s.open(run, fmt.Sprint(i), uint64(1+i%2), at+1, id, 0)(at + 1 + time.Duration(weight))
				at += 2 + time.Duration(weight)
			}
			return at
		}
		declared, tasks := goroutines(), threads()
		write(declared, node, sortOf("app", stream.Signal, 0, stream.Active), edge, job)
		tasks.openMP(func() time.Duration {
			return tasks.team("region", 0, func() time.Duration {
				at := write(tasks, spawn, sortOf(ompt.Stream, stream.Metadata, ompt.Dependence, stream.Active),
					sortOf(ompt.Stream, stream.EdgeCreate, ompt.Dependence, stream.Active), task)
				return tasks.meet("region", at, at)
			})
		})
		for _, s := range []*script{declared, tasks} {
			g := s.result().Graphs[0]
			require.Equal(t, []time.Duration{work, longest}, []time.Duration{g.Work, g.CriticalPath})
			require.InDelta(t, float64(work)/float64(longest), g.Parallelism, 1e-12)
			var sum time.Duration
			for i, step := range g.Path {
				require.Equal(t, time.Duration(weights[step.ID-1000]), step.Time)
				if sum += step.Time; i > 0 {
					require.Contains(t, before[step.ID-1000], int(g.Path[i-1].ID-1000))
				}
			}
			require.Equal(t, longest, sum)
		}
	})
}

// A parent works for 10, creates a child of 100 that leaves a grandchild of 500 behind,
// works for 20, waits, and works for 30. All run on one thread, inside each other's waits.
func TestWaitsJoinPaths(t *testing.T) {
	for title, test := range map[string]struct {
		waits sort
		path  []string
	}{
		"a taskwait is for children":     {taskwait, []string{"parent 10", "child 100", "grandchild 500"}},
		"a taskgroup is for descendants": {taskgroup, []string{"parent 10", "child 100", "grandchild 500", "parent 30"}},
	} {
		t.Run(title, func(t *testing.T) {
			s := threads()
			run := func(at time.Duration) time.Duration {
				return s.team("region", at, func() time.Duration {
					parent, child, grandchild := s.newID(), s.newID(), s.newID()
					s.add(spawn, "parent", 1, at, parent, 0)
					endParent := s.open(task, "parent", 1, at, parent, 0)
					endWaits := s.open(test.waits, "waits", 1, at+10, s.newID(), 0)
					s.add(spawn, "child", 1, at+10, child, parent)
					endWait := s.open(wait, "waits", 1, at+30, s.newID(), 0)
					endChild := s.open(task, "child", 1, at+35, child, 0)
					s.add(spawn, "grandchild", 1, at+135, grandchild, child)
					endChild(at + 135)
					s.open(task, "grandchild", 1, at+140, grandchild, 0)(at + 640)
					endWait(at + 650)
					endWaits(at + 650)
					endParent(at + 680)
					return s.meet("region", at+680, at)
				})
			}
			r := s.openMP(func() time.Duration { return run(run(run(0))) }).result()
			g := r.Graphs[0]
			assert.Equal(t, test.path, pathOf(g))
			assert.Equal(t, []time.Duration{3 * 660, time.Duration(3 * (610 + 30*(len(test.path)-3)))}, []time.Duration{g.Work, g.CriticalPath})
			assert.Equal(t, []uint64{9, 3, 3, 3}, []uint64{g.Tasks, g.Shares[0].Count, g.Shares[1].Count, g.Shares[2].Count})
			assert.Contains(t, outline(r.TopDown, ""), "      grandchild 1.5µs 1.5µs", "a task is under its creator")
		})
	}
}

func TestACycleIsReported(t *testing.T) {
	s := goroutines()
	for id := range uint64(3) {
		s.add(node, "x", 1, 0, id+1, 0)
		s.open(job, "x", 1, time.Duration(10*id), id+1, 0)(time.Duration(10*id + 5))
	}
	s.add(edge, "edge", 1, 30, 0, 0, stream.KeySource.Uint(1), stream.KeyTarget.Uint(2))
	s.add(edge, "edge", 1, 30, 0, 0, stream.KeySource.Uint(2), stream.KeyTarget.Uint(1))
	assert.Contains(t, textOf(t, s.result(), 0, "graph"), "work 15 ns, critical path 5 ns, parallelism 3.00\nnote: the edges form a cycle, which keeps 2 tasks off")
}
