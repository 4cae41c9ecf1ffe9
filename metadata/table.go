package metadata

// Invariants of a table:
//
//  1. Entries are only ever appended, under mu, and never change afterwards.
//     Readers therefore take no lock.
//  2. An entry is visible in byID before its ID is visible in ids, so an ID
//     that any goroutine holds can be looked up.

import (
	"errors"
	"math"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/puzpuzpuz/xsync/v3"
)

// ErrFull is wrapped by the error of any table or registry that has run out
// of IDs. None of them ever reuses one.
var ErrFull = errors.New("no IDs are left")

type table[T comparable] struct {
	ids   *xsync.MapOf[T, uint32]
	byID  atomic.Pointer[[]T]
	mu    sync.Mutex
	limit int
}

func newTable[T comparable]() *table[T] {
	t := &table[T]{ids: xsync.NewMapOf[T, uint32](), limit: math.MaxInt32}
	t.byID.Store(new([]T))
	return t
}

func (t *table[T]) add(entry T) (uint32, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if id, ok := t.ids.Load(entry); ok {
		return id, nil
	}
	entries := *t.byID.Load()
	if len(entries) >= t.limit {
		return 0, ErrFull
	}
	entries = append(entries, entry)
	t.byID.Store(&entries)
	t.ids.Store(entry, uint32(len(entries)))
	return uint32(len(entries)), nil
}

func (t *table[T]) lookup(id uint32) (entry T, ok bool) {
	if entries := *t.byID.Load(); id != 0 && uint64(id) <= uint64(len(entries)) {
		return entries[id-1], true
	}
	return entry, false
}

// StringID stands for a string in one [Strings] table. IDs count from 1.
type StringID uint32

// Strings interns strings by content. It is safe for concurrent use, and
// takes no lock for a string that it has seen.
type Strings struct{ table *table[string] }

// NewStrings returns an empty table.
func NewStrings() *Strings { return &Strings{newTable[string]()} }

// Intern returns the ID of s. The only error is [ErrFull].
func (t *Strings) Intern(s string) (StringID, error) {
	if id, ok := t.table.ids.Load(s); ok {
		return StringID(id), nil
	}
	// The copy keeps a substring from pinning the text that it was cut from.
	id, err := t.table.add(strings.Clone(s))
	return StringID(id), err
}

// Lookup returns the string that has the given ID.
func (t *Strings) Lookup(id StringID) (string, bool) { return t.table.lookup(uint32(id)) }

// ObjectID stands for a value in one [Objects] table. IDs count from 1.
type ObjectID uint32

// Objects interns typed values. Values of different kinds stay apart even
// when their bits are the same. It is safe for concurrent use.
type Objects struct{ table *table[Value] }

// NewObjects returns an empty table.
func NewObjects() *Objects { return &Objects{newTable[Value]()} }

// Intern returns the ID of v. The only error is [ErrFull].
func (t *Objects) Intern(v Value) (ObjectID, error) {
	if id, ok := t.table.ids.Load(v); ok {
		return ObjectID(id), nil
	}
	v.text = strings.Clone(v.text)
	id, err := t.table.add(v)
	return ObjectID(id), err
}

// Lookup returns the value that has the given ID.
func (t *Objects) Lookup(id ObjectID) (Value, bool) { return t.table.lookup(uint32(id)) }
