// Package perfetto writes Perfetto's protobuf, as one sequence of track events.
// Its makers publish no Go types, so the few messages are put together here.
package perfetto

import (
	"bufio"
	"math"
	"time"

	wire "google.golang.org/protobuf/encoding/protowire"

	"github.com/weft/weft/export/internal/spans"
	"github.com/weft/weft/export/internal/timeline"
	"github.com/weft/weft/internal/trace/safetext"
	"github.com/weft/weft/metadata"
)

// The numbers of fields, by message.
const (
	tracePacket = 1

	packetTime, packetSequence, packetEvent, packetInterned, packetFlags, packetTrack = 8, 10, 11, 12, 13, 60

	trackUUID, trackName, trackProcess, trackThread, trackParent, trackCounter = 1, 2, 3, 4, 5, 8
	processPID, processName                                                    = 1, 6
	threadPID, threadTID, threadName                                           = 1, 2, 5
	counterUnit                                                                = 3

	eventCategoryID, eventArgument, eventType, eventNameID, eventTrack = 3, 4, 9, 10, 11
	eventName, eventCounter, eventSourceID, eventFlow, eventLastOfFlow = 23, 30, 34, 47, 48

	argumentNameID, argumentBool, argumentUint, argumentInt, argumentFloat, argumentText = 1, 2, 3, 4, 5, 6

	internedCategory, internedName, internedArgumentName, internedSource = 1, 2, 3, 4
	entryID, entryText, sourceFunction, sourceLine                       = 1, 2, 3, 4
)

// The values of enumerations.
const (
	typeBegin, typeEnd, typeInstant, typeCounter = 1, 2, 3, 4
	stateCleared, needsState                     = 1, 2
	unitBytes                                    = 3
)

// notesTrack is no PID, and no ID of a lane.
const notesTrack = 1 << 40

// message is one that is being put together.
type message []byte

func (m message) number(field wire.Number, n uint64) message {
	return wire.AppendVarint(wire.AppendTag(m, field, wire.VarintType), n)
}

func (m message) fixed(field wire.Number, bits uint64) message {
	return wire.AppendFixed64(wire.AppendTag(m, field, wire.Fixed64Type), bits)
}

func (m message) text(field wire.Number, text string) message {
	return wire.AppendString(wire.AppendTag(m, field, wire.BytesType), text)
}

func (m message) nested(field wire.Number, inner message) message {
	return wire.AppendBytes(wire.AppendTag(m, field, wire.BytesType), inner)
}

// Writer is a timeline.Writer. It leaves errors to its output, which keeps the first.
type Writer struct {
	out    *bufio.Writer
	points map[*spans.Point]message // the fields that name one
	texts  map[interned]uint64
	lastID uint64
	noted  bool

	packet, event, argument, interned message // room to put them together in
}

type interned struct {
	table wire.Number
	text  string
}

// NewWriter starts a trace.
func NewWriter(out *bufio.Writer) *Writer {
	w := &Writer{out: out, points: make(map[*spans.Point]message), texts: make(map[interned]uint64)}
	w.write(message{}.number(packetFlags, stateCleared)) // without which readers silently drop every event
	return w
}

func (w *Writer) write(packet message) {
	_, _ = w.out.Write(message(w.out.AvailableBuffer()).nested(tracePacket, packet.number(packetSequence, 1)))
}

func (w *Writer) writeEvent(at time.Duration, event message) {
	w.event, w.packet = event, w.packet[:0].number(packetTime, uint64(max(at, 0))).number(packetFlags, needsState).nested(packetEvent, event)
	if len(w.interned) > 0 {
		w.packet, w.interned = w.packet.nested(packetInterned, w.interned), w.interned[:0]
	}
	w.write(w.packet)
}

func (w *Writer) writeTrack(track message) { w.write(message{}.nested(packetTrack, track)) }

// define adds an entry to a table, with the next event.
func (w *Writer) define(table wire.Number, entry message) uint64 {
	w.lastID++
	w.interned = w.interned.nested(table, entry.number(entryID, w.lastID))
	return w.lastID
}

