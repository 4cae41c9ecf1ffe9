package self

import (
	"bytes"
	"cmp"
	"io"
	"slices"
	"time"

	"github.com/weft/weft/internal/capture/goprobe"
	"github.com/weft/weft/internal/capture/recorder"
	"github.com/weft/weft/internal/format/record"
	"github.com/weft/weft/internal/format/tracefile"
	"github.com/weft/weft/stream"
)

// openSpans reads the generations that a flight recorder evicts, and keeps the begins that have had no
// end. Without them a request that hangs would be in no snapshot. The zero value has none.
type openSpans struct {
	processNumber uint32
	process       record.Record // its definition
	points        map[uint32]*point

	latest  map[spanKey]*openSpan
	free    *openSpan // a list, through older
	begun   uint64
	size    int
	wasFull bool

	// A loss is marked as early as it can have been, so it may also have taken the ends of
	// spans that begin after the mark. Those are forgotten when the track goes on, and
	// since it may not for long, when the generation ends.
	inGap   map[uint32]bool // by track
	hasLoss bool            // in this generation
}

const (
	// maxOpenSize bounds the memory of open spans, since a program may never end some.
	maxOpenSize  = 4 << 20
	openSpanSize = 128 // without its attributes
	// maxReused is the most room for attributes that is kept for another span.
	maxReused = 256

	// openTrack is one that no P has.
	openTrack = 1 << 31

	fullNote = "too many spans were open at once for the flight recorder to follow, so some that began before this trace may be missing"
)

// point is the definition of one, and what it does to a span.
type point struct {
	id             uint32
	definition     []byte
	stream         string
	endType        stream.Type
	isBegin, isEnd bool
}

// spanKey pairs as the decoder does: by ID or, without one, by nesting on the goroutine.
type spanKey struct {
	endType       stream.Type
	id, goroutine uint64
}

type openSpan struct {
	point                 *point
	goroutine, id, parent uint64
	attrs                 []byte
	began                 time.Duration
	order                 uint64
	older                 *openSpan // with the same key
}

// follow takes the next generation.
func (o *openSpans) follow(g recorder.Sealed) {
	if o.latest == nil {
		o.latest, o.points = make(map[spanKey]*openSpan), make(map[uint32]*point)
		o.inGap = make(map[uint32]bool)
	}
	o.hasLoss = false
	start := tracefile.Resumption{Generation: g.Number}.Append(tracefile.AppendHeader(nil, time.Unix(0, 0)))
	reader, err := tracefile.NewReader(io.MultiReader(bytes.NewReader(start), bytes.NewReader(g.Data)))
	if err == nil {
		defer reader.Release()
		err = reader.Read(o)
	}
	if err != nil || o.hasLoss { // any end may be missing
		o.forgetAll()
	}
}

// Define is part of [tracefile.Visitor].
func (o *openSpans) Define(process uint32, r *record.Record) {
	switch id := uint32(r.Arg(0)); {
	case r.Kind() == record.Process:
		o.processNumber = process
		o.process = record.Record{Header: r.Header, Args: slices.Clone(r.Args), Blob: bytes.Clone(r.Blob)}
	case r.Kind() == record.String && o.points[id] == nil:
		described := goprobe.DecodePoint(string(r.Blob))
		t := stream.Type(described.Type.Value) // which means the same, since this process recorded it
		o.points[id] = &point{
			id: id, definition: bytes.Clone(r.Blob), stream: described.Stream,
			endType: t.End(), isBegin: t.IsBegin(), isEnd: t.IsEnd(),
		}
	}
}

// Records is part of [tracefile.Visitor].
func (o *openSpans) Records(_, track uint32, run []record.Record) {
	hasEvents := run[0].Kind().Source() != record.Transport
	if hasEvents && o.inGap[track] {
		delete(o.inGap, track)
		o.forgetAll()
	}
	for i := range run {
		r := &run[i]
		switch p := o.points[r.Site()]; {
		case r.Kind() == record.Lost: // which is the last of its run
			o.inGap[track] = true
			o.hasLoss = true
		case p == nil:
		case r.Kind() == goprobe.SwitchOff:
			o.forget(p.switchesOff)
		case r.Kind() == goprobe.Notification && p.isBegin:
			o.begin(p, r)
		case r.Kind() == goprobe.Notification && p.isEnd:
			o.end(keyOf(p, r))
		}
	}
}

func (p *point) switchesOff(other *point) bool {
	ofStream := p.stream == "" || p.stream == other.stream
	return ofStream && (p.endType == 0 || p.endType == other.endType)
}

