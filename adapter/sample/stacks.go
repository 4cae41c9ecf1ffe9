package sample

import (
	"path"

	"github.com/weft/weft/internal/format/record"
	"github.com/weft/weft/internal/format/sampled"
	"github.com/weft/weft/internal/source/adapter"
	"github.com/weft/weft/payload"
)

// stacks holds a process's definitions. Each generation uses the IDs again, so they do not pile up.
type stacks struct {
	process *adapter.Process
	texts   adapter.ByID[string]
	places  adapter.ByID[*payload.Interned]
	frames  adapter.ByID[frame]
}

type frame struct {
	*payload.Frame
	depth     int
	lacksRoot bool // a caller is not defined, or lies too deep
}

func (s *stacks) define(r *record.Record) {
	switch id := uint32(r.Arg(0)); r.Kind() {
	case sampled.Text:
		set(&s.texts, id, string(r.Blob))
	case sampled.Place:
		set(&s.places, id, s.place(r))
	case sampled.Frame:
		set(&s.frames, id, s.frame(r))
	}
}

// set forgets the last generation's at the first ID, or they would stand in for those of a damaged block.
func set[V any](table *adapter.ByID[V], id uint32, value V) {
	if id == 1 {
		*table = adapter.ByID[V]{}
	}
	table.Set(id, value)
}

func (s *stacks) text(id uint64) string { return s.texts.Get(uint32(id)) }

// place returns nil if nothing is known of it.
func (s *stacks) place(r *record.Record) *payload.Interned {
	p := payload.Payload{Name: s.text(r.Arg(1)), File: s.text(r.Arg(2)), Line: int(uint32(r.Arg(4)))}
	if module := s.text(r.Arg(3)); module != "" {
		p.Module = path.Base(module)
	}
	if p.Name == "" {
		p.Address = r.Arg(5)
		p.Name = payload.Payload{Module: p.Module, Address: p.Address}.Location()
	}
	if p.Name == "" {
		return nil
	}
	interned, _ := s.process.Payloads.Intern(p) // only an empty payload is refused
	return interned
}

func (s *stacks) frame(r *record.Record) frame {
	f := frame{Frame: &payload.Frame{Place: s.places.Get(uint32(r.Arg(2))), Inlined: r.Arg(3) == 1}, depth: 1}
	if f.Place == nil {
		f.Place = s.process.Named(adapter.Unknown)
	}
	if r.Arg(1) == 0 {
		return f
	}
	caller := s.frames.Get(uint32(r.Arg(1)))
	if caller.Frame == nil || caller.depth == sampled.MaxDepth {
		f.lacksRoot = true
		return f
	}
	f.Caller = caller.Frame
	f.depth += caller.depth
	f.lacksRoot = caller.lacksRoot
	return f
}

// get returns a stack of one unknown frame for an ID that is not defined.
func (s *stacks) get(id uint64) frame {
	if f := s.frames.Get(uint32(id)); f.Frame != nil {
		return f
	}
	return frame{Frame: &payload.Frame{Place: s.process.Named(adapter.Unknown)}, lacksRoot: true}
}
