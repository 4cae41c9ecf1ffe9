package kokkos

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/format/record"
	"github.com/weft/weft/internal/source/adapter"
	"github.com/weft/weft/internal/source/adapter/adaptertest"
	"github.com/weft/weft/metadata"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/subscriber"
	"github.com/weft/weft/xpti"
)

// script feeds made-up records to a decoder, one a nanosecond, and checks that
// each end has its begin.
type script struct {
	*adapter.Process
	threads [3]adapter.Decoder
	open    map[uint64]stream.Notification
	spans   []string     // in order of ending
	begun   metadata.Set // the attributes of the last begin
}

const a, b = 1, 2

func newScript(t *testing.T) *script {
	f := xpti.New()
	s := &script{open: make(map[uint64]stream.Notification), Process: &adapter.Process{
		Replay:   &adapter.Replay{Streams: f.Streams(), Payloads: f.Payloads(), Note: func(string) {}},
		Identity: new(stream.Process),
	}}
	s.define(a, "a", "b", "")
	newThread := newDecoder(s.Process)
	for i := range s.threads {
		s.threads[i] = newThread(&adapter.Track{Process: s.Process, Track: stream.Track{Process: s.Identity, ID: uint64(i)}})
	}
	subscription := f.Subscribe(subscriber.Func(func(n stream.Notification) {
		begin, isOpen := s.open[n.ID()]
		require.Equal(t, n.Type().IsEnd(), isOpen)
		if n.Type().IsBegin() {
			s.open[n.ID()] = n.Clone()
			s.begun = s.open[n.ID()].Attrs()
		} else if isOpen {
			require.Equal(t, begin.Point().End(), n.Point())
			require.Equal(t, begin.Track(), n.Track())
			delete(s.open, n.ID())
			mark := map[[2]bool]string{{true, false}: " inferred", {true, true}: " truncated"}[[2]bool{n.Inferred(), n.Truncated()}]
			s.spans = append(s.spans, fmt.Sprintf("%v %s %d-%d%s", n.Kind(), n.Name(), begin.Time(), n.Time(), mark))
		}
	}), subscriber.Options{})
	t.Cleanup(func() { assert.NoError(t, subscription.Err()) })
	return s
}

// define gives texts the IDs from first on.
func (s *script) define(first uint32, texts ...string) {
	for i, text := range texts {
		s.Strings.Define(first+uint32(i), []byte(text))
	}
}

func (s *script) on(thread int, kind record.Kind, name uint32, args ...uint64) {
	s.Now += time.Nanosecond
	s.threads[thread].Record(&record.Record{Header: record.NewHeader(kind, len(args), name), Args: args})
}

func TestKernelsPairByID(t *testing.T) {
	s := newScript(t)
	s.on(0, forBegin, a, 7)
	s.on(0, forBegin, b, 8)
	s.on(0, launchEnd, 0, 7, uint64(forBegin))
	s.on(1, launchEnd, 0, 8, uint64(forBegin))
	s.on(1, launchEnd, 0, 9, uint64(fenceBegin))
	assert.Equal(t, []string{"parallel_for a 1-3", "parallel_for b 2-4", "fence (unknown) 5-5 truncated"}, s.spans)
}

func TestASpanThatWasClosedEarlyCountsOnce(t *testing.T) {
	s := newScript(t)
	s.on(0, push, a)
	s.on(0, forBegin, b, 7)
	s.on(0, copyBegin, a, b)
	s.on(0, pop, 0)
	s.on(0, push, b)
	s.threads[0].Gap()
	s.on(1, copyEnd, 0)
	s.on(0, launchEnd, 0, 7, uint64(forBegin))
	s.on(0, pop, 0)
	assert.Equal(t, []string{"deep_copy a = b 3-4 truncated", "parallel_for b 2-4 truncated", "region a 1-4", "region b 5-5 truncated"}, s.spans)
}

func TestALabelIsDemangledOnlyWhereKokkosMangles(t *testing.T) {
	s := newScript(t)
	s.define(4, "1D", "1D", "N1a1bE")
	for i, version := range []uint64{devicesNumbered, typesNamed, typesNamed} {
		s.on(0, forBegin, uint32(4+i), 7, version<<34)
		s.on(0, launchEnd, 0, 7, uint64(forBegin))
	}
	assert.Equal(t, []string{"parallel_for D 1-2", "parallel_for 1D 3-4", "parallel_for a::b 5-6"}, s.spans)
}

func TestSections(t *testing.T) {
	s := newScript(t)
	s.on(0, sectionCreate, a, 1)
	s.on(0, sectionStop, 0, 1)
	s.on(1, sectionStart, 0, 1)
	s.threads[1].End()
	s.on(0, sectionStop, 0, 1)
	s.on(0, sectionStart, 0, 1)
	s.on(0, sectionDestroy, 0, 1)
	assert.Equal(t, []string{"section a 2-2 truncated", "section a 3-4", "section a 5-6 inferred"}, s.spans)
}

func TestAnyRecordsGiveBalancedSpans(t *testing.T) {
	for seed := range uint64(200) {
		random, s := rand.New(rand.NewPCG(seed, 0)), newScript(t)
		running := len(s.threads)
		for range 300 {
			thread, args := random.IntN(running), make([]uint64, random.IntN(9))
			for i := range args {
				args[i] = []uint64{0, 1, 2, uint64(forBegin), uint64(fenceBegin), random.Uint64()}[random.IntN(6)]
			}
			s.on(thread, initialize+record.Kind(random.IntN(int(requestsHidden-initialize)+2)), random.Uint32N(5), args...)
			if luck := random.IntN(100); luck == 0 {
				s.threads[thread].Gap()
			} else if luck == 1 && running > 1 {
				running--
				s.threads[running].End()
			}
		}
		for _, thread := range s.threads[:running] {
			thread.End()
		}
		require.NotEmpty(t, s.spans)
		require.Empty(t, s.open, "seed %d", seed)
	}
}

func TestANameCostsTheDecoderLittle(t *testing.T) {
	cost := adaptertest.BytesPerName(t, newDecoder, func(p *adapter.Process, d adapter.Decoder, number uint32, name string) {
		p.Strings.Define(number, []byte(name))
		d.Record(&record.Record{Header: record.NewHeader(forBegin, 1, number), Args: []uint64{7}})
		d.Record(&record.Record{Header: record.NewHeader(launchEnd, 2, 0), Args: []uint64{7, uint64(forBegin)}})
	})
	assert.Less(t, cost, 40)
}
