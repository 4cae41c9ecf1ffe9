// Package perfetto writes Perfetto's protobuf, as a sequence of track events for each file.
// Its makers publish no Go types, so the few messages are put together here.
package perfetto

import (
	"io"
	"math"
	"time"

	wire "google.golang.org/protobuf/encoding/protowire"

	"github.com/weft/weft/export/internal/spans"
	"github.com/weft/weft/export/internal/spool"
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
	eventLevel                                                         = 44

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

// notesTrack is the key of no process or lane.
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

// unfinished is nested for a message that lacks its last so many bytes.
func (m message) unfinished(field wire.Number, inner message, lacks int) message {
	return append(wire.AppendVarint(wire.AppendTag(m, field, wire.BytesType), uint64(len(inner)+lacks)), inner...)
}

// Writer is a timeline.Writer. It leaves errors to its output, which keeps the first.
type Writer struct {
	io.Writer
	spool      *spool.Spool             // the output, if this writes a part
	sequence   uint64                   // within which the IDs of names count
	points     map[*spans.Point]message // the fields that name one
	texts      map[interned]uint64
	lastID     uint64
	noted      bool
	callstacks callstacks

	framed, packet, event, argument, interned message // room to put them together in
	arguments                                 metadata.Set
}

type interned struct {
	table wire.Number
	text  string
}

// NewWriter starts a trace.
func NewWriter(out io.Writer) *Writer { return startSequence(out, 1) }

// NewPart returns the writer of a part, which has a sequence of its own.
func (*Writer) NewPart(number int, out *spool.Spool) timeline.Writer {
	w := startSequence(out, 1+uint64(number))
	w.spool = out
	return w
}

func startSequence(out io.Writer, sequence uint64) *Writer {
	w := &Writer{Writer: out, sequence: sequence, points: make(map[*spans.Point]message), texts: make(map[interned]uint64)}
	w.callstacks = newCallstacks()
	w.write(message{}.number(packetFlags, stateCleared)) // without which readers silently drop every event
	return w
}

func (w *Writer) write(packet message) { w.writeIn(w.sequence, packet) }

func (w *Writer) writeIn(sequence uint64, packet message) {
	w.packet = packet.number(packetSequence, sequence)
	w.framed = w.framed[:0].nested(tracePacket, w.packet)
	_, _ = w.Write(w.framed)
}

func (w *Writer) writeEvent(at time.Duration, event message) {
	w.event = event
	packet := w.packet[:0].number(packetTime, uint64(max(at, 0))).number(packetFlags, needsState).nested(packetEvent, event)
	w.write(w.withInterned(packet))
}

// withInterned adds the entries that have been defined since the last event.
func (w *Writer) withInterned(packet message) message {
	if len(w.interned) > 0 {
		packet = packet.nested(packetInterned, w.interned)
		w.interned = w.interned[:0]
	}
	return packet
}

// writeWithFlows is writeEvent for an event that also has a field for each of some messages. Their
// IDs may have to wait in the spool, so they come last in the packet.
func (w *Writer) writeWithFlows(at time.Duration, event message, field wire.Number, flows []spool.Flow) {
	if len(flows) == 0 {
		w.writeEvent(at, event)
		return
	}
	w.event = event
	flowsSize := len(flows) * (wire.SizeTag(field) + wire.SizeFixed64())
	packet := w.packet[:0].number(packetTime, uint64(max(at, 0))).number(packetFlags, needsState).number(packetSequence, w.sequence)
	w.packet = w.withInterned(packet).unfinished(packetEvent, event, flowsSize)
	w.framed = w.framed[:0].unfinished(tracePacket, w.packet, flowsSize)
	for _, flow := range flows {
		w.framed = wire.AppendTag(w.framed, field, wire.Fixed64Type)
		_, _ = w.Write(w.framed)
		w.Flow(flow)
		w.framed = w.framed[:0]
	}
}

// Flow writes the ID of a message.
func (w *Writer) Flow(f spool.Flow) {
	if w.spool != nil {
		w.spool.Flow(f)
		return
	}
	w.framed = wire.AppendFixed64(w.framed[:0], f.ID)
	_, _ = w.Write(w.framed)
}

func (w *Writer) writeTrack(track message) { w.write(w.packet[:0].nested(packetTrack, track)) }

// define adds an entry to a table, with the next event.
func (w *Writer) define(table wire.Number, entry message) uint64 {
	w.lastID++
	w.interned = w.interned.nested(table, entry.number(entryID, w.lastID))
	return w.lastID
}

func (w *Writer) intern(table wire.Number, text string) uint64 {
	key := interned{table, text}
	id := w.texts[key]
	if id == 0 {
		id = w.define(table, message{}.text(entryText, safetext.Valid(text)))
		w.texts[key] = id
	}
	return id
}

// Process writes a track for the process.
func (w *Writer) Process(p *timeline.Process) {
	process := message{}.number(processPID, uint64(p.PID)).text(processName, p.Name)
	w.writeTrack(message{}.number(trackUUID, p.Key).nested(trackProcess, process))
}

// Lane writes its track.
func (w *Writer) Lane(l *timeline.Lane) {
	if l.IsThread {
		w.Thread(spool.Thread{PID: l.Process.PID, ID: l.ID, Key: l.Key, Name: l.Name})
		return
	}
	track := message{}.number(trackUUID, l.Key)
	if l.IsMetric {
		track = track.nested(trackCounter, nil)
	} else if l.IsCounter {
		track = track.nested(trackCounter, message{}.number(counterUnit, unitBytes))
	}
	parent := l.Process.Key
	if l.IsScheduling {
		parent = l.Beside.Key
	}
	w.writeTrack(track.number(trackParent, parent).text(trackName, l.Name))
}

// Thread writes the track of a thread.
func (w *Writer) Thread(t spool.Thread) {
	if w.spool != nil {
		w.spool.Thread(t)
		return
	}
	thread := message{}.number(threadPID, uint64(t.PID)).number(threadTID, uint64(t.ID)).text(threadName, t.Name)
	w.writeTrack(message{}.number(trackUUID, t.Key).nested(trackThread, thread))
}

func (w *Writer) start(typ, track uint64) message {
	return w.event[:0].number(eventType, typ).number(eventTrack, track)
}

// Begin writes all that is known of a span.
func (w *Writer) Begin(s *timeline.Slice) { w.writeSlice(typeBegin, s) }

// Instant writes an instant.
func (w *Writer) Instant(s *timeline.Slice) { w.writeSlice(typeInstant, s) }

// End writes the end of the innermost span on a lane. Its messages arrive there, since a flow
// cannot go back in time, and a receive may have begun before its send.
func (w *Writer) End(s *timeline.Slice) {
	w.writeWithFlows(s.End, w.start(typeEnd, s.Lane.Key), eventLastOfFlow, s.Received)
}

// Counter writes a sample.
func (w *Writer) Counter(l *timeline.Lane, at time.Duration, bytes int64) {
	w.writeEvent(at, w.start(typeCounter, l.Key).number(eventCounter, uint64(bytes)))
}

// Level writes a value of a metric.
func (w *Writer) Level(l *timeline.Lane, at time.Duration, level float64) {
	w.writeEvent(at, w.start(typeCounter, l.Key).fixed(eventLevel, math.Float64bits(level)))
}

// Note writes an instant on a track of weft's own.
func (w *Writer) Note(at time.Duration, text string) {
	if !w.noted {
		w.noted = true
		w.writeTrack(message{}.number(trackUUID, notesTrack).text(trackName, "weft's notes"))
	}
	w.writeEvent(at, w.start(typeInstant, notesTrack).number(eventCategoryID, w.intern(internedCategory, "weft/note")).text(eventName, safetext.Valid(text)))
}

// fieldsOf returns those that name a point.
func (w *Writer) fieldsOf(p *spans.Point) message {
	if known := w.points[p]; known != nil {
		return known
	}
	fields := message{}.number(eventCategoryID, w.intern(internedCategory, p.Category())).number(eventNameID, w.intern(internedName, p.Title()))
	if p.File != "" {
		source := message{}.text(entryText, p.File).text(sourceFunction, p.Name).number(sourceLine, uint64(p.Line))
		fields = fields.number(eventSourceID, w.define(internedSource, source))
	}
	w.points[p] = fields
	return fields
}

func (w *Writer) writeSlice(typ uint64, s *timeline.Slice) {
	event := append(w.start(typ, s.Lane.Key), w.fieldsOf(s.Point)...)
	w.arguments = s.AppendArguments(w.arguments[:0])
	for _, attr := range w.arguments {
		w.argument = appendValue(w.argument[:0].number(argumentNameID, w.intern(internedArgumentName, attr.Key.Name())), attr.Value)
		event = event.nested(eventArgument, w.argument)
	}
	for _, id := range s.Out { // not packed, which readers silently ignore
		event = event.fixed(eventFlow, id)
	}
	for _, id := range s.In {
		event = event.fixed(eventLastOfFlow, id)
	}
	w.writeWithFlows(s.Begin, event, eventFlow, s.Sent)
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
