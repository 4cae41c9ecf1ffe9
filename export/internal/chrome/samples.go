package chrome

// Samples and their frames are not events, but lists of their own. They wait in spools until the events have ended.

import (
	"fmt"
	"io"

	"github.com/weft/weft/export/internal/encode"
	"github.com/weft/weft/export/internal/spool"
	"github.com/weft/weft/export/internal/stacks"
	"github.com/weft/weft/export/internal/timeline"
)

// list is the content of an array or an object.
type list struct {
	items  *spool.Spool
	hasAny bool
}

func (l *list) add(item []byte) {
	separator := ",\n"
	if !l.hasAny {
		separator = "\n"
	}
	l.hasAny = true
	_, _ = io.WriteString(l.items, separator)
	_, _ = l.items.Write(item)
}

// frameID is unique among all parts. Viewers put a letter before it, so it may be any text.
func (f fields) frameID(part, id uint64) fields { return fmt.Appendf(f, `"%d.%d"`, part, id) }

func (w *Writer) defineFrame(f *stacks.Frame) {
	item := w.event[:0].frameID(w.part, f.ID).text(`:{"name":`).raw(encode.Quote(f.Name)).text(`,"category":`).raw(encode.Quote(f.Module))
	if f.Caller != nil {
		item = item.text(`,"parent":`).frameID(w.part, f.Caller.ID)
	}
	w.event = item.text("}")
	w.Trailer(w.event)
}

// Trailer takes the definition of a frame.
func (w *Writer) Trailer(item []byte) {
	if w.spool != nil {
		w.spool.Trailer(item)
		return
	}
	w.frames.add(item)
}

// Sample keeps one, and those of its frames that are new.
func (w *Writer) Sample(s timeline.Sample) {
	w.PlacedSample(spool.Sample{PID: s.Lane.Process.PID, ID: s.Lane.ID, Part: w.part, Stack: w.stacks.Stream(s.Stack).ID, At: s.At})
}

// PlacedSample keeps one whose frames are defined.
func (w *Writer) PlacedSample(s spool.Sample) {
	if w.spool != nil {
		w.spool.Sample(s)
		return
	}
	item := w.event[:0].text(`{"name":"cpu","pid":`).number(int64(s.PID)).text(`,"tid":`).number(int64(s.ID))
	w.event = item.text(`,"ts":`).micros(s.At).text(`,"sf":`).frameID(s.Part, s.Stack).text(`,"weight":1}`)
	w.samples.add(w.event)
}

// writeSamples follows the events.
func (w *Writer) writeSamples() error {
	if !w.samples.hasAny {
		return nil
	}
	_, _ = io.WriteString(w.Writer, `,"stackFrames":{`)
	if err := w.frames.items.Drain(w); err != nil {
		return err
	}
	_, _ = io.WriteString(w.Writer, "\n"+`},"samples":[`)
	err := w.samples.items.Drain(w)
	_, _ = io.WriteString(w.Writer, "\n]")
	return err
}
