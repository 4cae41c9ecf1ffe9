package ompt

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A function that calls itself inside a taskgroup nests them with no task between.
func TestATaskMadeInsideManyTaskgroupsKnowsItsCreator(t *testing.T) {
	const taskgroup, out = 6, 2
	s := newScript(t)
	s.team()
	creator := *s.threads[0].(*thread).top()
	for range 2 * searched {
		s.at(1, 0, syncBegin, barrierSite, taskgroup)
	}
	for _, key := range []uint64{9, 10} {
		s.at(2, 0, taskCreate, 0, key)
		s.at(2, 0, dependence, 0, key, out, 1000)
	}
	first, second := s.state().tasks.Get(9), s.state().tasks.Get(10)
	require.NotNil(t, second)
	assert.Equal(t, creator.id, second.parent)
	assert.Same(t, creator.at, second.at)
	assert.Contains(t, s.threads[0].(*thread).edges, first.id)
}
