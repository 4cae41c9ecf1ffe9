package sample

import (
	"encoding/binary"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/format/record"
	"github.com/weft/weft/internal/format/sampled"
	"github.com/weft/weft/internal/source/adapter"
	"github.com/weft/weft/internal/source/adapter/adaptertest"
	"github.com/weft/weft/payload"
)

const now = 1000

type harness struct {
	*adaptertest.Process
	decoder *decoder
}

func newHarness(t testing.TB) *harness {
	p := adaptertest.New(t)
	p.Now = now
	return &harness{p, newDecoder(p.Process)(p.NewTrack(sampled.Track)).(*decoder)}
}

func (h *harness) define(kind record.Kind, text string, args ...uint64) {
	h.OwnDefinitions[record.Sampler](&record.Record{Header: record.NewHeader(kind, len(args), 0), Args: args, Blob: []byte(text)})
}

// play returns the notifications of a record.
func (h *harness) play(kind record.Kind, blob string, args ...uint64) string {
	h.decoder.Record(&record.Record{Header: record.NewHeader(kind, len(args), 0), Time: now, Args: args, Blob: []byte(blob)})
	return strings.Join(h.Take(), "\n")
}

func (h *harness) stack(id uint64) (frames []*payload.Frame) {
	for f := h.decoder.stacks.get(id).Frame; f != nil; f = f.Caller {
		frames = append(frames, f)
	}
	return frames
}

// defineCalls has main call solve, into which step is inlined. Those are frames 1 to 3.
func (h *harness) defineCalls() {
	for i, text := range []string{"main", "solve", "step", "app.c", "/usr/bin/app"} {
		h.define(sampled.Text, text, uint64(i+1))
	}
	for id := uint64(1); id <= 3; id++ {
		h.define(sampled.Place, "", id, id, 4, 5, 10*id, 0)
		h.define(sampled.Frame, "", id, id-1, id, id/3)
	}
}

func TestEachRecordIsOneInstant(t *testing.T) {
	h := newHarness(t)
	h.defineCalls()
	for want, got := range map[string]string{
		"sample signal step period_ns=500":                                   h.play(sampled.Sample, "", 7, 0, 3, 500, 0),
		"sample signal main thread_track=2 period_ns=500 partial=true":       h.play(sampled.Sample, "", 7, 2, 1, 500, 1),
		"sample signal solve count=4093":                                     h.play(sampled.Faults, "", 7, 0, 2, 4093, 0),
		"sample metadata missed_samples count=9":                             h.play(sampled.Missed, "", 7, 0, 9),
		"sched signal off_cpu duration_ns=30 preempted=true":                 h.play(sampled.OffCPU, "", 7, 0, 30, 1),
		"sched metadata worker cpus=0-3,8 host_cpus=16":                      h.play(sampled.Thread, "worker\x000-3,8", 7, 0, 16),
		"sched metadata thread_exit":                                         h.play(sampled.ThreadEnd, "", 7, 0),
		"sched metadata cpu_quota quota_ns=50 period_ns=100 throttled_ns=20": h.play(sampled.Quota, "", 7, 0, 50, 100, 20),
		"sched metadata cpu_usage duration_ns=900 running_ns=500 queued_ns=300 system_ns=100 minor_faults=4 major_faults=3 " +
			"switches=2 has_samples=false has_switches=true": h.play(sampled.Usage, "", 7, 0, 900, 500, 300, 100, 4, 3, 2, sampled.HasSwitches),
	} {
		assert.Equal(t, "1000 on 7: "+want, got)
	}
	assert.Empty(t, h.play(sampled.Quota+1, "", 7, 0), "a later version's kind")
}

func TestAStackLeadsToItsRoot(t *testing.T) {
	h := newHarness(t)
	h.defineCalls()
	var got []string
	for _, f := range h.stack(3) {
		p := f.Place.Payload()
		got = append(got, fmt.Sprint(p.Name, " ", p.File, ":", p.Line, " ", p.Module, " ", f.Inlined))
	}
	assert.Equal(t, []string{"step app.c:30 app true", "solve app.c:20 app false", "main app.c:10 app false"}, got)
}

