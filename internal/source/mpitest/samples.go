package mpitest

import (
	"strings"
	"time"

	"github.com/weft/weft/internal/format/record"
	"github.com/weft/weft/internal/format/sampled"
	"github.com/weft/weft/internal/format/tracefile"
)

const samplePeriod = time.Millisecond

// Run is [Rank.Work] with a sample in the middle of each millisecond. It takes functions from the outermost in.
func (r Rank) Run(d time.Duration, functions ...string) {
	const thread, track = 1, 1
	args := []uint64{thread, track, r.file.stack(functions), uint64(samplePeriod), 0}
	for at := samplePeriod / 2; at < d; at += samplePeriod {
		sample := &record.Record{Header: record.NewHeader(sampled.Sample, len(args), 0), Time: r.file.clock(r.now + at), Args: args}
		r.file.samples.pending = append(r.file.samples.pending, sample)
	}
	r.Work(d)
}

// sampleTrack is the part of a file that the recorder makes itself.
type sampleTrack struct {
	// frames has the ID of each stack, which is also that of its innermost place and name.
	frames  map[string]uint64
	pending []*record.Record
	blocks  uint32
}

// stack returns the ID of its innermost frame.
func (f *file) stack(functions []string) uint64 {
	key := strings.Join(functions, " ")
	if id, isKnown := f.samples.frames[key]; isKnown || len(functions) == 0 {
		return id
	}
	last := len(functions) - 1
	caller := f.stack(functions[:last])
	id := uint64(len(f.samples.frames) + 1)
	f.samples.frames[key] = id
	f.define(sampled.Text, functions[last], id)
	f.define(sampled.Place, "", id, id, 0, 0, 0, 0)
	f.define(sampled.Frame, "", id, caller, id, 0)
	return id
}

// takeUntil returns a block of the samples up to a time, if there are any.
func (t *sampleTrack) takeUntil(end int64) []tracefile.Block {
	var e tracefile.Encoder
	for len(t.pending) > 0 && t.pending[0].Time <= end {
		e.Add(t.pending[0])
		t.pending = t.pending[1:]
	}
	if e.Len() == 0 {
		return nil
	}
	t.blocks++
	return []tracefile.Block{e.Finish(tracefile.Block{Type: tracefile.Records, Process: 1, Track: sampled.Track, Sequence: t.blocks - 1})}
}
