// Package dumpline writes a notification as the line that `weft dump` prints, and that
// `weft check` quotes.
package dumpline

import (
	"fmt"
	"time"

	"github.com/weft/weft/internal/trace/safetext"
	"github.com/weft/weft/stream"
)

// Format writes a line in two steps, since the part that describes the point is the same
// each time and takes the most work.
type Format struct {
	// Short keeps only the start of long names and values.
	Short bool
}

func (f *Format) word(text string) string {
	if f.Short {
		return safetext.ShortWord(text)
	}
	return safetext.Word(text)
}

// Describe returns what the lines of a point share.
func (f *Format) Describe(p *stream.Point) []byte {
	origin := p.Origin()
	place := origin.Payload.Payload()
	text := fmt.Appendf(nil, "%s %-13s %-13s %s",
		f.word(p.Stream().Name()), f.word(origin.Type.String()), f.word(origin.Kind.String()), f.word(place.Name))
	if where := place.Location(); where != "" && where != place.Name {
		text = fmt.Appendf(text, " at %s", f.word(where))
	}
	return text
}

// Append appends the line of an occurrence, with no newline.
func (f *Format) Append(line, description []byte, o *stream.Occurrence) []byte {
	line = fmt.Appendf(line, "%d.%09d ", o.Time/time.Second, o.Time%time.Second)
	line = f.AppendTrack(line, o.Track)
	line = append(line, ' ')
	line = append(line, description...)
	for _, attr := range o.Attrs {
		line = fmt.Appendf(line, " %s=%s", f.word(attr.Key.Name()), f.word(attr.Value.String()))
	}
	if o.Truncated {
		return append(line, " (truncated)"...)
	}
	if o.Inferred {
		return append(line, " (inferred)"...)
	}
	return line
}

// AppendTrack appends PID/TRACK, after the rank if there is one.
func (f *Format) AppendTrack(line []byte, track stream.Track) []byte {
	if track.Process.Ranked {
		line = fmt.Appendf(line, "r%d:", track.Process.Rank)
	}
	return fmt.Appendf(line, "%d/%d", track.Process.PID, track.ID)
}