func (w *Writer) intern(table wire.Number, text string) uint64 {
	key := interned{table, text}
	if w.texts[key] == 0 {
		w.texts[key] = w.define(table, message{}.text(entryText, safetext.Valid(text)))
	}
	return w.texts[key]
}

// Process writes a track for the process.
func (w *Writer) Process(p *timeline.Process) {
	w.writeTrack(message{}.number(trackUUID, uint64(p.PID)).nested(trackProcess, message{}.number(processPID, uint64(p.PID)).text(processName, p.Name)))
}

// Lane writes its track.
func (w *Writer) Lane(l *timeline.Lane) {
	track, pid := message{}.number(trackUUID, uint64(l.ID)), uint64(l.Process.PID)
	switch {
	case l.IsThread:
		track = track.nested(trackThread, message{}.number(threadPID, pid).number(threadTID, uint64(l.ID)).text(threadName, l.Name))
	case l.IsCounter:
		track = track.nested(trackCounter, message{}.number(counterUnit, unitBytes))
		fallthrough
	default:
		track = track.number(trackParent, pid).text(trackName, l.Name)
	}
	w.writeTrack(track)
}

func (w *Writer) start(typ, track uint64) message {
	return w.event[:0].number(eventType, typ).number(eventTrack, track)
}

// Begin writes all that is known of a span.
func (w *Writer) Begin(s *timeline.Slice) { w.writeSlice(typeBegin, s) }

// Instant writes an instant.
func (w *Writer) Instant(s *timeline.Slice) { w.writeSlice(typeInstant, s) }

// End writes the end of the innermost span on a lane.
func (w *Writer) End(s *timeline.Slice) { w.writeEvent(s.End, w.start(typeEnd, uint64(s.Lane.ID))) }

// Counter writes a sample.
func (w *Writer) Counter(l *timeline.Lane, at time.Duration, bytes int64) {
	w.writeEvent(at, w.start(typeCounter, uint64(l.ID)).number(eventCounter, uint64(bytes)))
}

// Note writes an instant on a track of weft's own.
func (w *Writer) Note(at time.Duration, text string) {
	if !w.noted {
		w.noted = true
		w.writeTrack(message{}.number(trackUUID, notesTrack).text(trackName, "weft's notes"))
	}
	w.writeEvent(at, w.start(typeInstant, notesTrack).number(eventCategoryID, w.intern(internedCategory, "weft/note")).text(eventName, safetext.Valid(text)))
}

func (w *Writer) writeSlice(typ uint64, s *timeline.Slice) {
	if w.points[s.Point] == nil {
		fields := message{}.number(eventCategoryID, w.intern(internedCategory, s.Category())).number(eventNameID, w.intern(internedName, s.Title()))
		if s.File != "" {
			source := message{}.text(entryText, s.File).text(sourceFunction, s.Name).number(sourceLine, uint64(s.Line))
			fields = fields.number(eventSourceID, w.define(internedSource, source))
		}
		w.points[s.Point] = fields
	}
	event := append(w.start(typ, uint64(s.Lane.ID)), w.points[s.Point]...)
	for _, attr := range s.Arguments() {
		w.argument = appendValue(w.argument[:0].number(argumentNameID, w.intern(internedArgumentName, attr.Key.Name())), attr.Value)
		event = event.nested(eventArgument, w.argument)
	}
	for _, id := range s.Out { // not packed, which readers silently ignore
		event = event.fixed(eventFlow, id)
	}
	for _, id := range s.In {
		event = event.fixed(eventLastOfFlow, id)
	}
	w.writeEvent(s.Begin, event)
}

func appendValue(argument message, v metadata.Value) message {
	if n, ok := v.Int(); ok {
		return argument.number(argumentInt, uint64(n))
	}
	if n, ok := v.Uint(); ok && n <= math.MaxInt64 { // a larger one would be shown as negative
		return argument.number(argumentUint, n)
	}
	if f, ok := v.Float(); ok {
		return argument.fixed(argumentFloat, math.Float64bits(f))
	}
	if b, ok := v.Bool(); ok {
		return argument.number(argumentBool, wire.EncodeBool(b))
	}
	return argument.text(argumentText, safetext.Valid(v.String()))
}
