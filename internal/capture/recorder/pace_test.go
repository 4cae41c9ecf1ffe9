package recorder

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/weft/weft/internal/capture/clock"
	"github.com/weft/weft/internal/capture/job"
	"github.com/weft/weft/internal/capture/sampler"
)

func TestAPassStopsAtTheRingsOnlyIfNothingElseIsDue(t *testing.T) {
	const sinceAdvance = 5 * time.Millisecond
	busy := func() *Recorder {
		r := &Recorder{
			outside: &outside{Sampler: new(sampler.Sampler)}, writer: new(writer), current: new(generation),
			sealBytes: generationBytes, sealAge: generationAge, passEvents: 10 * fewEvents, processes: []*Process{{}},
		}
		r.cut.Nanos = int64(sinceAdvance)
		return r
	}
	assert.True(t, busy().isOnlyForRoom())
	assert.Equal(t, IdlePoll-sinceAdvance, busy().pause(true), "such passes do not put the sampler off for ever")

	for name, change := range map[string]func(*Recorder){
		"there is no sampler":      func(r *Recorder) { r.outside = nil },
		"the program is quiet":     func(r *Recorder) { r.passEvents = 1 },
		"the sampler is due":       func(r *Recorder) { r.cut.Nanos = int64(IdlePoll - time.Millisecond) },
		"the pass is awaited":      func(r *Recorder) { r.isThorough = true },
		"a process has ended":      func(r *Recorder) { r.processes[0].Exited() },
		"a probe asks for a flush": (*Recorder).Flush,
		"the generation is full":   func(r *Recorder) { r.current.size = generationBytes },
		"an instalment is due":     func(r *Recorder) { r.promptSince = -int64(promptAge) },
		"only the end is kept":     func(r *Recorder) { r.limits.Last = time.Hour },
	} {
		r := busy()
		change(r)
		assert.False(t, r.isOnlyForRoom(), name)
	}
}

func TestPassesThatOnlyDrainDoNotProlongASampledProcess(t *testing.T) {
	const end = 15
	r := &Recorder{outside: &outside{Sampler: new(sampler.Sampler)}, writer: new(writer), current: new(generation)}
	at := func(time int64) clock.Sample { return clock.Sample{Ticks: uint64(time), Nanos: time} }
	p := r.addProcess(1, "without a probe", job.Place{})
	r.drain(at(10), false)
	r.drainRings(at(20))
	r.drainRings(at(30))

	p.sampledUntil = end
	p.Exited()
	r.drain(at(40), false)
	assert.Equal(t, int64(end), p.own.encoder.Last())
}
