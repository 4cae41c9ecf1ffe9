package mpi

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func (s *script) beginTest(request uint64) { s.write(await, mpiTest, 0, uint64(testCall), request) }

func (s *script) tested(state, calls, nanoseconds uint64) {
	s.write(polled, mpiTest, uint64(testCall), state, calls, nanoseconds)
}

func (s *script) probed(state, calls, nanoseconds uint64) {
	s.write(polled, mpiIprobe, uint64(probeCall), state, calls, nanoseconds)
}

func TestTheSuccessfulPollEndsItsRun(t *testing.T) {
	s := newScript(t)
	s.beginTest(7)
	s.tested(runGoesOn, 1, 5)
	s.tested(runGoesOn, 100, 10)
	s.tested(runIsWon, 1, 5)
	s.write(completed, 1, 7)
	assert.Equal(t, []string{"10 begin Test #1", "50 signal Test parent=1 request=7", "50 end Test #1 calls=102"}, s.finish())
}

func TestARunIsAsLongAsItsPollsTook(t *testing.T) {
	s := newScript(t)
	s.beginTest(7)
	s.tested(runGoesOn, 1, 5)
	s.wait(1000)
	s.tested(runGoesOn, 9, 100)
	s.probed(runEnds, 20, 200)
	s.tested(runIsWon, 1, 30)
	s.write(completed, 1, 7)
	assert.Equal(t, []string{
		"10 begin Test #1",
		"115 end Test #1 calls=10",
		"115 begin Iprobe #2",
		"315 end Iprobe #2 calls=20",
		"1020 begin Test #3",
		"1060 signal Test parent=3 request=7",
		"1060 end Test #3",
	}, s.finish())
}

func TestTheSiteThatSucceedsHasTheTimeOfItsRun(t *testing.T) {
	s := newScript(t)
	for _, win := range []func(state, calls, nanoseconds uint64){s.probed, s.tested} {
		s.beginTest(7)
		s.tested(runGoesOn, 5, 5)
		s.probed(runGoesOn, 4, 5)
		win(runIsWon, 1, 1)
		s.write(leave)
	}
	assert.Equal(t, []string{
		"10 begin Test #1", "10 end Test #1 calls=5", "10 begin Iprobe #2", "50 end Iprobe #2 calls=5",
		"60 begin Test #3", "60 end Test #3", "60 begin Iprobe #4", "60 end Iprobe #4 calls=4", "60 begin Test #5", "100 end Test #5 calls=5",
	}, s.finish())
}

func TestAKilledThreadAwaitsWhatItsStreakDid(t *testing.T) {
	s := newScript(t)
	s.beginTest(6)
	s.write(leave)
	s.beginTest(7)
	s.tested(runGoesOn, 1, 5)
	s.write(post, 0, world, 0, 0, wildcard, 4)
	s.write(await, 0, 0, 0, 8)
	s.tested(runEnds, 1, 5)
	s.beginTest(7)
	s.tested(runGoesOn, 3, 5)
	assert.Equal(t, []string{
		"80 begin Test #3",
		"85 signal Test parent=3 comm=1 tag=4 inferred",
		"85 signal Test parent=3 request=7 inferred",
		"85 signal Test parent=3 request=8 inferred",
		"85 end Test #3 calls=3 truncated",
	}, s.finish()[4:])
}

func TestARunThatHasLongBeenSilentHadEnded(t *testing.T) {
	s := newScript(t)
	s.beginTest(7)
	s.tested(runGoesOn, 3, 5)
	s.wait(longestSilence)
	assert.Equal(t, []string{"10 begin Test #1", "15 end Test #1 calls=3 inferred"}, s.finish())
}

func TestARunMayLackItsBeginOrItsEnd(t *testing.T) {
	s := newScript(t)
	s.tested(runGoesOn, 50, 1000)
	s.on(1).Gap()
	s.tested(runEnds, 0, 0)
	s.tested(runIsWon, 1, 1000)
	s.write(leave)
	assert.Equal(t, []string{"10 begin Test #1 truncated", "20 end Test #1 calls=50 truncated", "20 begin Test #2", "50 end Test #2"}, s.finish())
}