func keyOf(p *point, r *record.Record) spanKey {
	goroutine, id := r.Arg(0), r.Arg(1)
	if id == 0 {
		return spanKey{endType: p.endType, goroutine: goroutine}
	}
	return spanKey{endType: p.endType, id: id}
}

func (o *openSpans) begin(p *point, r *record.Record) {
	key := keyOf(p, r)
	if o.size+openSpanSize+len(r.Blob) > maxOpenSize {
		o.wasFull = true
		return
	}
	s := o.free
	if s == nil {
		s = new(openSpan)
	}
	o.free = s.older
	o.begun++
	*s = openSpan{
		point: p, goroutine: r.Arg(0), id: r.Arg(1), parent: r.Arg(2), attrs: append(s.attrs[:0], r.Blob...),
		began: time.Duration(r.Time), order: o.begun, older: o.latest[key],
	}
	o.latest[key] = s
	o.size += openSpanSize + len(s.attrs)
}

func (o *openSpans) end(key spanKey) {
	s := o.latest[key]
	if s == nil {
		return
	}
	if s.older == nil {
		delete(o.latest, key)
	} else {
		o.latest[key] = s.older
	}
	o.size -= openSpanSize + len(s.attrs)
	if cap(s.attrs) > maxReused {
		s.attrs = nil
	}
	s.older = o.free
	o.free = s
}

// forget drops spans whose ends may never be seen. They must not be shown as open.
func (o *openSpans) forget(isChosen func(*point) bool) {
	for key := range o.latest {
		for s := o.latest[key]; s != nil && isChosen(s.point); s = o.latest[key] {
			o.end(key)
		}
	}
}

func (o *openSpans) forgetAll() { o.forget(func(*point) bool { return true }) }

// inOrder returns the spans, the oldest first.
func (o *openSpans) inOrder() (all []*openSpan) {
	for _, latest := range o.latest {
		for s := latest; s != nil; s = s.older {
			all = append(all, s)
		}
	}
	slices.SortFunc(all, func(a, b *openSpan) int { return cmp.Compare(a.order, b.order) })
	return all
}

// appendGeneration appends one of no length, which says what is open at that time.
func (o *openSpans) appendGeneration(out []byte, number uint32, at time.Duration) []byte {
	definitions, records := []record.Record{o.process}, []record.Record(nil)
	defined := make(map[*point]bool)
	for _, s := range o.inOrder() {
		if !defined[s.point] {
			defined[s.point] = true
			definitions = append(definitions, definition(record.String, s.point.id, s.point.definition))
		}
		args := []uint64{s.goroutine, s.id, s.parent, uint64(at - s.began)}
		header := record.NewHeader(goprobe.StillOpen, len(args), s.point.id) | record.HasBlob
		records = append(records, record.Record{Header: header, Time: int64(at), Args: args, Blob: s.attrs})
	}
	var blocks []tracefile.Block
	if o.processNumber != 0 {
		blocks = appendBlocks(blocks, tracefile.Block{Type: tracefile.Definitions, Process: o.processNumber}, definitions)
	}
	blocks = appendBlocks(blocks, tracefile.Block{Type: tracefile.Definitions}, o.notes())
	blocks = appendBlocks(blocks, tracefile.Block{Type: tracefile.Records, Process: o.processNumber, Track: openTrack}, records)
	blocks = append(blocks, tracefile.Block{Type: tracefile.Seal, Sequence: uint32(len(blocks)), First: int64(at), Last: int64(at)})
	for _, b := range blocks {
		b.Generation = number
		out = b.Append(out)
	}
	return out
}

func (o *openSpans) notes() (notes []record.Record) {
	if o.wasFull {
		notes = append(notes, definition(record.Note, 0, []byte(fullNote)))
	}
	if len(o.latest) > 0 {
		for addition := range goprobe.StillOpen.Additions().All() {
			notes = append(notes, definition(record.Note, addition.Revision, []byte(addition.Note())))
		}
	}
	return notes
}

func definition(kind record.Kind, id uint32, text []byte) record.Record {
	return record.Record{Header: record.NewHeader(kind, 1, 0) | record.HasBlob, Args: []uint64{uint64(id)}, Blob: text}
}

// appendBlocks encodes records in as many blocks like next as they need.
func appendBlocks(blocks []tracefile.Block, next tracefile.Block, records []record.Record) []tracefile.Block {
	var encoder tracefile.Encoder
	for i := range records {
		encoder.Add(&records[i])
		if encoder.Full() || i == len(records)-1 {
			blocks = append(blocks, encoder.Finish(next))
			next.Sequence++
		}
	}
	return blocks
}
