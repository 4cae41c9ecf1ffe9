package sampler

import (
	"slices"
	"sync/atomic"

	"github.com/weft/weft/internal/format/record"
	"github.com/weft/weft/internal/format/sampled"
	"github.com/weft/weft/internal/format/tracefile"
)

// Track is where one process of the file has its records of package sampled. Only an [Encoder] looks inside.
type Track struct {
	process  uint32
	sequence uint32
	defined  *defined // in this generation; nil for nothing
}

// NewTrack takes the number that the process has in the file.
func NewTrack(process uint32) *Track { return &Track{process: process} }

// defined has the IDs of a process's definitions.
type defined struct {
	texts  map[string]uint32
	places map[place]uint32
	frames map[frame]uint32
	calls  map[call]uint32 // a shortcut to the innermost frame of a location
}

type frame struct {
	caller, place uint32
	isInlined     bool
}

type call struct {
	caller uint32
	at     *location
}

// Encoder turns chunks into blocks. The zero value is ready to use.
type Encoder struct {
	// Room, unless it is 0, is about the most bytes of definitions in a generation. Samples that need more count as missed.
	Room int

	// Damaged lists the files whose unwind tables have been found so.
	Damaged []string

	spent  atomic.Int64
	tracks []*Track // that have definitions

	track                *Track // in hand
	definitions, records tracefile.Encoder
	defining, recording  []tracefile.Block
	args                 []uint64
}

// Encode takes the next chunks of a generation. Their definitions must precede their records in the file.
func (e *Encoder) Encode(chunks []*Chunk) (definitions, records []tracefile.Block) {
	var parts []part
	for _, c := range chunks {
		parts = append(parts, c.parts...)
	}
	slices.SortStableFunc(parts, func(a, b part) int { return int(a.track.process) - int(b.track.process) })
	for _, p := range parts {
		if p.track != e.track {
			e.finishTrack()
			e.track = p.track
		}
		e.encode(&p.records)
	}
	e.finishTrack()
	definitions, e.defining = e.defining, nil
	records, e.recording = e.recording, nil
	return definitions, records
}

// Defined returns about how many bytes this generation's definitions have. Any goroutine may call it.
func (e *Encoder) Defined() int { return int(e.spent.Load()) }

// EndGeneration has all that follows defined anew.
func (e *Encoder) EndGeneration() {
	for _, t := range e.tracks {
		t.defined = nil
	}
	clear(e.tracks)
	e.tracks = e.tracks[:0]
	e.spent.Store(0)
}

func (e *Encoder) finishTrack() {
	e.finishDefinitions()
	e.finishRecords()
	e.records.Rewind()
	e.track = nil
}

func (e *Encoder) finishDefinitions() {
	if e.definitions.Len() > 0 {
		e.defining = append(e.defining, e.definitions.Finish(tracefile.Block{Type: tracefile.Definitions, Process: e.track.process}))
	}
}

func (e *Encoder) finishRecords() {
	if t := e.track; e.records.Len() > 0 {
		block := tracefile.Block{Type: tracefile.Records, Process: t.process, Track: sampled.Track, Sequence: t.sequence}
		e.recording = append(e.recording, e.records.Finish(block))
		t.sequence++
	}
}

func (e *Encoder) encode(r *records) {
	args := r.args
	for i := range r.entries {
		next := &r.entries[i]
		own := args[:next.args]
		args = args[next.args:]
		switch {
		case next.stack != nil:
			e.addSample(next, own[0])
		case next.kind != unlink:
			e.add(next, next.kind, own...)
		}
	}
}

func (e *Encoder) addSample(sample *entry, weight uint64) {
	s := sample.stack.Load()
	if s == nil || e.Room > 0 && e.Defined() > e.Room {
		if sample.kind == sampled.Sample {
			e.add(sample, sampled.Missed, 1)
		}
		return
	}
	if len(s.damaged) > len(e.Damaged) {
		e.Damaged = s.damaged
	}
	e.add(sample, sample.kind, uint64(e.frameOf(s)), weight, bit(s.lacksRoot))
}

func bit(b bool) uint64 {
	if b {
		return 1
	}
	return 0
}

func (e *Encoder) add(from *entry, kind record.Kind, own ...uint64) {
	e.args = append(e.args[:0], uint64(from.tid), uint64(from.track))
	e.args = append(e.args, own...)
	r := record.Record{Header: record.NewHeader(kind, len(e.args), 0), Time: from.time, Args: e.args}
	if from.blob != "" {
		r.Header |= record.HasBlob
		r.Blob = []byte(from.blob)
	}
	e.records.Add(&r)
	if e.records.Full() {
		e.finishRecords()
	}
}

func (e *Encoder) define(kind record.Kind, text string, args ...uint64) {
	e.args = append(e.args[:0], args...)
	r := record.Record{Header: record.NewHeader(kind, len(args), 0), Args: e.args}
	if text != "" {
		r.Header |= record.HasBlob
		r.Blob = []byte(text[:min(len(text), longestText)])
	}
	e.spent.Add(int64(1 + len(args) + len(r.Blob)))
	e.definitions.Add(&r)
	if e.definitions.Full() {
		e.finishDefinitions()
	}
}

// longestText is that of a path. The names of C++ templates can be far longer.
const longestText = 4 << 10

// frameOf returns the ID of a stack's innermost frame, or 0 if it has none.
func (e *Encoder) frameOf(s *stack) (id uint32) {
	t := e.track
	if t.defined == nil {
		t.defined = &defined{make(map[string]uint32), make(map[place]uint32), make(map[frame]uint32), make(map[call]uint32)}
		e.tracks = append(e.tracks, t)
	}
	for _, at := range slices.Backward(s.calls) {
		key := call{id, at}
		inner, isKnown := t.defined.calls[key]
		if !isKnown {
			inner = e.framesAt(id, at)
			t.defined.calls[key] = inner
		}
		id = inner
	}
	return id
}

func (e *Encoder) framesAt(caller uint32, at *location) uint32 {
	frames := e.track.defined.frames
	for i, p := range slices.Backward(at.places) {
		f := frame{caller: caller, place: e.placeID(p), isInlined: i < len(at.places)-1}
		id, isKnown := frames[f]
		if !isKnown {
			id = uint32(len(frames) + 1)
			frames[f] = id
			e.define(sampled.Frame, "", uint64(id), uint64(f.caller), uint64(f.place), bit(f.isInlined))
		}
		caller = id
	}
	return caller
}

func (e *Encoder) placeID(p place) uint32 {
	places := e.track.defined.places
	id, isKnown := places[p]
	if !isKnown {
		id = uint32(len(places) + 1)
		places[p] = id
		e.define(sampled.Place, "", uint64(id), e.textID(p.function), e.textID(p.file), e.textID(p.module), uint64(p.line), p.offset)
	}
	return id
}

func (e *Encoder) textID(text string) uint64 {
	texts := e.track.defined.texts
	id, isKnown := texts[text]
	if !isKnown && text != "" {
		id = uint32(len(texts) + 1)
		texts[text] = id
		e.define(sampled.Text, text, uint64(id))
	}
	return uint64(id)
}
