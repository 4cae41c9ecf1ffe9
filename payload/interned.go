package payload

import (
	"strings"
	"sync/atomic"
)

// Interned is the one copy of a payload in a [Table]. Within a table, two
// pointers are equal exactly when the payloads are.
type Interned struct {
	firstPoint atomic.Uint32 //nolint:unused // package stream finds it by its place, which must be the first

	name   string
	place  *place             // nil if there is only a name, as in the labels that a program makes by the million
	id     atomic.Pointer[ID] // nil until it is asked for, since it takes as long as interning does: see BenchmarkHash
	visits atomic.Uint64
}

// place is all of a payload but its name.
type place struct {
	*texts
	line, column int
	address      uint64
}

type texts struct{ file, module, stack string }

func (p *Payload) isOnlyName() bool { return *p == Payload{Name: p.Name} }

// newInterned copies the text, so that a substring does not pin what it was cut from. Payloads mostly come a
// file at a time, so it shares what text it can with the one before. That saves a third of the memory: see BenchmarkInternInTwoFiles.
func newInterned(content *Payload, before *Interned) *Interned {
	name := before.name
	if name != content.Name {
		name = strings.Clone(content.Name)
	}
	if content.isOnlyName() {
		return &Interned{name: name}
	}
	both := new(struct { // one allocation
		interned Interned
		place    place
	})
	both.interned.name, both.interned.place = name, &both.place
	both.place = place{textsOf(content, before.place), content.Line, content.Column, content.Address}
	return &both.interned
}

func textsOf(content *Payload, before *place) *texts {
	if before != nil && *before.texts == (texts{content.File, content.Module, content.Stack}) {
		return before.texts
	}
	return &texts{strings.Clone(content.File), strings.Clone(content.Module), strings.Clone(content.Stack)}
}

// holds reports whether p is a copy of content. Comparing p.Payload() makes a search slower: see BenchmarkCompare.
func (p *Interned) holds(content *Payload) bool {
	at := p.place
	if at == nil {
		return p.name == content.Name && content.isOnlyName()
	}
	sameNumbers := at.line == content.Line && at.column == content.Column && at.address == content.Address
	sameTexts := at.file == content.File && at.module == content.Module && at.stack == content.Stack
	return sameNumbers && sameTexts && p.name == content.Name
}

// Visit counts a visit to p, and returns its number: 1, 2, 3 and so on.
func (p *Interned) Visit() uint64 { return p.visits.Add(1) }

// Payload returns the content of p.
func (p *Interned) Payload() Payload {
	at := p.place
	if at == nil {
		return Payload{Name: p.name}
	}
	return Payload{Name: p.name, File: at.file, Line: at.line, Column: at.column, Module: at.module, Address: at.address, Stack: at.stack}
}

// Name returns the Name of the payload.
func (p *Interned) Name() string { return p.name }

// ID returns the universal ID of the payload.
func (p *Interned) ID() ID {
	if id := p.id.Load(); id != nil {
		return *id
	}
	content := p.Payload()
	if content == (Payload{}) {
		return ID{}
	}
	id := content.ID()
	p.id.Store(&id)
	return id
}
