package recorder

import "sync"

// bodies is the memory of a generation's blocks. It is used again once they are written. As
// garbage it would be most of what a recorder makes, and have the collector run all the time.
type bodies struct {
	pages []*page
	free  []byte // of the last
}

// page holds a few of the usual bodies.
type page [64 << 10]byte

var pages = sync.Pool{New: func() any { return new(page) }}

// alloc returns room for a body of the current generation.
func (r *Recorder) alloc(size int) []byte { return r.current.bodies.alloc(size) }

func (b *bodies) alloc(size int) []byte {
	if size > len(page{})/2 { // it could leave most of a page empty
		return make([]byte, 0, size)
	}
	if size > len(b.free) {
		p := pages.Get().(*page)
		b.pages = append(b.pages, p)
		b.free = p[:]
	}
	body := b.free[:0:size]
	b.free = b.free[size:]
	return body
}

// release ends the life of all that alloc has returned.
func (b *bodies) release() {
	for _, p := range b.pages {
		pages.Put(p)
	}
	*b = bodies{}
}
