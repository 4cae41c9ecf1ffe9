package unwind

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/weft/weft/internal/capture/symbols"
)

// identity is what the kernel says of a mapped file.
type identity struct {
	path, buildID             string
	device, inode, generation uint64
}

// file is shared by all the regions that map it.
type file struct {
	identity
	users int // regions

	module *symbols.Module // nil until it is opened, or tried
	image  *image          // nil if it cannot be read
	rules  map[uint64]*rule
}

const (
	vdsoPath      = "[vdso]"
	deletedSuffix = " (deleted)"

	// maxIdle is how many files stay open for processes to come. A script runs the same programs again and again.
	maxIdle = 32

	// maxCached bounds the bytes of rules and entries that are kept.
	maxCached = 3 << 20

	mapEntryBytes = 32
	ruleBytes     = 64 + mapEntryBytes
)

// fileOf returns nil if m is of no file.
func (u *Unwinder) fileOf(m Mapping) *file {
	const lowest64Bit = 1 << 32 // a 32-bit process has another vdso
	isVDSO := m.Path == vdsoPath && m.Start >= lowest64Bit
	isFile := strings.HasPrefix(m.Path, "/") && !strings.HasPrefix(m.Path, "//")
	if !isVDSO && !isFile {
		return nil
	}
	id := identity{m.Path, string(m.BuildID), m.Device, m.Inode, m.Generation}
	f := u.files[id]
	if f != nil && f.isCurrent() {
		return f
	}
	if u.files == nil {
		u.files = make(map[identity]*file)
		u.open = make(map[*file]bool)
	}
	f = &file{identity: id}
	u.files[id] = f
	return f
}

// isCurrent reports whether what is known of f holds for a new mapping. A program can be written
// over between two runs, and a file that one process took with it can be found through the next.
func (f *file) isCurrent() bool {
	return f.module == nil || f.image != nil && !f.image.changed()
}

func (u *Unwinder) retain(f *file) {
	if f == nil {
		return
	}
	if f.users == 0 {
		u.idle = slices.DeleteFunc(u.idle, func(other *file) bool { return other == f })
	}
	f.users++
}

func (u *Unwinder) release(f *file) {
	if f == nil {
		return
	}
	f.users--
	if f.users > 0 {
		return
	}
	if f.image == nil {
		u.forget(f)
		return
	}
	u.idle = append(u.idle, f)
	if len(u.idle) > maxIdle {
		u.forget(u.idle[0])
		u.idle = slices.Delete(u.idle, 0, 1)
	}
}

func (u *Unwinder) forget(f *file) {
	f.close()
	delete(u.open, f)
	if u.files[f.identity] == f {
		delete(u.files, f.identity)
	}
}

// learn finds the rule for an address, and keeps it.
func (u *Unwinder) learn(f *file, pc, next uint64) *rule {
	if f.image == nil {
		return &deadEnd
	}
	if u.cached > maxCached {
		for other := range u.open {
			other.dropCaches()
		}
		u.cached = 0
	}
	r, err := f.image.ruleAt(pc, next)
	if err != nil {
		r = &deadEnd
		u.noteDamage(f)
	}
	if f.rules == nil {
		f.rules = make(map[uint64]*rule)
	}
	f.rules[pc] = r
	u.cached += r.size() + f.image.added
	f.image.added = 0
	return r
}

func (u *Unwinder) noteDamage(f *file) {
	if path := f.module.Path(); !slices.Contains(u.damaged, path) {
		u.damaged = append(u.damaged, path)
	}
}

func (f *file) dropCaches() {
	f.rules = nil
	f.image.dropCaches()
}

// open looks for the file that s has mapped at r, unless that has been done.
func (f *file) open(s *Space, r *region) {
	if f.module != nil {
		return
	}
	f.module = new(symbols.Module)
	path := strings.TrimSuffix(f.path, deletedSuffix)
	process := fmt.Sprint("/proc/", s.pid)
	for _, candidate := range []string{
		f.path,
		process + "/root" + f.path, // in a container
		process + "/exe",           // deleted or replaced
		fmt.Sprintf("%s/map_files/%x-%x", process, r.start, r.end), // likewise, but it takes a privilege
	} {
		if f.image = f.try(candidate, s.machine); f.image != nil {
			f.module.Describe(path, f.image.buildID)
			f.module.Adopt(f.image.file)
			s.unwinder.open[f] = true
			return
		}
	}
	// Whatever has the path now must not give names either, and no file has this build ID.
	f.module.Describe(path, []byte("not the file that was mapped"))
}

// try returns nil unless path leads to f.
func (f *file) try(path string, m *machine) *image {
	opened, err := openRegular(path)
	if err != nil {
		return nil
	}
	img := newImage(opened, f.path, m)
	if img == nil || !f.is(img) {
		opened.Close()
		return nil
	}
	return img
}

func (f *file) is(img *image) bool {
	switch {
	case f.path == vdsoPath:
		return true
	case f.buildID != "":
		return f.buildID == string(img.buildID)
	default: // not by device: on overlayfs and btrfs, stat gives another than the mapping has
		return hasInode(img.file, f.inode, f.generation)
	}
}

// addressOf returns the address in the file of a mapping's start, or failing that its offset.
func (f *file) addressOf(offset, length uint64) uint64 {
	if f.image == nil {
		return offset
	}
	return f.image.addressOf(offset, length)
}

func (f *file) close() {
	if f.module != nil {
		f.module.Close()
	}
	f.image = nil
	f.rules = nil
}

func openRegular(path string) (*os.File, error) {
	if path == vdsoPath {
		return copyVDSO()
	}
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() { // opening a device or a pipe has effects
		return nil, os.ErrInvalid
	}
	return os.Open(path)
}
