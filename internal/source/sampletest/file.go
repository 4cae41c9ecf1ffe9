package sampletest

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"maps"
	"slices"
	"time"

	"github.com/weft/weft/internal/format/record"
	"github.com/weft/weft/internal/format/sampled"
	"github.com/weft/weft/internal/format/tracefile"
)

// survey is a tracefile.Visitor that learns of the processes and their tracks.
type survey struct {
	Trace
	byNumber map[uint32]*Process
}

// read takes a file that holds a run from its start.
func read(file []byte) (*Trace, error) {
	reader, err := tracefile.NewReader(bytes.NewReader(file))
	if err != nil {
		return nil, err
	}
	s := &survey{byNumber: make(map[uint32]*Process)}
	err = reader.Read(s)
	s.End = time.Duration(reader.End())
	return &s.Trace, err
}

func (s *survey) Define(number uint32, r *record.Record) {
	if r.Kind() != record.Process || s.byNumber[number] != nil {
		return
	}
	p := &Process{number: number, identity: newDefinition(r.Kind(), string(r.Blob), slices.Clone(r.Args)...), tracks: make(map[uint64]time.Duration)}
	s.byNumber[number] = p
	s.Processes = append(s.Processes, p)
}

func (s *survey) Records(number, track uint32, run []record.Record) {
	p := s.byNumber[number]
	if p == nil {
		return
	}
	p.End = time.Duration(run[len(run)-1].Time)
	if _, isKnown := p.tracks[uint64(track)]; !isKnown && track != 0 {
		p.tracks[uint64(track)] = time.Duration(run[0].Time)
	}
}

func (p *Process) trackNumbers() []uint64 { return slices.Sorted(maps.Keys(p.tracks)) }

// nextBlock returns the first block of what follows a file's header, as docs/format.md has it, and its size.
func nextBlock(data []byte) (b tracefile.Block, size int) {
	const headerSize = 52
	order := binary.LittleEndian
	b = tracefile.Block{
		Type: tracefile.BlockType(order.Uint32(data[4:])), Generation: order.Uint32(data[8:]), Sequence: order.Uint32(data[20:]),
		First: int64(order.Uint64(data[24:])), Last: int64(order.Uint64(data[32:])),
	}
	return b, headerSize + int(order.Uint32(data[40:]))
}

// addTo puts the new blocks of each generation first, so a shell is defined before the program.
func (t *Trace) addTo(original []byte) []byte {
	var writers []*writer
	for _, p := range slices.Backward(t.Processes) {
		writers = append(writers, newWriter(p))
	}
	out := slices.Clone(original[:tracefile.HeaderSize])
	var generation []byte
	for rest := original[tracefile.HeaderSize:]; len(rest) > 0; {
		b, size := nextBlock(rest)
		stored := rest[:size]
		rest = rest[size:]
		if b.Type != tracefile.Seal && b.Type != tracefile.FinalSeal {
			generation = append(generation, stored...)
			continue
		}
		for _, w := range writers {
			for _, added := range w.blocksUntil(b.Last) {
				added.Generation, added.Process = b.Generation, w.number
				out = added.Append(out)
				b.Sequence++
			}
		}
		out = b.Append(append(out, generation...))
		generation = nil
	}
	return out
}

// writer makes the blocks of one process.
type writer struct {
	*Process
	sequence uint32

	// These are of one generation.
	definitions []*record.Record
	texts       map[string]uint64
	places      map[place]uint64
	frames      map[frame]uint64
}

type frame struct{ caller, place, isInlined uint64 }

func newWriter(p *Process) *writer {
	slices.SortStableFunc(p.events, func(a, b event) int { return cmp.Compare(a.Time, b.Time) })
	return &writer{Process: p}
}

func (w *writer) blocksUntil(end int64) []tracefile.Block {
	w.definitions = []*record.Record{w.identity}
	w.texts, w.places, w.frames = map[string]uint64{"": 0}, make(map[place]uint64), make(map[frame]uint64)
	var due []*record.Record
	for ; len(w.events) > 0 && w.events[0].Time <= end; w.events = w.events[1:] {
		e := &w.events[0]
		if e.stack != nil {
			e.Args[sampled.ArgOwn] = w.stack(e.stack)
		}
		due = append(due, &e.Record)
	}
	blocks := encode(tracefile.Block{Type: tracefile.Records, Track: sampled.Track, Sequence: w.sequence}, due)
	w.sequence += uint32(len(blocks))
	if w.endsAs != nil && int64(w.End) <= end {
		w.endsAs.Time = int64(w.End)
		blocks = append(blocks, encode(tracefile.Block{Type: tracefile.Records}, []*record.Record{w.endsAs})...)
		w.endsAs = nil
	}
	if len(blocks) == 0 {
		return nil
	}
	return append(encode(tracefile.Block{Type: tracefile.Definitions}, w.definitions), blocks...)
}

func encode(first tracefile.Block, records []*record.Record) (blocks []tracefile.Block) {
	var e tracefile.Encoder
	for i, r := range records {
		e.Add(r)
		if e.Full() || i == len(records)-1 {
			b := e.Finish(first)
			b.Body = slices.Clone(b.Body)
			blocks = append(blocks, b)
			first.Sequence++
		}
	}
	return blocks
}

func (w *writer) stack(frames []string) (id uint64) {
	for _, text := range frames {
		p, isInlined := parseFrame(text)
		f := frame{caller: id, place: w.place(p)}
		if isInlined {
			f.isInlined = 1
		}
		if w.frames[f] == 0 {
			w.frames[f] = uint64(len(w.frames) + 1)
			w.definitions = append(w.definitions, newRecord(sampled.Frame, 0, w.frames[f], f.caller, f.place, f.isInlined))
		}
		id = w.frames[f]
	}
	return id
}

func (w *writer) place(p place) uint64 {
	if w.places[p] == 0 {
		w.places[p] = uint64(len(w.places) + 1)
		defined := newRecord(sampled.Place, 0, w.places[p], w.text(p.function), w.text(p.file), w.text(p.module), p.line, 0)
		w.definitions = append(w.definitions, defined)
	}
	return w.places[p]
}

func (w *writer) text(text string) uint64 {
	if _, isKnown := w.texts[text]; !isKnown {
		w.texts[text] = uint64(len(w.texts))
		w.definitions = append(w.definitions, newDefinition(sampled.Text, text, w.texts[text]))
	}
	return w.texts[text]
}
