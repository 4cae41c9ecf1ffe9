package payload

import (
	"errors"
	"hash/maphash"
	"math"
	"math/bits"
	"strings"
	"sync/atomic"

	"github.com/puzpuzpuz/xsync/v3"
)

// ErrEmpty is returned for a payload in which no field is set.
var ErrEmpty = errors.New("the payload is empty")

// Interned is the one copy of a payload in a [Table]. Within a table, two
// pointers are equal exactly when the payloads are.
type Interned struct {
	payload Payload
	id      ID
	next    *Interned
	visits  atomic.Uint64
}

// Visit counts a visit to p, and returns its number: 1, 2, 3 and so on.
func (p *Interned) Visit() uint64 { return p.visits.Add(1) }

// Payload returns the content of p.
func (p *Interned) Payload() Payload { return p.payload }

// Name returns the Name of the payload.
func (p *Interned) Name() string { return p.payload.Name }

// ID returns the universal ID of the payload.
func (p *Interned) ID() ID { return p.id }

// Table interns payloads by content, so those whose hashes collide stay apart.
// It is safe for concurrent use, and takes no lock for a known payload.
type Table struct {
	byContent *xsync.MapOf[uint64, *Interned] // chains, to which entries are only prepended
	byID      *xsync.MapOf[ID, *Interned]
	mask      uint64 // all ones, unless a test wants collisions
}

// NewTable returns an empty table.
func NewTable() *Table {
	return &Table{
		byContent: xsync.NewMapOfWithHasher[uint64, *Interned](func(hash, _ uint64) uint64 { return hash }),
		byID:      xsync.NewMapOfWithHasher[ID, *Interned](func(id ID, _ uint64) uint64 { return id.Lo }),
		mask:      math.MaxUint64,
	}
}

var seed = maphash.MakeSeed()

// quickHash is good only in this process, and takes a third of the time of ID.
func (p *Payload) quickHash() uint64 {
	mix := func(hash, n uint64) uint64 {
		hi, lo := bits.Mul64(hash^n, 0x9e3779b97f4a7c15)
		return hi ^ lo
	}
	hash := mix(maphash.String(seed, p.Name), uint64(p.Line)<<16^uint64(p.Column))
	hash = mix(mix(hash, maphash.String(seed, p.File)), p.Address)
	if p.Module != "" || p.Stack != "" {
		hash = mix(mix(hash, maphash.String(seed, p.Module)), maphash.String(seed, p.Stack))
	}
	return hash
}

func (p *Interned) find(content *Payload) *Interned {
	for p != nil && p.payload != *content {
		p = p.next
	}
	return p
}

// Intern returns the table's copy of p. The only error is [ErrEmpty].
func (t *Table) Intern(p Payload) (*Interned, error) {
	hash := p.quickHash() & t.mask
	chain, _ := t.byContent.Load(hash)
	if known := chain.find(&p); known != nil {
		return known, nil
	}
	if p == (Payload{}) {
		return nil, ErrEmpty
	}
	return t.add(hash, p), nil
}

func (t *Table) add(hash uint64, p Payload) (entry *Interned) {
	p.Name, p.File = strings.Clone(p.Name), strings.Clone(p.File)
	p.Module, p.Stack = strings.Clone(p.Module), strings.Clone(p.Stack)
	t.byContent.Compute(hash, func(chain *Interned, _ bool) (*Interned, bool) {
		if entry = chain.find(&p); entry != nil {
			return chain, false
		}
		// The ID is entered first, so whoever holds the entry can look it up.
		entry = &Interned{payload: p, id: p.ID(), next: chain}
		t.byID.LoadOrStore(entry.id, entry)
		return entry, false
	})
	return entry
}

// Lookup returns the payload that has the given ID: the first one interned,
// should two ever collide.
func (t *Table) Lookup(id ID) (*Interned, bool) { return t.byID.Load(id) }
