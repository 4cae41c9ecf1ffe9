// Package dumpline writes a notification as the line that `weft dump` prints, and that
// `weft check` quotes.
package dumpline

import (
	"fmt"
	"slices"
	"time"

	"github.com/weft/weft/internal/trace/safetext"
	"github.com/weft/weft/internal/trace/traits"
	"github.com/weft/weft/payload"
	"github.com/weft/weft/stream"
)

// Format writes a line in two steps, since the part that describes the point is the same
// each time and takes the most work.
type Format struct {
	// Short keeps only the start of long names and values, and pads no column.
	Short bool
	// Home is the host that goes unnamed for a process with no rank, since most traces have only one.
	Home string
}

func (f *Format) word(text string) string {
	if f.Short {
		return safetext.ShortWord(text)
	}
	return safetext.Word(text)
}

// columnWidth fits most types and kinds.
const columnWidth = 13

// Describe returns what the lines of a point share.
func (f *Format) Describe(p *stream.Point) []byte {
	origin := p.Origin()
	place := origin.Payload.Payload()
	width := columnWidth
	if f.Short {
		width = 0
	}
	text := fmt.Appendf(nil, "%s %-*s %-*s %s",
		f.word(p.Stream().Name()), width, f.word(origin.Type.String()), width, f.word(origin.Kind.String()), f.word(place.Name))
	where := place.Location()
	if isSampledFunction(p, place) {
		where = place.Module
	}
	if where != "" && where != place.Name {
		text = fmt.Appendf(text, " at %s", f.word(where))
	}
	return text
}

// isSampledFunction is true of one that has a name and no line. It stands for all its addresses, and so has no offset.
func isSampledFunction(p *stream.Point, place payload.Payload) bool {
	isFromOutside := slices.Contains(traits.FromOutside()[p.Stream().Name()], p.Origin().Kind)
	return isFromOutside && place.Line == 0 && place.Address == 0
}

// Append appends the line of an occurrence, with no newline. That of a sample ends in its callers, the innermost first.
func (f *Format) Append(line, description []byte, o *stream.Occurrence) []byte {
	line = fmt.Appendf(line, "%d.%09d ", o.Time/time.Second, o.Time%time.Second)
	line = f.AppendTrack(line, o.Track)
	line = append(line, ' ')
	line = append(line, description...)
	for _, attr := range o.Attrs {
		line = fmt.Appendf(line, " %s=%s", f.word(attr.Key.Name()), f.word(attr.Value.String()))
	}
	if o.Stack != nil {
		for frame := o.Stack.Caller; frame != nil; frame = frame.Caller {
			line = append(append(line, " < "...), f.word(frame.Place.Name())...)
		}
	}
	if o.Truncated {
		return append(line, " (truncated)"...)
	}
	if o.Inferred {
		return append(line, " (inferred)"...)
	}
	return line
}

// AppendTrack appends rRANK:PID/TRACK@HOST, of which the rank and the host may be left out.
func (f *Format) AppendTrack(line []byte, track stream.Track) []byte {
	process := track.Process
	if process.Ranked {
		line = fmt.Appendf(line, "r%d:", process.Rank)
	}
	line = fmt.Appendf(line, "%d/%d", process.PID, track.ID)
	if f.namesHost(process) {
		line = append(line, '@')
		line = append(line, f.word(process.Host)...)
	}
	return line
}

// Process says the same of a process in words, such as "process 7 (rank 0) on node1".
func (f *Format) Process(p *stream.Process) string {
	text := fmt.Sprint("process ", p.PID)
	if p.Ranked {
		text += fmt.Sprintf(" (rank %d)", p.Rank)
	}
	if f.namesHost(p) {
		text += " on " + f.word(p.Host)
	}
	return text
}

func (f *Format) namesHost(p *stream.Process) bool {
	return p.Host != "" && (p.Ranked || p.Host != f.Home)
}
