package payload

import (
	"errors"
	"strings"

	"github.com/puzpuzpuz/xsync/v3"
)

// ErrEmpty is returned for a payload in which no field is set.
var ErrEmpty = errors.New("the payload is empty")

// Interned is the one copy of a payload in a [Table]. Within a table, two
// pointers are equal exactly when the payloads are.
type Interned struct {
	payload Payload
	id      ID
}

// Payload returns the content of p.
func (p *Interned) Payload() Payload { return p.payload }

// Name returns the Name of the payload.
func (p *Interned) Name() string { return p.payload.Name }

// ID returns the universal ID of the payload.
func (p *Interned) ID() ID { return p.id }

// Table interns payloads by content, so those whose IDs collide stay apart.
// It is safe for concurrent use, and takes no lock for a known payload.
type Table struct {
	byContent *xsync.MapOf[Payload, *Interned]
	byID      *xsync.MapOf[ID, *Interned]
	hash      func(Payload) ID
}

// NewTable returns an empty table.
func NewTable() *Table {
	return &Table{
		byContent: xsync.NewMapOf[Payload, *Interned](),
		byID:      xsync.NewMapOf[ID, *Interned](),
		hash:      Payload.ID,
	}
}

// Intern returns the table's copy of p. The only error is [ErrEmpty].
func (t *Table) Intern(p Payload) (*Interned, error) {
	if known, ok := t.byContent.Load(p); ok {
		return known, nil
	}
	if p == (Payload{}) {
		return nil, ErrEmpty
	}
	p.Name, p.File = strings.Clone(p.Name), strings.Clone(p.File)
	p.Module, p.Stack = strings.Clone(p.Module), strings.Clone(p.Stack)
	known, _ := t.byContent.LoadOrCompute(p, func() *Interned {
		// The ID is entered first, so whoever holds the result can look it up.
		fresh := &Interned{payload: p, id: t.hash(p)}
		t.byID.LoadOrStore(fresh.id, fresh)
		return fresh
	})
	return known, nil
}

// Lookup returns the payload that has the given ID: the first one interned,
// should two ever collide.
func (t *Table) Lookup(id ID) (*Interned, bool) { return t.byID.Load(id) }
