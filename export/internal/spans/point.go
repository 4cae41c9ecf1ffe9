package spans

import (
	"strconv"

	"github.com/weft/weft/internal/trace/safetext"
	"github.com/weft/weft/internal/trace/traits"
	"github.com/weft/weft/metadata"
	"github.com/weft/weft/recording"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/subscriber"
)

// Point is what the notifications of a stream.Point share. Its text is valid UTF-8.
type Point struct {
	stream.Origin
	Class                      *traits.Class
	Stream, KindName, TypeName string
	Name, File, Module         string
	Line                       int
	Offset                     uint64 // in the module

	// Selected is also true of what marks a gap, which no selection hides.
	Selected bool
}

func newPoint(origin stream.Origin, class *traits.Class, selection subscriber.Selection) *Point {
	place := origin.Payload.Payload()
	return &Point{
		Origin:   origin,
		Class:    class,
		Stream:   safetext.Valid(class.Stream),
		KindName: safetext.Valid(origin.Kind.String()),
		TypeName: safetext.Valid(origin.Type.String()),
		Name:     safetext.Valid(place.Name),
		File:     safetext.Valid(place.File),
		Module:   safetext.Valid(place.Module),
		Line:     place.Line,
		Offset:   place.Address,
		Selected: class.Stream == recording.Stream || selection.Includes(class.Stream, place.Name),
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

// Title is what a timeline calls it. The name of a function alone would give work,
// waiting and idleness one title and one colour.
func (p *Point) Title() string {
	if !p.Class.Runtime.NamedByFunction || p.Class.Declared.Lifelong {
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
