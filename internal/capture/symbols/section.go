package symbols

import (
	"bytes"
	"debug/elf"
	"io"
	"os"
	"slices"
	"strings"
)

// oldCompressedPrefix is how linkers marked a compressed section before ELF had a flag for it.
const oldCompressedPrefix = ".zdebug_"

// section gives the contents of an ELF section, whole or a piece at a time. The zero
// value is an empty section.
type section struct {
	file       *os.File
	header     *elf.Section
	size       uint64 // once it is decompressed
	compressed bool
	isSampled  bool // any piece may be needed at any time, so it is had whole

	mapping []byte // nil unless whole has been called
	data    []byte // the part of mapping that is the section

	copies []copied // the latest last

	stream   io.ReadSeeker // nil until a piece is read
	position uint64        // of stream
	repeated uint64        // how many bytes stream has had to decompress again
}

// openSection returns an empty section if header is nil, or is not within the file.
func openSection(f *object, header *elf.Section) *section {
	fileSize := uint64(f.info.Size())
	if header == nil || header.Type == elf.SHT_NOBITS || header.Offset > fileSize || header.FileSize > fileSize-header.Offset {
		return new(section)
	}
	header.Open() // sets the size of a section that is compressed in the old way
	compressed := header.Flags&elf.SHF_COMPRESSED != 0 || strings.HasPrefix(header.Name, oldCompressedPrefix)
	return &section{file: f.file, header: header, size: header.Size, compressed: compressed}
}

// whole returns the contents, which are valid until release, or nil if they cannot be had.
func (s *section) whole() []byte {
	if s.mapping != nil || s.size == 0 || !hasRoom(s.size) {
		return s.data
	}
	if s.compressed {
		s.decompress()
		return s.data
	}
	lead := s.header.Offset % uint64(os.Getpagesize())
	if mapping, err := mapFile(s.file, s.header.Offset-lead, lead+s.size); err == nil {
		s.mapping = mapping
		s.data = mapping[lead:]
	}
	return s.data
}

// fits reports whether there is room for the whole. It maps what it need not decompress.
func (s *section) fits() bool {
	if s.compressed {
		return s.mapping != nil || hasRoom(s.size)
	}
	return s.size == 0 || s.whole() != nil
}

// decompress keeps what comes before any damage.
func (s *section) decompress() {
	mapping, err := mapBlank(s.size)
	if err != nil {
		return
	}
	s.mapping = mapping
	n, _ := io.ReadFull(s.header.Open(), mapping)
	s.data = mapping[:n]
	s.stream = nil
}

// maxPasses is how many times over a section is decompressed for its pieces before it is kept whole.
const maxPasses = 4

// from returns a reader of the contents from offset on. A decompressor can only go
// back by starting again, so pieces are best read in order.
func (s *section) from(offset uint64) io.Reader {
	if offset >= s.size {
		return bytes.NewReader(nil)
	}
	if !s.compressed {
		return io.NewSectionReader(s.header, int64(offset), int64(s.size-offset))
	}
	if offset < s.position {
		s.repeated += s.position
	}
	if s.mapping != nil || s.isSampled || s.repeated/maxPasses > s.size {
		data := s.whole()
		return bytes.NewReader(data[min(offset, uint64(len(data))):])
	}
	if s.stream == nil {
		s.stream = s.header.Open()
	}
	if _, err := s.stream.Seek(int64(offset), io.SeekStart); err != nil {
		s.position = s.size // it has given up somewhere, and must start again
		s.stream = nil
		return bytes.NewReader(nil)
	}
	s.position = offset
	return (*sectionStream)(s)
}

// sectionStream reads on from a section's position.
type sectionStream section

func (s *sectionStream) Read(p []byte) (int, error) {
	n, err := s.stream.Read(p)
	s.position += uint64(n)
	return n, err
}

// head copies at most size bytes of the unit or line table at offset, each of which starts
// with its length, and says where that ends. The copy is nil if it cannot be had.
func (s *section) head(offset, size uint64) (data []byte, end uint64) {
	r := s.from(offset)
	data = make([]byte, 4, 12)
	if _, err := io.ReadFull(r, data); err != nil {
		return nil, 0
	}
	if numberAt(data, 0, 4) == dwarf64 {
		data = data[:12]
		if _, err := io.ReadFull(r, data[4:]); err != nil {
			return nil, 0
		}
	}
	c := cursor{data: data}
	length, _ := c.length()
	body := offset + c.at
	copied := min(length, size)
	if body > s.size || length > s.size-body || !hasRoom(copied*decodedPerByte) {
		return nil, 0
	}
	data = append(data, make([]byte, copied)...)
	if _, err := io.ReadFull(r, data[c.at:]); err != nil {
		return nil, 0
	}
	return data, body + length
}

// decodedPerByte is about how much memory a copy of a unit or a line table takes with its index, for each of its bytes.
const decodedPerByte = 4

// piece returns the unit or line table at offset, or nil. It is valid until release.
func (s *section) piece(offset uint64) []byte {
	if s.mapping != nil || s.isSampled && s.whole() != nil {
		c := cursor{s.data, offset}
		length, _ := c.length()
		if c.take(length) == nil {
			return nil
		}
		return s.data[offset:c.at]
	}
	if i := slices.IndexFunc(s.copies, func(p copied) bool { return p.offset == offset }); i >= 0 {
		return s.copies[i].data
	}
	data, _ := s.head(offset, maxPiece)
	s.keep(copied{offset, data})
	return data
}

type copied struct {
	offset uint64
	data   []byte
}

// These bound the pieces that are kept, apart from the last two. One that is not compressed is quickly read again.
const keptCopyBytes, keptPlainBytes = 4 << 20, 256 << 10

// keep drops the oldest copies to make room. The one before p always stays, since a
// function's code and its name can be in two units.
func (s *section) keep(p copied) {
	s.copies = append(s.copies, p)
	room := keptPlainBytes
	if s.compressed {
		room = keptCopyBytes
	}
	size := 0
	for i, older := range slices.Backward(s.copies[:max(len(s.copies)-2, 0)]) {
		if size += len(older.data); size > room {
			s.copies = slices.Delete(s.copies, 0, i+1)
			return
		}
	}
}

// maxPiece is the longest unit or line table that is believed.
const maxPiece = 1 << 30

// evict lets go of the pages that have been read, if they can be had from the file again.
func (s *section) evict() {
	if s.mapping != nil && !s.compressed {
		evict(s.mapping)
	}
}

// release frees what s holds, unless samples would have it decompressed again. It can still be used.
func (s *section) release() {
	if !s.isSampled || !s.compressed {
		s.free()
	}
}

func (s *section) free() {
	if s.mapping != nil {
		unmap(s.mapping)
	}
	*s = section{file: s.file, header: s.header, size: s.size, compressed: s.compressed, isSampled: s.isSampled}
}

// pager keeps a long pass over a mapped section from leaving all of it in memory.
type pager struct {
	section   *section
	evictedAt uint64
}

func (p *pager) reach(offset uint64) {
	const stride = 4 << 20
	if offset-p.evictedAt > stride {
		p.section.evict()
		p.evictedAt = offset
	}
}
