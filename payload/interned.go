package payload

import (
	"strings"
	"sync/atomic"
)

// Interned is the one copy of a payload in a [Table]. Within a table, two
// pointers are equal exactly when the payloads are.
type Interned struct {
	name   string
	place  *place // nil if there is only a name, as in the labels that a program makes by the million
	id     ID
	visits atomic.Uint64
}

// place is all of a payload but its name.
type place struct {
	file, module, stack string
	line, column        int
	address             uint64
}

func (p *Payload) isOnlyName() bool { return *p == Payload{Name: p.Name} }

// newInterned copies the text, so that a substring does not pin what it was cut from.
func newInterned(content *Payload) *Interned {
	name, id := strings.Clone(content.Name), content.ID()
	if content.isOnlyName() {
		return &Interned{name: name, id: id}
	}
	both := &struct { // one allocation
		interned Interned
		place    place
	}{
		interned: Interned{name: name, id: id},
		place: place{
			file: strings.Clone(content.File), module: strings.Clone(content.Module), stack: strings.Clone(content.Stack),
			line: content.Line, column: content.Column, address: content.Address,
		},
	}
	both.interned.place = &both.place
	return &both.interned
}

// holds reports whether p is a copy of content. It is quicker than comparing p.Payload().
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
func (p *Interned) ID() ID { return p.id }
