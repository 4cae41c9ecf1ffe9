package payload

// Invariants of a Table:
//
//  1. Entries are added under mu, and never change or go away. Readers take no lock.
//  2. Few programs look payloads up by ID, so byID is empty, and no ID is worked out, until
//     one does. Once indexed is set, an entry is in byID before it is in byContent, so
//     whoever holds an entry can look it up.

import (
	"cmp"
	"errors"
	"hash/maphash"
	"math"
	"math/bits"
	"sync"
	"sync/atomic"

	"github.com/weft/weft/internal/hashset"
)

// ErrEmpty is returned for a payload in which no field is set.
var ErrEmpty = errors.New("the payload is empty")

// Table interns payloads by content, so those whose hashes collide stay apart.
// It is safe for concurrent use, and takes no lock for a known payload.
type Table struct {
	byContent hashset.Set[Interned] // finds one in half the time of a general map: see BenchmarkIntern
	byID      hashset.Set[Interned]
	indexed   atomic.Bool
	mask      uint64 // all ones, unless a test wants collisions
	mu        sync.Mutex
	last      *Interned // the one that was added last; guarded by mu
}

// NewTable returns an empty table.
func NewTable() *Table { return &Table{mask: math.MaxUint64} }

var seed = maphash.MakeSeed()

// quickHash is good only in this process, and takes under half the time of maphash.Comparable: see BenchmarkHash.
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

// Intern returns the table's copy of p. The only error is [ErrEmpty].
func (t *Table) Intern(p Payload) (*Interned, error) {
	hash := p.quickHash() & t.mask
	if known := t.findContent(hash, &p); known != nil {
		return known, nil
	}
	if p == (Payload{}) {
		return nil, ErrEmpty
	}
	return t.add(hash, &p), nil
}

func (t *Table) findContent(hash uint64, content *Payload) *Interned {
	return t.byContent.Find(hash, func(entry *Interned) bool { return entry.holds(content) })
}

func (t *Table) add(hash uint64, content *Payload) *Interned {
	t.mu.Lock()
	defer t.mu.Unlock()
	if known := t.findContent(hash, content); known != nil {
		return known
	}
	entry := newInterned(content, cmp.Or(t.last, new(Interned)))
	if t.indexed.Load() {
		t.index(entry)
	}
	t.byContent.Add(hash, entry)
	t.last = entry
	return entry
}

// Lookup returns the payload that has the given ID: the first one interned,
// should two ever collide. The first call indexes the table; later ones take no lock.
func (t *Table) Lookup(id ID) (*Interned, bool) {
	if !t.indexed.Load() {
		t.indexAll()
	}
	entry := t.findID(id)
	return entry, entry != nil
}

func (t *Table) findID(id ID) *Interned {
	return t.byID.Find(id.Lo, func(entry *Interned) bool { return entry.ID() == id })
}

func (t *Table) indexAll() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.indexed.Load() {
		return
	}
	for _, entry := range t.byContent.All() {
		t.index(entry)
	}
	t.indexed.Store(true)
}

// index needs mu.
func (t *Table) index(entry *Interned) {
	if id := entry.ID(); t.findID(id) == nil {
		t.byID.Add(id.Lo, entry)
	}
}
