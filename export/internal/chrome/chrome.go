// Package chrome writes the JSON of Chrome's trace viewer, in which every lane is a thread.
package chrome

import (
	"fmt"
	"io"
	"math"
	"strconv"
	"time"

	"github.com/weft/weft/export/internal/encode"
	"github.com/weft/weft/export/internal/spans"
	"github.com/weft/weft/export/internal/spool"
	"github.com/weft/weft/export/internal/stacks"
	"github.com/weft/weft/export/internal/timeline"
	"github.com/weft/weft/metadata"
)

// maxExact is the largest integer that JavaScript reads as it was written.
const maxExact = 1 << 53

var keyFile, keyLine = metadata.NewKey("file"), metadata.NewKey("line")

// Writer is a timeline.Writer. It leaves errors to its output, which keeps the first.
type Writer struct {
	io.Writer
	spool     *spool.Spool // the output, if this writes a part
	separator string
	points    map[*spans.Point]*names

	part            uint64
	stacks          stacks.Table
	frames, samples list // unless this writes a part

	event     fields // room to put one together in
	arguments metadata.Set
}

// names are those of a point, as JSON.
type names struct{ title, category []byte }

// NewWriter starts a trace. Its samples wait in spools.
func NewWriter(out io.Writer, spools *spool.Set) *Writer {
	_, _ = io.WriteString(out, `{"displayTimeUnit":"ns","traceEvents":[`)
	w := newWriter(out, "\n")
	w.frames.items, w.samples.items = spools.New(), spools.New()
	return w
}

func newWriter(out io.Writer, separator string) *Writer {
	w := &Writer{Writer: out, separator: separator, points: make(map[*spans.Point]*names)}
	w.stacks = stacks.Table{OnNew: w.defineFrame, WithoutLines: true}
	return w
}

// NewPart returns the writer of a part. The name of a process comes before its first event.
func (*Writer) NewPart(number int, out *spool.Spool) timeline.Writer {
	w := newWriter(out, ",\n")
	w.spool, w.part = out, uint64(number)
	return w
}

// Finish ends the trace. It fails if the samples could not be kept.
func (w *Writer) Finish() error {
	_, _ = io.WriteString(w.Writer, "\n]")
	if err := w.writeSamples(); err != nil {
		return fmt.Errorf("cannot keep the samples in a temporary file: %w", err)
	}
	_, _ = io.WriteString(w.Writer, "}\n")
	return nil
}

// fields is JSON that is being put together.
type fields []byte

func (f fields) text(json string) fields { return append(f, json...) }
func (f fields) raw(json []byte) fields  { return append(f, json...) }
func (f fields) number(n int64) fields   { return strconv.AppendInt(f, n, 10) }

func (f fields) micros(d time.Duration) fields {
	d = max(d, 0)
	nanos := d % time.Microsecond
	f = f.number(int64(d / time.Microsecond))
	return append(f, '.', byte('0'+nanos/100), byte('0'+nanos/10%10), byte('0'+nanos%10))
}

// length is micros for a duration, which Perfetto multiplies as a float and then rounds down.
func (f fields) length(d time.Duration) fields {
	if value := float64(d) / 1000; time.Duration(value*1000) < d {
		return strconv.AppendFloat(f, math.Nextafter(value, math.Inf(1)), 'f', -1, 64)
	}
	return f.micros(d)
}

func (w *Writer) write(f fields) {
	w.event = f
	_, _ = w.Write(f)
}

// start writes the start of an event, and returns what follows, to be added to and given to end.
func (w *Writer) start(phase string, name []byte, thread spool.Thread, at time.Duration) fields {
	w.write(w.event[:0].text(w.separator).text(`{"ph":"`).text(phase).text(`","name":`).raw(name))
	w.separator = ",\n"
	w.Thread(thread)
	return w.event[:0].text(`,"ts":`).micros(at)
}

func (w *Writer) end(event fields) { w.write(event.text("}")) }

// Thread writes the fields that say whose an event is.
func (w *Writer) Thread(t spool.Thread) {
	if w.spool != nil {
		w.spool.Thread(t)
		return
	}
	w.write(w.event[:0].text(`,"pid":`).number(int64(t.PID)).text(`,"tid":`).number(int64(t.ID)))
}

func wholeProcess(p *timeline.Process) spool.Thread { return spool.Thread{PID: p.PID, ID: p.PID} }
func threadOf(l *timeline.Lane) spool.Thread        { return spool.Thread{PID: l.Process.PID, ID: l.ID} }

