package report_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/adapter/ompt"
	"github.com/weft/weft/stream"
)

// Three tasks come before a join, and two after it. They run one at a time, from 1000 on.
func TestAJoinPassesOnThePathAndIsNoTask(t *testing.T) {
	const joinID, firstID, tasksBefore = 999, 1000, 3
	join := sortOf(ompt.Stream, stream.NodeCreate, ompt.Dependence, stream.Active)
	depend := sortOf(ompt.Stream, stream.Metadata, ompt.Dependence, stream.Active)
	link := sortOf(ompt.Stream, stream.EdgeCreate, ompt.Dependence, stream.Active)
	weights := []time.Duration{10, 70, 20, 5, 30}
	for finished := range tasksBefore + 1 { // when the join is made
		s := threads()
		runsAt := func(i int) time.Duration { return time.Duration(1000 + 100*i) }
		joined := runsAt(finished) - 1
		order := func(source, target int) {
			s.add(link, "edge", 1, joined, 0, 0, stream.KeySource.Uint(uint64(source)), stream.KeyTarget.Uint(uint64(target)))
		}
		s.openMP(func() time.Duration {
			return s.team("region", 0, func() time.Duration {
				for i, weight := range weights {
					s.add(spawn, fmt.Sprint(i), 1, 0, uint64(firstID+i), 0)
					s.add(depend, fmt.Sprint(i), 1, 0, uint64(firstID+i), 0)
					s.open(task, fmt.Sprint(i), 2, runsAt(i), uint64(firstID+i), 0)(runsAt(i) + weight)
				}
				s.add(join, "join", 1, joined, joinID, 0)
				for i := range weights {
					if i < tasksBefore {
						order(firstID+i, joinID)
					} else {
						order(joinID, firstID+i)
					}
				}
				return s.meet("region", 2000, 2000)
			})
		})
		result := s.result()
		require.Len(t, result.Graphs, 1)
		g := result.Graphs[0]
		assert.Equal(t, []uint64{5, 5}, []uint64{g.Tasks, g.Edges}, finished)
		assert.Equal(t, []time.Duration{135, 100}, []time.Duration{g.Work, g.CriticalPath}, finished)
		assert.Equal(t, []string{"1 70", "4 30"}, pathOf(g), finished)
		for _, row := range result.Spans {
			assert.NotEqual(t, "join", row.Name)
		}
	}
}
