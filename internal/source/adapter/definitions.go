package adapter

import "github.com/weft/weft/payload"

// ByID is a map from the IDs of a process's definitions. Probes count those out from 1, so
// most values lie in pages and cost only their own size. IDs that are far ahead of how many
// there are go in a map, since a file may hold any. The zero value is empty.
type ByID[V any] struct {
	pages  []*page[V] // nil where there is no value
	sparse map[uint32]V
	added  uint64 // how many IDs have been given a value
}

type page[V any] struct {
	used   uint64 // a bit for each value
	values [pageSize]V
}

const (
	pageSize = 64

	// An ID gets a page if it is below alwaysPaged + maxSpread * added.
	alwaysPaged = 16 * pageSize
	maxSpread   = 4
)

func bitOf(id uint32) uint64 { return 1 << (id % pageSize) }

// pageOf returns the page that holds a value for id, or nil.
func (b *ByID[V]) pageOf(id uint32) *page[V] {
	if i := int(id / pageSize); i < len(b.pages) {
		if p := b.pages[i]; p != nil && p.used&bitOf(id) != 0 {
			return p
		}
	}
	return nil
}

// Lookup returns the value of id, and whether it has one.
func (b *ByID[V]) Lookup(id uint32) (V, bool) {
	if p := b.pageOf(id); p != nil {
		return p.values[id%pageSize], true
	}
	value, ok := b.sparse[id]
	return value, ok
}

// Get returns the value of id, or the zero value.
func (b *ByID[V]) Get(id uint32) V {
	if p := b.pageOf(id); p != nil {
		return p.values[id%pageSize]
	}
	return b.sparse[id]
}

// Set gives id a value.
func (b *ByID[V]) Set(id uint32, value V) {
	if _, known := b.Lookup(id); !known {
		b.added++
	}
	if uint64(id) >= alwaysPaged+maxSpread*b.added {
		if b.sparse == nil {
			b.sparse = make(map[uint32]V)
		}
		b.sparse[id] = value
		return
	}
	delete(b.sparse, id)
	i := int(id / pageSize)
	for len(b.pages) <= i {
		b.pages = append(b.pages, nil)
	}
	if b.pages[i] == nil {
		b.pages[i] = new(page[V])
	}
	b.pages[i].used |= bitOf(id)
	b.pages[i].values[id%pageSize] = value
}

// Delete removes the value of id, if it has one.
func (b *ByID[V]) Delete(id uint32) {
	p := b.pageOf(id)
	if p == nil {
		delete(b.sparse, id)
		return
	}
	var zero V
	p.values[id%pageSize] = zero
	p.used &^= bitOf(id)
	if p.used == 0 {
		b.pages[id/pageSize] = nil
	}
}

// Strings holds the strings that a process has defined. A program may have millions of
// names, so a decoder that has made a payload of one calls [Strings.Share] or
// [Strings.Release], and the text is kept only once. The zero value is empty.
type Strings struct {
	texts    ByID[string]
	shared   ByID[*payload.Interned] // its name is the text
	released ByID[struct{}]
}

// Define sets the text of id. Each generation of a file defines again what it uses.
func (s *Strings) Define(id uint32, text []byte) {
	if _, released := s.released.Lookup(id); released {
		return
	}
	if known, defined := s.Lookup(id); defined && known == string(text) {
		return
	}
	s.shared.Delete(id)
	s.texts.Set(id, string(text))
}

// Lookup returns the text of id, and whether it is defined.
func (s *Strings) Lookup(id uint32) (text string, defined bool) {
	if text, ok := s.texts.Lookup(id); ok {
		return text, true
	}
	if named := s.shared.Get(id); named != nil {
		return named.Name(), true
	}
	return "", false
}

// Get returns the text of id, or "".
func (s *Strings) Get(id uint32) string {
	text, _ := s.Lookup(id)
	return text
}

// Share drops the table's own copy of a text, if that is the name of a payload.
func (s *Strings) Share(id uint32, named *payload.Interned) {
	if text, ok := s.texts.Lookup(id); ok && text == named.Name() {
		s.texts.Delete(id)
		s.shared.Set(id, named)
	}
}

// Release forgets for good a text that will not be asked for again.
func (s *Strings) Release(id uint32) {
	s.texts.Delete(id)
	s.shared.Delete(id)
	s.released.Set(id, struct{}{})
}
