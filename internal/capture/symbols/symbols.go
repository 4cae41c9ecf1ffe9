// Package symbols turns the return address of a call into an OpenMP runtime
// into the function, file and line of the construct that made the call.
//
// Every rank on a node has a recorder, and a program's debug information can take
// gigabytes. So:
//
//  1. The tables that a file's units share are mapped, so ranks share their pages. Of the
//     rest, only the units that hold an address are read, and only a few are kept.
//  2. Nothing that points into a mapping leaves a Resolver's methods or outlives Release.
//  3. A mapped file can be truncated, so a fault costs a name and no more. What was read
//     from a file while it changed is not believed.
//  4. What does not fit under a limit on address space counts as absent.
package symbols

import (
	"bytes"
	"io/fs"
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
	keptImages = 32
	// activeImages is how many of those keep what has been read from them.
	activeImages = 4
)

// Resolver keeps the files that it has opened. It is fastest if the addresses of a
// module come together, and in order. The zero value is ready to use.
type Resolver struct {
	images     []*image // the most recently used last
	lackedRoom bool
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

func (r *Resolver) resolve(m *Module, offset uint64, describe func(*image, uint64) Place) (place Place) {
	if m == nil {
		return Place{Offset: offset}
	}
	m.mu.Lock()
	path, buildID, file := m.path, m.buildID, m.file
	m.mu.Unlock()
	place = Place{Module: path, Offset: offset}
	before := refusals.Load()
	defer func() { r.lackedRoom = r.lackedRoom || refusals.Load() != before }()
	// debug/elf and debug/dwarf may panic on a malformed file, and a truncated one raises
	// SIGBUS. Either must cost a name and not the trace.
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() { _ = recover() }()
	img := r.image(path, file)
	if img == nil || len(buildID) > 0 && !bytes.Equal(img.buildID, buildID) {
		return place
	}
	defer img.evict()
	if found := describe(img, offset); !img.changed() {
		place = found
	}
	place.Module = path
	return place
}

// image returns nil if the file cannot be read.
func (r *Resolver) image(path string, adopted *os.File) *image {
	file, info, err := reopen(path, adopted)
	if err != nil {
		return nil
	}
	img := r.take(info)
	if img != nil {
		file.Close()
	} else if f := newObject(file, info); f != nil {
		img = newImage(f, path)
	} else {
		return nil
	}
	if len(r.images) == keptImages {
		r.images[0].close()
		r.images = slices.Delete(r.images, 0, 1)
	}
	if len(r.images) >= activeImages {
		r.images[len(r.images)-activeImages].release()
	}
	r.images = append(r.images, img)
	return img
}

// take removes the image of a file from r, and returns it unless it is out of date.
func (r *Resolver) take(file fs.FileInfo) *image {
	i := slices.IndexFunc(r.images, func(known *image) bool { return os.SameFile(known.info, file) })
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

// Release frees what r has read, except for a small index of each file.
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
