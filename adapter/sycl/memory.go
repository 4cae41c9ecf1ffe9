package sycl

import (
	"cmp"
	"slices"

	"github.com/weft/weft/internal/source/adapter"
	"github.com/weft/weft/internal/source/forward"
	"github.com/weft/weft/metadata"
	"github.com/weft/weft/payload"
	"github.com/weft/weft/stream"
)

// The spaces. usmSpace is of device or shared memory, where the calls that would
// tell which are not watched.
const (
	hostSpace   = "Host"
	bufferSpace = "Buffer"
	usmSpace    = "USM"
	deviceSpace = "Device" // a device_global or a pipe, which has no address
)

var usmSpaces = map[string]string{"urUSMHostAlloc": "USM host", "urUSMDeviceAlloc": "USM device", "urUSMSharedAlloc": "USM shared"}

// memory is what a process has allocated.
type memory struct {
	usm      []block                      // by address
	buffers  map[uint64]block             // by handle
	mappings map[[2]uint64]int            // by handle and address
	objects  map[uint64]*payload.Interned // where each buffer and image was made
}

type location struct {
	space   string
	address uint64
}

type block struct {
	location
	bytes uint64
	at    *payload.Interned
}

// allocation is the one that a thread is in.
type allocation struct {
	space   string
	mapping bool // the runtime tells of mapping a buffer as if that were one
}

type copying struct {
	bytes    uint64
	src, dst location
}

func (c *copying) attrs() []metadata.Attr {
	return []metadata.Attr{
		stream.KeyBytes.Uint(c.bytes), stream.KeySrcSpace.String(c.src.space), stream.KeySrcAddress.Uint(c.src.address),
		stream.KeyDstSpace.String(c.dst.space), stream.KeyDstAddress.Uint(c.dst.address),
	}
}

func (b block) attrs() []metadata.Attr {
	return []metadata.Attr{stream.KeySpace.String(b.space), stream.KeyAddress.Uint(b.address), stream.KeyBytes.Uint(b.bytes)}
}

func newMemory() memory {
	return memory{buffers: make(map[uint64]block), mappings: make(map[[2]uint64]int), objects: make(map[uint64]*payload.Interned)}
}

func (m *memory) searchUSM(address uint64) (int, bool) {
	return slices.BinarySearchFunc(m.usm, address, func(b block, address uint64) int { return cmp.Compare(b.address, address) })
}

// locate takes a pointer, or the handle of a buffer's memory.
func (p *process) locate(pointer, offset uint64) location {
	if b, ok := p.buffers[pointer]; ok {
		return location{b.space, b.address + offset}
	}
	i, exact := p.searchUSM(pointer)
	if !exact {
		i--
	}
	if i >= 0 && pointer-p.usm[i].address < p.usm[i].bytes {
		return location{p.usm[i].space, pointer}
	}
	if p.shared.Resumed { // it may have been allocated before the trace
		return location{adapter.Unknown, pointer}
	}
	return location{hostSpace, pointer}
}

func (t *thread) allocation(n *forward.Notice) {
	handle, b := number(n, rawHandle), block{location{address: number(n, rawPointer)}, number(n, rawSize), n.Payload}
	isUSM, kind := n.Event != 0, Alloc
	if !isUSM {
		if t.isMapping(n.Type, handle, b.address) {
			return
		}
		b.at = t.Named("buffer")
		if c := t.submitting; c != nil && t.objects[c.object] != nil {
			b.at = t.objects[c.object]
		}
	}
	var attrs []metadata.Attr
	switch n.Type {
	case stream.MemAllocBegin:
		t.allocating = allocation{}
	case stream.MemAllocEnd:
		b.address = cmp.Or(b.address, handle)
		if b.address != 0 { // otherwise it failed
			b.space = t.spaceOf(n)
			t.add(b, isUSM, handle)
			attrs = b.attrs()
		}
	case stream.MemReleaseBegin:
		if known, ok := t.remove(b.address, isUSM, handle); ok {
			attrs = known.attrs()
			if !isUSM {
				b.at = known.at
			}
		}
		fallthrough
	default:
		kind = Free
	}
	t.Replay(n, t.point(n.Type, kind, stream.Overhead, b.at), 0, 0, attrs...)
}

func (t *thread) spaceOf(n *forward.Notice) string {
	switch {
	case n.Event == 0:
		return bufferSpace
	case text(n, rawRole) == "malloc_host":
		return usmSpaces["urUSMHostAlloc"]
	default:
		return cmp.Or(t.allocating.space, usmSpace)
	}
}

// isMapping also keeps count of them. A mapping has its handle from the start.
func (t *thread) isMapping(what stream.Type, handle, address uint64) bool {
	key := [2]uint64{handle, address}
	switch {
	case what == stream.MemAllocBegin:
		t.allocating.mapping = handle != 0
	case what == stream.MemAllocEnd && t.allocating.mapping:
		t.mappings[key]++
	case what == stream.MemReleaseBegin:
		t.allocating.mapping = t.mappings[key] > 0
		t.mappings[key]--
		if t.mappings[key] <= 0 {
			delete(t.mappings, key)
		}
	}
	return t.allocating.mapping
}

func (m *memory) add(b block, isUSM bool, handle uint64) {
	if !isUSM {
		m.buffers[handle] = b
	} else if i, known := m.searchUSM(b.address); known {
		m.usm[i] = b
	} else {
		m.usm = slices.Insert(m.usm, i, b)
	}
}

func (m *memory) remove(address uint64, isUSM bool, handle uint64) (b block, known bool) {
	if !isUSM {
		b, known = m.buffers[handle]
		delete(m.buffers, handle)
		return b, known
	}
	i, known := m.searchUSM(address)
	if known {
		b = m.usm[i]
		m.usm = slices.Delete(m.usm, i, i+1)
	}
	return b, known
}

// object names all that happens to a buffer or an image after where it was made.
func (t *thread) object(n *forward.Notice, kind stream.Kind) {
	handle, attrs := number(n, rawObject), appendAccess(nil, n)
	at := cmp.Or(t.objects[handle], t.Named(kind.String()))
	switch n.Type {
	case stream.MemObjectConstruct:
		at = t.rename(n.Payload, kind.String())
		t.objects[handle] = at
		if kind == Buffer {
			attrs = append(attrs, stream.KeyBytes.Uint(number(n, rawSize)))
		}
	case stream.MemObjectDestruct:
		delete(t.objects, handle)
	case stream.MemObjectAccessor:
		at, kind = t.rename(n.Payload, "accessor"), Accessor
	}
	t.Replay(n, t.point(n.Type, kind, stream.Overhead, at), 0, 0, attrs...)
}
