package traits

import (
	"time"

	"github.com/weft/weft/stream"
)

// Class is what is known of all notifications of one stream, type, kind and activity,
// whatever their names. It is never changed.
type Class struct {
	Role Role
	Use  Use
	// Opens and Ends say whether its type is the begin or the end of a span.
	Opens, Ends bool
	// Background says that its spans lie beneath the others of their track, and take no time from them.
	Background bool
	// HasTeams repeats the runtime's, since every span is asked.
	HasTeams bool
	// Instrumented says that its stream is one of the program's own, which no adapter declares.
	Instrumented bool
	// Cost is that of one notification. That of a span's end is always its runtime's.
	Cost time.Duration

	Stream   string
	Type     stream.Type
	Kind     stream.Kind
	Activity stream.Activity

	Runtime  *Runtime
	Declared Kind
}

// StandsBy reports whether it is the sleep of a thread that a runtime keeps in reserve. The
// thread is idle then, but that is not time that the program spent or lost.
func (c *Class) StandsBy() bool { return c.Background && c.Use == Idle }

// MeasuresWall is [Runtime.MeasuresWall] for this class.
func (c *Class) MeasuresWall() bool {
	return c.Runtime.MeasuresWall(c.Declared, c.Activity == stream.Active)
}

// OfUnmarkedWork returns a new class, for the [Unmarked] work of this one's stream.
func (c *Class) OfUnmarkedWork() *Class {
	return newClass(c.Stream, stream.Origin{Type: stream.Region, Kind: c.Runtime.Unmarked.Kind, Activity: stream.Active})
}

// Classes remembers the classes that it has been asked for. The zero value is ready, and is
// not safe for concurrent use.
type Classes struct{ known map[classKey]*Class }

type classKey struct {
	stream *stream.Stream
	origin stream.Origin // with no payload
}

// Of returns the class of a point.
func (c *Classes) Of(p *stream.Point) *Class {
	key := classKey{p.Stream(), p.Origin()}
	key.origin.Payload = nil
	class := c.known[key]
	if class == nil {
		if c.known == nil {
			c.known = make(map[classKey]*Class)
		}
		class = newClass(key.stream.Name(), key.origin)
		c.known[key] = class
	}
	return class
}

func newClass(streamName string, o stream.Origin) *Class {
	runtime := OfStream(streamName)
	declared := runtime.kind(o.Kind)
	stopsTrack := declared.Role == Paused && declared.Idle // any other pause leaves the time to other streams
	c := &Class{
		Role:       roleOf(o.Type, o.Kind, declared),
		Use:        useOf(o.Activity, o.Kind, declared),
		Opens:      o.Type.IsBegin(),
		Ends:       o.Type.IsEnd(),
		Background: o.Activity == stream.Background && !stopsTrack,
		HasTeams:   runtime.HasTeams,
		Cost:       runtime.Cost,
		Stream:     streamName, Type: o.Type, Kind: o.Kind, Activity: o.Activity,
		Runtime: runtime, Declared: declared,
	}
	c.Instrumented = runtime == undeclared
	if o.Type.IsBegin() && declared.BeginCost > 0 {
		c.Cost = declared.BeginCost
	}
	if o.Type == declared.InstantType && declared.InstantCost > 0 {
		c.Cost = declared.InstantCost
	}
	return c
}
