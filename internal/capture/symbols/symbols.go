// Package symbols gives addresses their functions, files and lines: those in sampled stacks,
// and the return addresses of calls into a runtime, which stand for the constructs that made them.
//
// Every rank on a node has a recorder, and a program's debug information can take
// gigabytes. So:
//
//  1. Files are mapped, so ranks share their pages. Only the units that hold an address are
//     read, and of those only a small index is kept. budget.go bounds both for samples.
//  2. Nothing that points into a mapping leaves a Resolver's methods or outlives Release.
//  3. A mapped file can be truncated, so a fault costs a name and no more. What was read
//     from a file while it changed is not believed.
//  4. What does not fit under a limit on address space counts as absent.
package symbols

import (
	"bytes"
	"os"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"
)

// Module is an executable or library as a traced process had it loaded. One
// goroutine may fill it in while another resolves addresses in it.
type Module struct {
	mu      sync.Mutex
	path    string
	buildID []byte
	file    *os.File
}

// Describe sets the path, and the build ID that was in memory.
func (m *Module) Describe(path string, buildID []byte) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.path, m.buildID = path, slices.Clone(buildID)
}

// Path returns the path that Describe set, or "" for a nil Module.
func (m *Module) Path() string {
	if m == nil {
		return ""
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.path
}

// Adopt gives m its open file, which serves even if the path has gone.
func (m *Module) Adopt(file *os.File) {
	m.Close()
	m.mu.Lock()
	defer m.mu.Unlock()
	m.file = file
}

// Close closes the adopted file.
func (m *Module) Close() {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.file != nil {
		m.file.Close()
		m.file = nil
	}
}

// Place is what is known of an address. Only Module and Offset are always set.
type Place struct {
	Function string
	File     string
	Line     int
	Module   string
	Offset   uint64
}

const (
	// keptImages is how many modules a Resolver has open.
	keptImages = 96
	// activeImages is how many of those keep what has been read from them for constructs.
	activeImages = 4
)

// Resolver keeps the files that it has opened. It is fastest if the addresses of a
// module come together, and in order. The zero value is ready to use.
type Resolver struct {
	images     []*image // the most recently used last
	lackedRoom bool
	budget
}

// refusals counts what did not fit under the limit on address space, which is the whole process's.
var refusals atomic.Uint64

// LackedRoom reports whether a place has lacked a name or a line for want of address space.
func (r *Resolver) LackedRoom() bool { return r.lackedRoom }

// ReturnAddress describes the call that returns to offset in m, which is nil
// for code outside any module. If the module's file cannot be read, or is no
// longer the one that was loaded, the place has no function and no line.
func (r *Resolver) ReturnAddress(m *Module, offset uint64) Place {
	return r.resolve(m, offset, (*image).construct)
}

func (r *Resolver) resolve(m *Module, offset uint64, describe func(*image, uint64) Place) Place {
	before := refusals.Load()
	var place Place
	isBelieved := r.consult(m, func(img *image) {
		defer img.evict()
		place = describe(img, offset)
		if img.indexSize() > maxIndexes {
			img.forget()
		}
	})
	r.lackedRoom = r.lackedRoom || refusals.Load() != before
	if !isBelieved {
		place = Place{Offset: offset}
	}
	place.Module = m.Path()
	return place
}

// identity is a module as it was at one time.
type identity struct {
	module  *Module
	path    string
	adopted *os.File
}

// consult has read look at m's file, and reports whether what it found can be believed.
func (r *Resolver) consult(m *Module, read func(*image)) (isBelieved bool) {
	if m == nil {
		return false
	}
	m.mu.Lock()
	id, buildID := identity{m, m.path, m.file}, m.buildID
	m.mu.Unlock()
	// Package elf may panic on a malformed file, and a truncated one raises SIGBUS.
	// Either must cost a name and not the trace.
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() { _ = recover() }()
	img := r.image(id)
	if img == nil || len(buildID) > 0 && !bytes.Equal(img.buildID, buildID) {
		return false
	}
	read(img)
	return !img.changed()
}

// image returns nil if the file cannot be read.
func (r *Resolver) image(id identity) *image {
	img := r.take(func(known *image) bool { return known.openedFor == id })
	if img == nil {
		img = r.open(id)
	}
	if img == nil {
		return nil
	}
	img.openedFor = id
	if len(r.images) == keptImages {
		r.images[0].close()
		r.images = slices.Delete(r.images, 0, 1)
	}
	if i := len(r.images) - activeImages; i >= 0 && !r.images[i].isSampled {
		r.images[i].release()
		r.images[i].starts = nil
	}
	r.images = append(r.images, img)
	return img
}

// open takes the image of a module's file from r, or makes one. It returns nil if it cannot.
func (r *Resolver) open(id identity) *image {
	file, info, err := reopen(id.path, id.adopted)
	if err != nil {
		return nil
	}
	if img := r.take(func(known *image) bool { return os.SameFile(known.info, info) }); img != nil {
		file.Close()
		return img
	}
	if f := newObject(file, info); f != nil {
		return newImage(f, id.path)
	}
	return nil
}

// take removes an image from r, and returns it unless it is out of date.
func (r *Resolver) take(matches func(*image) bool) *image {
	i := slices.IndexFunc(r.images, matches)
	if i < 0 {
		return nil
	}
	img := r.images[i]
	r.images = slices.Delete(r.images, i, i+1)
	if img.changed() {
		img.close()
		return nil
	}
	return img
}

// Release unmaps the files, and frees what r has read for constructs, except for a small index
// of each file. It keeps what samples need, so it adds only some page faults to their next look-ups.
func (r *Resolver) Release() {
	for _, img := range r.images {
		img.release()
	}
}

// Close closes the files.
func (r *Resolver) Close() {
	for _, img := range r.images {
		img.close()
	}
	r.images = nil
}
