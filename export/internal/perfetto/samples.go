package perfetto

import (
	"slices"

	"github.com/weft/weft/export/internal/spool"
	"github.com/weft/weft/export/internal/stacks"
	"github.com/weft/weft/export/internal/timeline"
)

// The numbers of fields, by message.
const (
	packetSample = 66

	sampleCPU, samplePID, sampleTID, sampleCallstack, sampleMode = 1, 2, 3, 4, 5

	internedFunction, internedFrame, internedCallstack, internedMappingPath, internedMapping = 5, 6, 7, 17, 19

	frameFunction, frameMapping, frameOffset = 2, 3, 4
	mappingPath                              = 7
	callstackFrame                           = 2
)

const userMode = 2

// callstacks has the IDs of what a sequence has defined for its samples.
type callstacks struct {
	table    stacks.Table
	byStack  map[*stacks.Frame]uint64
	frames   map[*stacks.Place]uint64
	mappings map[string]uint64
}

func newCallstacks() callstacks {
	return callstacks{
		table:   stacks.Table{WithoutLines: true}, // a frame has none
		byStack: make(map[*stacks.Frame]uint64), frames: make(map[*stacks.Place]uint64), mappings: make(map[string]uint64),
	}
}

// Sample writes one as Perfetto's own profiler does, so that its UI draws flame graphs.
func (w *Writer) Sample(s timeline.Sample) {
	stack := w.callstack(w.callstacks.table.Stream(s.Stack))
	if len(w.interned) > 0 {
		w.write(w.withInterned(w.packet[:0].number(packetFlags, needsState)))
	}
	w.PlacedSample(spool.Sample{PID: s.Lane.Process.PID, ID: s.Lane.ID, Part: w.sequence, Stack: stack, At: s.At})
}

// PlacedSample writes one whose stack is defined.
func (w *Writer) PlacedSample(s spool.Sample) {
	if w.spool != nil {
		w.spool.Sample(s)
		return
	}
	const unknownCPU = 0 // readers need one
	w.event = w.event[:0].number(sampleCPU, unknownCPU).number(samplePID, uint64(s.PID)).number(sampleTID, uint64(s.ID))
	w.event = w.event.number(sampleCallstack, s.Stack).number(sampleMode, userMode)
	w.writeIn(s.Part, w.packet[:0].number(packetTime, uint64(max(s.At, 0))).number(packetFlags, needsState).nested(packetSample, w.event))
}

// Trailer is never called, since a sequence defines its frames in place.
func (*Writer) Trailer([]byte) {}

func (w *Writer) callstack(innermost *stacks.Frame) uint64 {
	known := w.callstacks.byStack
	if id := known[innermost]; id != 0 {
		return id
	}
	if len(known) >= stacks.Most {
		clear(known)
	}
	var frames []uint64
	for f := innermost; f != nil; f = f.Caller {
		frames = append(frames, w.frame(f.Place))
	}
	var entry message
	for _, id := range slices.Backward(frames) {
		entry = entry.number(callstackFrame, id)
	}
	known[innermost] = w.define(internedCallstack, entry)
	return known[innermost]
}

func (w *Writer) frame(p *stacks.Place) uint64 {
	known := w.callstacks.frames
	if known[p] == 0 {
		entry := message{}.number(frameFunction, w.intern(internedFunction, p.Name)).number(frameMapping, w.mapping(p.Module))
		known[p] = w.define(internedFrame, entry.number(frameOffset, p.Offset))
	}
	return known[p]
}

func (w *Writer) mapping(module string) uint64 {
	known := w.callstacks.mappings
	if known[module] == 0 {
		known[module] = w.define(internedMapping, message{}.number(mappingPath, w.intern(internedMappingPath, module)))
	}
	return known[module]
}
