package spans

import (
	"strconv"

	"github.com/weft/weft/adapter/ompt"
	"github.com/weft/weft/internal/trace/safetext"
	"github.com/weft/weft/metadata"
	"github.com/weft/weft/recording"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/subscriber"
)

// Point is what the notifications of a stream.Point share. Its text is valid UTF-8.
type Point struct {
	stream.Origin
	Stream, KindName, TypeName string
	Name, File                 string
	Line                       int

	// Selected is also true of what marks a gap, which no selection hides.
	Selected       bool
	isBegin, isEnd bool
	background     bool
}

func newPoint(p *stream.Point, selection subscriber.Selection) *Point {
	o, streamName := p.Origin(), p.Stream().Name()
	place := o.Payload.Payload()
	return &Point{
		Origin: o, Stream: safetext.Valid(streamName), KindName: safetext.Valid(o.Kind.String()), TypeName: safetext.Valid(o.Type.String()),
		Name: safetext.Valid(place.Name), File: safetext.Valid(place.File), Line: place.Line,
		Selected: streamName == recording.Stream || selection.Includes(streamName, place.Name),
		isBegin:  o.Type.IsBegin(), isEnd: o.Type.IsEnd(), background: o.Activity == stream.Background && o.Kind != ompt.Paused,
	}
}

// Category returns the stream and the kind, as the report writes them. The creation
// of a node must not pass for one more run of it.
func (p *Point) Category() string {
	if p.Type == stream.NodeCreate {
		return p.Stream + "/" + p.KindName + " created"
	}
	return p.Stream + "/" + p.KindName
}

// Title is what a timeline calls it. OpenMP's spans are named after their function,
// which would give work, waiting and idleness one name and one colour.
func (p *Point) Title() string {
	if p.Stream != ompt.Stream || p.Kind == ompt.Thread || p.Kind == ompt.InitialTask {
		return p.Name
	}
	if p.Line == 0 {
		return p.KindName + " " + p.Name
	}
	return p.KindName + " " + p.Name + ":" + strconv.Itoa(p.Line)
}

// IsSet reports whether an attribute is true.
func IsSet(attrs metadata.Set, key metadata.Key) bool {
	value, _ := attrs.Get(key).Bool()
	return value
}
