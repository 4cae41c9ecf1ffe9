package payload

import (
	"cmp"
	"strings"
	"sync/atomic"
)

// Interned is the one copy of a payload in a [Table]. Within a table, two
// pointers are equal exactly when the payloads are.
type Interned struct {
	firstPoint atomic.Uint32 //nolint:unused // package stream finds it by its place, which must be the first

	name   string
	place  *place             // nil if there is only a name, as in the labels that a program makes by the million
	id     atomic.Pointer[ID] // nil until it is asked for
	visits atomic.Uint64
}

// place is all of a payload but its name.
type place struct {
	file, module, stack string
	line, column        int
	address             uint64
}

func (p *Payload) isOnlyName() bool { return *p == Payload{Name: p.Name} }

// newInterned copies the text, so that a substring does not pin what it was cut from. Payloads mostly come a
// file at a time, so it shares what text it can with the one that came before, which saves allocations.
func newInterned(content *Payload, before *Interned) *Interned {
	name := copyOrShare(content.Name, before.name)
	if content.isOnlyName() {
		return &Interned{name: name}
	}
	both := new(struct { // one allocation
		interned Interned
		place    place
	})
	at := &both.place
	both.interned.name, both.interned.place = name, at
	earlier := cmp.Or(before.place, at)
	at.file = copyOrShare(content.File, earlier.file)
	at.module = copyOrShare(content.Module, earlier.module)
	at.stack = strings.Clone(content.Stack)
	at.line, at.column = content.Line, content.Column
	at.address = content.Address
	return &both.interned
}

func copyOrShare(text, owned string) string {
	if text == owned {
		return owned
	}
	return strings.Clone(text)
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
