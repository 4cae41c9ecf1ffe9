// Package symbols turns the return address of a call into an OpenMP runtime
// into the function, file and line of the construct that made the call.
package symbols

import (
	"bytes"
	"os"
	"slices"
	"sync"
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

// keptImages bounds a Resolver's memory and open files.
const keptImages = 32

// Resolver keeps the files that it has parsed. The zero value is ready to use.
type Resolver struct {
	images []*image // the most recently used last
}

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
	// debug/elf and debug/dwarf may panic on a malformed file, which must cost a
	// name and not the trace.
	defer func() { _ = recover() }()
	if img := r.image(path, file); img != nil && (len(buildID) == 0 || bytes.Equal(img.buildID, buildID)) {
		place = describe(img, offset)
	}
	place.Module = path
	return place
}

func (r *Resolver) image(path string, adopted *os.File) *image {
	file, info, err := reopen(path, adopted)
	if err != nil {
		return nil
	}
	var img *image
	if i := slices.IndexFunc(r.images, func(known *image) bool {
		return os.SameFile(known.info, info) && known.info.ModTime().Equal(info.ModTime())
	}); i >= 0 {
		file.Close()
		img = r.images[i]
		r.images = slices.Delete(r.images, i, i+1)
	} else if img = openImage(file, info, path); img == nil {
		return nil
	}
	if len(r.images) == keptImages {
		r.images[0].file.Close()
		r.images = slices.Delete(r.images, 0, 1)
	}
	r.images = append(r.images, img)
	return img
}

// Close releases the parsed files.
func (r *Resolver) Close() {
	for _, img := range r.images {
		img.file.Close()
	}
	r.images = nil
}
