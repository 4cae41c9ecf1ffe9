package symbols

import (
	"debug/elf"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
)

// object is an open ELF file.
type object struct {
	file     *os.File
	info     fs.FileInfo // as it was when it was opened
	elf      *elf.File
	sections map[*elf.Section]*section
}

// reopen returns a file that the caller owns.
func reopen(path string, adopted *os.File) (*os.File, fs.FileInfo, error) {
	if adopted != nil {
		path = fmt.Sprint("/proc/self/fd/", adopted.Fd())
	}
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil, nil, errors.Join(err, fs.ErrInvalid)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, nil, err
	}
	info, err := file.Stat()
	if err != nil {
		file.Close()
	}
	return file, info, err
}

// newObject takes over file, and returns nil unless it is ELF for a 64-bit
// little-endian machine, as all are on which weft records.
func newObject(file *os.File, info fs.FileInfo) *object {
	parsed, err := elf.NewFile(file)
	if err != nil || parsed.Class != elf.ELFCLASS64 || parsed.Data != elf.ELFDATA2LSB {
		file.Close()
		return nil
	}
	return &object{file, info, parsed, make(map[*elf.Section]*section)}
}

func openObject(path string) *object {
	file, info, err := reopen(path, nil)
	if err != nil {
		return nil
	}
	return newObject(file, info)
}

// changed reports whether the file has been written to since it was opened.
func (f *object) changed() bool {
	now, err := f.file.Stat()
	return err != nil || now.Size() != f.info.Size() || !now.ModTime().Equal(f.info.ModTime())
}

func (f *object) section(header *elf.Section) *section {
	if f.sections[header] == nil {
		f.sections[header] = openSection(f, header)
	}
	return f.sections[header]
}

func (f *object) named(name string) *section { return f.section(f.elf.Section(name)) }

func (f *object) release() {
	for _, s := range f.sections {
		s.release()
	}
}

func (f *object) evict() {
	for _, s := range f.sections {
		s.evict()
	}
}

// copyOf is for small sections. One that cannot be read counts as absent.
func (f *object) copyOf(name string) []byte {
	const small = 4 << 10
	data, _ := io.ReadAll(io.LimitReader(f.named(name).from(0), small))
	return data
}

func (f *object) close() {
	for _, s := range f.sections {
		s.free()
	}
	f.file.Close()
}
