// Package stacks gives call stacks that are alike one identity. A replay makes its frames anew in each
// generation, and each file has its own.
package stacks

import (
	"slices"

	"github.com/weft/weft/internal/trace/safetext"
	"github.com/weft/weft/payload"
)

// Place is a line of a function. Its text is valid UTF-8.
type Place struct {
	Name, File, Module string
	Line               int
	Offset             uint64 // in the module, of a function with no name
}

// LeftOut stands for the callers of a function, once a table that cannot forget is full.
var LeftOut = Place{Name: "(callers left out)"}

// Frame is the innermost of a stack.
type Frame struct {
	*Place
	Caller  *Frame
	Inlined bool
	// ID counts from 1, and is greater than the caller's. Depth is 0 in the outermost.
	ID    uint64
	Depth int
}

// Most is how many frames a table holds before it is full. A deep recursion has new stacks for as long as it runs.
const Most = 1 << 17

// Table holds frames. The zero value is ready.
type Table struct {
	// OnNew, if set, is told of each new frame, after its caller.
	OnNew func(*Frame)
	// WithoutLines has the lines of a function be one place.
	WithoutLines bool

	frames  map[key]*Frame
	places  map[Place]*Place
	sources map[*payload.Interned]*Place
	lastID  uint64
	path    []*payload.Frame // room to reverse one in
}

type key struct {
	caller  *Frame
	place   *Place
	inlined bool
}

func (t *Table) isFull() bool { return len(t.frames) >= Most }

// Stream is for an export that writes frames as they come. A full table starts again, with further IDs.
func (t *Table) Stream(stack *payload.Frame) *Frame {
	if t.isFull() {
		clear(t.frames)
	}
	f, _ := t.walk(stack, true)
	return f
}

// Keep is for an export that needs all frames at its end. In a full table, a new stack has only
// its innermost place, which is called by [LeftOut].
func (t *Table) Keep(stack *payload.Frame) (f *Frame, isWhole bool) {
	if f, isWhole = t.walk(stack, !t.isFull()); isWhole {
		return f, true
	}
	return t.orphan(t.placeOf(stack.Place)), false
}

// Adopt is Keep for a frame of another table.
func (t *Table) Adopt(other *Frame) (f *Frame, isWhole bool) {
	if f, isWhole = t.adopt(other, !t.isFull()); isWhole {
		return f, true
	}
	return t.orphan(t.place(*other.Place)), false
}

func (t *Table) adopt(other *Frame, mayAdd bool) (f *Frame, found bool) {
	if other == nil {
		return nil, true
	}
	caller, found := t.adopt(other.Caller, mayAdd)
	if !found {
		return nil, false
	}
	f = t.frame(key{caller, t.place(*other.Place), other.Inlined}, mayAdd)
	return f, f != nil
}

// Alone returns a stack of one frame.
func (t *Table) Alone(place Place) *Frame { return t.frame(key{place: t.place(place)}, true) }

func (t *Table) orphan(place *Place) *Frame {
	return t.frame(key{caller: t.Alone(LeftOut), place: place}, true)
}

func (t *Table) walk(stack *payload.Frame, mayAdd bool) (f *Frame, found bool) {
	t.path = t.path[:0]
	for ; stack != nil; stack = stack.Caller {
		t.path = append(t.path, stack)
	}
	for _, step := range slices.Backward(t.path) {
		f = t.frame(key{f, t.placeOf(step.Place), step.Inlined}, mayAdd)
		if f == nil {
			return nil, false
		}
	}
	return f, true
}

func (t *Table) frame(k key, mayAdd bool) *Frame {
	if known := t.frames[k]; known != nil || !mayAdd {
		return known
	}
	t.lastID++
	f := &Frame{Place: k.place, Caller: k.caller, Inlined: k.inlined, ID: t.lastID}
	if f.Caller != nil {
		f.Depth = f.Caller.Depth + 1
	}
	t.frames[k] = f
	if t.OnNew != nil {
		t.OnNew(f)
	}
	return f
}

func (t *Table) placeOf(source *payload.Interned) *Place {
	if known := t.sources[source]; known != nil {
		return known
	}
	p := source.Payload()
	place := Place{Name: safetext.Valid(p.Name), Module: safetext.Valid(p.Module), Offset: p.Address}
	if !t.WithoutLines {
		place.File, place.Line = safetext.Valid(p.File), p.Line
	}
	known := t.place(place)
	t.sources[source] = known
	return known
}

func (t *Table) place(p Place) *Place {
	if t.places == nil {
		t.frames = make(map[key]*Frame)
		t.places = make(map[Place]*Place)
		t.sources = make(map[*payload.Interned]*Place)
	}
	if t.places[p] == nil {
		t.places[p] = new(p)
	}
	return t.places[p]
}
