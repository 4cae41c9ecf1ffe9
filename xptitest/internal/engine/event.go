package engine

import (
	"slices"
	"time"

	"github.com/weft/weft/internal/trace/dumpline"
	"github.com/weft/weft/internal/trace/traits"
	"github.com/weft/weft/metadata"
	"github.com/weft/weft/payload"
	"github.com/weft/weft/stream"
)

// point is what the events of a stream.Point share.
type point struct {
	source         *stream.Point
	class          *traits.Class
	stream         string
	typ            stream.Type
	kind           stream.Kind
	place          payload.Payload
	isBegin, isEnd bool
	fixed          bool // its stream's vocabulary is
	isCall         bool // it is the begin or the end of a call of a library that passes messages

	fitting   []*matcher // those that its events can match
	listened  []bool     // by the number of the rule
	distances []float32  // by the number of the matcher: 1 + how far off it is, or 0 until that is known
}

// event is a notification, with what is known of its span.
type event struct {
	*point
	number              uint64 // from 1, in order of arrival
	time                time.Duration
	track               stream.Track
	id, parent          uint64
	inferred, truncated bool
	attrs               metadata.Set

	length   time.Duration // of the span that it ends
	cutShort bool          // that span lacks a real begin or end
}

func (e *event) clone() event {
	c := *e
	c.attrs = slices.Clone(e.attrs)
	return c
}

// field returns the value that a condition is about.
func (e *event) field(c *Condition) metadata.Value {
	switch c.Field {
	case Stream:
		return metadata.StringValue(e.stream)
	case Type:
		return metadata.StringValue(e.typ.String())
	case Kind:
		return metadata.StringValue(e.kind.String())
	case Name:
		return metadata.StringValue(e.place.Name)
	case File:
		return metadata.StringValue(e.place.File)
	case Line:
		return metadata.IntValue(int64(e.place.Line))
	case Module:
		return metadata.StringValue(e.place.Module)
	case Offset:
		return metadata.UintValue(e.place.Address)
	case Time:
		return metadata.IntValue(int64(e.time))
	case PID:
		return metadata.IntValue(int64(e.track.Process.PID))
	case Rank:
		if !e.track.Process.Ranked {
			return metadata.Value{}
		}
		return metadata.IntValue(int64(e.track.Process.Rank))
	case Host:
		return metadata.StringValue(e.track.Process.Host)
	case Track:
		return metadata.UintValue(e.track.ID)
	case ID:
		return metadata.UintValue(e.id)
	case Parent:
		return metadata.UintValue(e.parent)
	case Inferred:
		return metadata.BoolValue(e.inferred)
	case Truncated:
		return metadata.BoolValue(e.truncated)
	}
	for i := len(e.attrs) - 1; i >= 0; i-- {
		if e.attrs[i].Key.Name() == c.Attr {
			return e.attrs[i].Value
		}
	}
	return metadata.Value{}
}

// line returns e as `weft dump` prints it. An end also has the attributes of its begin.
func (e *event) line(format *dumpline.Format) string {
	o := stream.Occurrence{Time: e.time, Track: e.track, Attrs: e.attrs, Inferred: e.inferred, Truncated: e.truncated}
	return string(format.Append(nil, format.Describe(e.source), &o))
}
