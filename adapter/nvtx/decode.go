package nvtx

import (
	"cmp"
	"math"

	"github.com/weft/weft/internal/format/record"
	"github.com/weft/weft/internal/source/adapter"
	"github.com/weft/weft/metadata"
	"github.com/weft/weft/stream"
)

// unnamed stands for a message that is absent or empty.
const unnamed = "(unnamed)"

// process is the state that the threads of a process share. Its size follows the distinct
// messages, and the ranges that are open.
type process struct {
	*adapter.Process
	stream  *stream.Stream
	points  [classes]adapter.ByID[*stream.Point] // by the IDs of their messages
	ranges  adapter.Spans
	threads threadNames
	attrs   []metadata.Attr // room to put them together in
}

// thread decodes one track.
type thread struct {
	*process
	track   *adapter.Track
	pushed  adapter.Stack
	started adapter.Stack // these may outlive the thread
	hadGap  bool
}

func newDecoder(shared *adapter.Process) func(*adapter.Track) adapter.Decoder {
	p := &process{Process: shared, stream: shared.Stream(Stream, "1"), threads: newThreadNames()}
	shared.AtEnd = append(shared.AtEnd, p.truncateAll)
	return func(track *adapter.Track) adapter.Decoder {
		p.threads.add(track)
		return &thread{process: p, track: track, pushed: adapter.Stack{Track: track}, started: adapter.Stack{Track: track}}
	}
}

func (t *thread) Record(r *record.Record) {
	switch r.Kind() {
	case mark:
		t.track.Notify(t.point(markInstant, r), 0, 0, adapter.Signalled, t.attrsOf(r)...)
	case push:
		t.push(r)
	case pop:
		t.finish(t.pushKey(r.Arg(argDomain), r.Arg(argEnded)), pushedRange, r)
	case start:
		t.ranges.Begin(&t.started, startKey(r.Arg(argRange)), t.point(startedRange, r), t.NewID(), 0, t.attrsOf(r)...)
	case end:
		t.finish(startKey(r.Arg(argEnded)), startedRange, r)
	case strayPop:
		t.Note("some calls of NVTX's pop had no range to end, since their thread had pushed none in that domain")
	case threadName:
		t.threads.name(t.track, r.Arg(0), t.point(nameInstant, r))
	default: // one that a later release added
	}
}

// pushKey has the level, so that after a gap no pop can end a range that is not its own.
func (t *thread) pushKey(domain, level uint64) adapter.SpanKey {
	return adapter.SpanKey{Class: domain<<8 | uint64(pushedRange), ID: t.track.Track.ID, Instance: level}
}

// startKey needs no domain, since the probe counts out IDs for the whole process.
func startKey(id uint64) adapter.SpanKey {
	return adapter.SpanKey{Class: uint64(startedRange), ID: id}
}

func (t *thread) push(r *record.Record) {
	key := t.pushKey(r.Arg(argDomain), r.Arg(argRange))
	if t.hadGap {
		t.ranges.DiscardLateEnd(key) // the level is free again, so any pop that was still due has been lost
	}
	t.ranges.Begin(&t.pushed, key, t.point(pushedRange, r), t.NewID(), 0, t.attrsOf(r)...)
}

// finish takes a pop or an end.
func (t *thread) finish(key adapter.SpanKey, of class, r *record.Record) {
	if s := t.ranges.Find(key); s != nil {
		t.ranges.End(s, adapter.Signalled)
	} else if !t.ranges.DiscardLateEnd(key) {
		t.track.NotifyUnmatched(t.pointNamed(of, adapter.Unknown), t.NewID(), 0, t.appendDomain(nil, r)...)
	}
}

// Gap closes the ranges that began on the thread, since they may have ended in it.
func (t *thread) Gap() {
	t.hadGap = true
	t.ranges.Truncate(&t.pushed)
	t.ranges.Truncate(&t.started)
}

// End leaves open the started ranges, which another thread may yet end.
func (t *thread) End() {
	for s := range t.pushed.All() {
		t.ranges.End(s, adapter.Truncated)
	}
	t.threads.remove(t.track)
}

func (p *process) truncateAll() {
	for _, s := range p.ranges.All() {
		p.ranges.End(s, adapter.Truncated)
	}
}

// point returns that of a record's message.
func (p *process) point(of class, r *record.Record) *stream.Point {
	id := r.Site()
	if point := p.points[of].Get(id); point != nil {
		return point
	}
	message, defined := p.Strings.Lookup(id)
	if !defined { // a later generation may yet define it
		return p.pointNamed(of, adapter.Unknown)
	}
	point := p.pointNamed(of, cmp.Or(message, unnamed))
	p.points[of].Set(id, point)
	p.Strings.Share(id, point.Origin().Payload)
	return point
}

func (p *process) pointNamed(of class, name string) *stream.Point {
	origin := origins[of]
	origin.Payload = p.Named(name)
	return p.stream.Point(origin)
}

// attrsOf returns those of a mark, a push or a start, to be used before the next call.
func (p *process) attrsOf(r *record.Record) []metadata.Attr {
	attrs := p.appendDomain(p.attrs[:0], r)
	if name := p.Strings.Get(uint32(r.Arg(argCategoryName))); name != "" {
		attrs = append(attrs, KeyCategory.String(name))
	} else if number := r.Arg(argCategory); number != 0 {
		attrs = append(attrs, KeyCategory.Uint(number))
	}
	if value, ok := payloadOf(r); ok {
		attrs = append(attrs, metadata.Attr{Key: KeyPayload, Value: value})
	}
	p.attrs = attrs
	return attrs
}

func (p *process) appendDomain(attrs []metadata.Attr, r *record.Record) []metadata.Attr {
	id := uint32(r.Arg(argDomain))
	if id == 0 {
		return attrs
	}
	name, defined := p.Strings.Lookup(id)
	if !defined {
		name = adapter.Unknown
	}
	return append(attrs, KeyDomain.String(name))
}

func payloadOf(r *record.Record) (value metadata.Value, ok bool) {
	switch bits := r.Arg(argPayload); r.Arg(argPayloadType) {
	case payloadUint64:
		return metadata.UintValue(bits), true
	case payloadInt64:
		return metadata.IntValue(int64(bits)), true
	case payloadDouble:
		return metadata.FloatValue(math.Float64frombits(bits)), true
	case payloadUint32:
		return metadata.UintValue(uint64(uint32(bits))), true
	case payloadInt32:
		return metadata.IntValue(int64(int32(bits))), true
	case payloadFloat:
		return metadata.FloatValue(float64(math.Float32frombits(uint32(bits)))), true
	default: // none, or a structure, which only an extension of NVTX can describe
		return value, false
	}
}