// Process names a process.
func (w *Writer) Process(p *timeline.Process) { w.name("process_name", wholeProcess(p), p.Name) }

// Lane names a thread.
func (w *Writer) Lane(l *timeline.Lane) {
	if !l.IsCounter {
		w.name("thread_name", threadOf(l), l.Name)
	}
}

func (w *Writer) name(what string, thread spool.Thread, name string) {
	w.end(w.start("M", encode.Quote(what), thread, 0).text(`,"args":{"name":`).raw(encode.Quote(name)).text("}"))
}

// Begin writes a whole span.
func (w *Writer) Begin(s *timeline.Slice) {
	names := w.namesOf(s.Point)
	event := w.start("X", names.title, threadOf(s.Lane), s.Begin).text(`,"dur":`).length(s.End - s.Begin)
	w.endSlice(event, names, s)
}

// End has nothing left to write.
func (w *Writer) End(*timeline.Slice) {}

// Instant writes one as a span of no length if it has a flow, since only those take one.
func (w *Writer) Instant(s *timeline.Slice) {
	if len(s.Out) > 0 {
		w.Begin(s)
		return
	}
	names := w.namesOf(s.Point)
	w.endSlice(w.start("i", names.title, threadOf(s.Lane), s.Begin).text(`,"s":"t"`), names, s)
}

func (w *Writer) namesOf(p *spans.Point) *names {
	known := w.points[p]
	if known == nil {
		known = &names{encode.Quote(p.Title()), encode.Quote(p.Category())}
		w.points[p] = known
	}
	return known
}

var flowName, messageName = []byte(`"flow"`), []byte(`"message"`)

func (w *Writer) endSlice(event fields, names *names, s *timeline.Slice) {
	w.arguments = s.AppendArguments(w.arguments[:0])
	if s.File != "" {
		w.arguments = append(w.arguments, keyFile.String(s.File), keyLine.Int(int64(s.Line)))
	}
	event = event.text(`,"cat":`).raw(names.category).text(`,"args":`)
	w.end(encode.AppendAttrs(event, w.arguments, maxExact))
	for _, id := range s.In { // "bp" binds it to this span, and not the next
		w.end(w.startFlow("f", s, id).text(`,"bp":"e"`))
	}
	for _, id := range s.Out {
		w.end(w.startFlow("s", s, id))
	}
	for _, flow := range s.Sent {
		w.message(w.start("s", messageName, threadOf(s.Lane), s.Begin), flow)
	}
	lastMoment := max(s.Begin, s.End-time.Nanosecond) // at the end itself, the next span may have begun
	for _, flow := range s.Received {
		w.message(w.start("f", messageName, threadOf(s.Lane), lastMoment).text(`,"bp":"e"`), flow)
	}
}

func (w *Writer) message(event fields, flow spool.Flow) {
	w.write(event.text(`,"cat":"message"`))
	w.Flow(flow)
	w.end(w.event[:0])
}

// Flow writes the ID of a message, as text, since it has too many bits for a number.
func (w *Writer) Flow(f spool.Flow) {
	if w.spool != nil {
		w.spool.Flow(f)
		return
	}
	w.write(fields(strconv.AppendUint(w.event[:0].text(`,"id":"0x`), f.ID, 16)).text(`"`))
}

func (w *Writer) startFlow(phase string, s *timeline.Slice, id uint64) fields {
	return w.start(phase, flowName, threadOf(s.Lane), s.Begin).text(`,"cat":"flow","id":`).number(int64(id))
}

// Counter writes a sample.
func (w *Writer) Counter(l *timeline.Lane, at time.Duration, bytes int64) {
	w.end(w.start("C", encode.Quote(l.Name), wholeProcess(l.Process), at).text(`,"args":{"bytes":`).number(bytes).text("}"))
}

// Level writes a value of a metric.
func (w *Writer) Level(l *timeline.Lane, at time.Duration, level float64) {
	event := w.start("C", encode.Quote(l.Name), wholeProcess(l.Process), at).text(`,"args":{"value":`)
	w.end(fields(strconv.AppendFloat(event, level, 'g', -1, 64)).text("}"))
}

// Note writes a global instant.
func (w *Writer) Note(at time.Duration, text string) {
	w.end(w.start("i", encode.Quote(text), spool.Thread{}, at).text(`,"s":"g","cat":"weft/note"`))
}
