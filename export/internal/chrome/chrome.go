// Package chrome writes the JSON of Chrome's trace viewer, in which every lane is a thread.
package chrome

import (
	"bufio"
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/weft/weft/export/internal/encode"
	"github.com/weft/weft/export/internal/timeline"
	"github.com/weft/weft/metadata"
)

// maxExact is the largest integer that JavaScript reads as it was written.
const maxExact = 1 << 53

var keyFile, keyLine = metadata.NewKey("file"), metadata.NewKey("line")

// Writer is a timeline.Writer. It leaves errors to its output, which keeps the first.
type Writer struct {
	out       *bufio.Writer
	separator string
}

// NewWriter starts a trace.
func NewWriter(out *bufio.Writer) *Writer {
	fmt.Fprint(out, `{"displayTimeUnit":"ns","traceEvents":[`)
	return &Writer{out: out, separator: "\n"}
}

// Finish ends the trace.
func (w *Writer) Finish() { fmt.Fprint(w.out, "\n]}\n") }

func micros(d time.Duration) string {
	d = max(d, 0)
	return fmt.Sprintf("%d.%03d", d/time.Microsecond, d%time.Microsecond)
}

// length is micros for a duration, which Perfetto multiplies as a float and then rounds down.
func length(d time.Duration) string {
	if value := float64(d) / 1000; time.Duration(value*1000) < d {
		return strconv.FormatFloat(math.Nextafter(value, math.Inf(1)), 'f', -1, 64)
	}
	return micros(d)
}

// event writes one, whose other fields each follow a comma.
func (w *Writer) event(phase, name string, pid, tid int, at time.Duration, others string) {
	fmt.Fprintf(w.out, `%s{"ph":%q,"name":%s,"pid":%d,"tid":%d,"ts":%s%s}`, w.separator, phase, encode.Quote(name), pid, tid, micros(at), others)
	w.separator = ",\n"
}

// Process names a process.
func (w *Writer) Process(p *timeline.Process) {
	w.event("M", "process_name", p.PID, p.PID, 0, fmt.Sprintf(`,"args":{"name":%s}`, encode.Quote(p.Name)))
}

// Lane names a thread.
func (w *Writer) Lane(l *timeline.Lane) {
	if !l.IsCounter {
		w.event("M", "thread_name", l.Process.PID, l.ID, 0, fmt.Sprintf(`,"args":{"name":%s}`, encode.Quote(l.Name)))
	}
}

// Begin writes a whole span.
func (w *Writer) Begin(s *timeline.Slice) { w.slice("X", s, `,"dur":`+length(s.End-s.Begin)) }

// End has nothing left to write.
func (w *Writer) End(*timeline.Slice) {}

// Instant writes one as a span of no length if it has a flow, since only those take one.
func (w *Writer) Instant(s *timeline.Slice) {
	if len(s.Out) > 0 {
		w.Begin(s)
	} else {
		w.slice("i", s, `,"s":"t"`)
	}
}

func (w *Writer) slice(phase string, s *timeline.Slice, others string) {
	arguments, pid := s.Arguments(), s.Lane.Process.PID
	if s.File != "" {
		arguments = append(arguments, keyFile.String(s.File), keyLine.Int(int64(s.Line)))
	}
	w.event(phase, s.Title(), pid, s.Lane.ID, s.Begin,
		fmt.Sprintf(`%s,"cat":%s,"args":%s`, others, encode.Quote(s.Category()), encode.AppendAttrs(nil, arguments, maxExact)))
	for _, id := range s.In { // "bp" binds it to this span, and not the next
		w.event("f", "flow", pid, s.Lane.ID, s.Begin, fmt.Sprintf(`,"cat":"flow","id":%d,"bp":"e"`, id))
	}
	for _, id := range s.Out {
		w.event("s", "flow", pid, s.Lane.ID, s.Begin, fmt.Sprintf(`,"cat":"flow","id":%d`, id))
	}
}

// Counter writes a sample.
func (w *Writer) Counter(l *timeline.Lane, at time.Duration, bytes int64) {
	w.event("C", l.Name, l.Process.PID, l.Process.PID, at, fmt.Sprintf(`,"args":{"bytes":%d}`, bytes))
}

// Note writes a global instant.
func (w *Writer) Note(at time.Duration, text string) {
	w.event("i", text, 0, 0, at, `,"s":"g","cat":"weft/note"`)
}