func TestAFunctionWithNoNameIsCalledAfterItsOffset(t *testing.T) {
	h := newHarness(t)
	h.defineCalls()
	h.define(sampled.Place, "", 4, 0, 0, 5, 0, 0x1a0)
	h.define(sampled.Frame, "", 4, 1, 4, 0)
	assert.Equal(t, "app+0x1a0", h.stack(4)[0].Place.Name())
}

func TestDamagedDefinitionsGivePartialStacks(t *testing.T) {
	h := newHarness(t)
	h.defineCalls()
	h.define(sampled.Frame, "", 4, 99, 2, 0) // no such caller
	h.define(sampled.Frame, "", 5, 4, 3, 0)
	h.define(sampled.Frame, "", 6, 6, 3, 0)  // its own caller
	h.define(sampled.Frame, "", 7, 1, 99, 0) // no such place
	for frame, want := range map[uint64]string{
		0:  adapter.Unknown + " period_ns=1 partial=true",
		99: adapter.Unknown + " period_ns=1 partial=true",
		4:  "solve period_ns=1 partial=true",
		5:  "step period_ns=1 partial=true",
		6:  "step period_ns=1 partial=true",
		7:  adapter.Unknown + " period_ns=1",
	} {
		assert.Equal(t, "1000 on 7: sample signal "+want, h.play(sampled.Sample, "", 7, 0, frame, 1, 0), frame)
	}
	assert.Len(t, h.stack(6), 1)
}

func TestTheFramesOfTheLastGenerationDoNotStandInForLostOnes(t *testing.T) {
	h := newHarness(t)
	h.defineCalls()
	h.define(sampled.Frame, "", 1, 0, 2, 0)
	assert.Equal(t, "solve", h.stack(1)[0].Place.Name())
	assert.Equal(t, adapter.Unknown, h.stack(3)[0].Place.Name())
}

func TestAStackHasALimitedDepth(t *testing.T) {
	h := newHarness(t)
	h.defineCalls()
	for id := uint64(4); id <= sampled.MaxDepth+1; id++ {
		h.define(sampled.Frame, "", id, id-1, 2, 0)
	}
	assert.Len(t, h.stack(sampled.MaxDepth), sampled.MaxDepth)
	assert.NotContains(t, h.play(sampled.Sample, "", 7, 0, sampled.MaxDepth, 1, 0), "partial")
	assert.Contains(t, h.play(sampled.Sample, "", 7, 0, sampled.MaxDepth+1, 1, 0), "partial")
}

func TestImpossibleTotalsAreCutDown(t *testing.T) {
	h := newHarness(t)
	const huge = math.MaxUint64
	assert.Contains(t, h.play(sampled.Usage, "", 7, 0, huge, 600, huge, huge, huge),
		"duration_ns=1000 running_ns=600 queued_ns=400 system_ns=600 minor_faults=4294967296 ")
	assert.Contains(t, h.play(sampled.OffCPU, "", 7, 0, huge), "duration_ns=1000 ")
	assert.Contains(t, h.play(sampled.Sample, "", 7, 0, 0, huge), "period_ns=60000000000 ")
}

// FuzzDefinitions reads each six bytes as a kind and its arguments. Package recording fuzzes whole files.
func FuzzDefinitions(f *testing.F) {
	f.Add([]byte{2, 2, 3, 1, 0, 0, 2, 3, 2, 1, 0, 0, 2, 2, 3, 1, 0, 0}) // two frames that call each other
	f.Add([]byte{0, 1, 0, 0, 0, 0, 1, 1, 1, 9, 1, 255, 2, 1, 1, 1, 1, 0})
	f.Fuzz(func(t *testing.T, data []byte) {
		h := newHarness(t)
		h.defineCalls()
		for ; len(data) >= 6; data = data[6:] {
			var args []uint64
			for _, b := range data[1:6] {
				args = append(args, uint64(int8(b)))
			}
			text := string(data[:binary.LittleEndian.Uint16(data)%6])
			h.define(sampled.Text+record.Kind(data[0]%3), text, args[:len(args)-int(data[0]/64)]...)

			f := h.decoder.stacks.get(args[0]).Frame
			for depth := 1; f != nil; depth++ {
				require.LessOrEqual(t, depth, sampled.MaxDepth)
				require.NotEmpty(t, f.Place.Name())
				f = f.Caller
			}
			require.Contains(t, h.play(sampled.Sample, "", 7, 0, args[0], 1, 0), "sample signal")
		}
	})
}
