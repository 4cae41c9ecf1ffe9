package symbols

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"io"
	"os"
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

	mapping []byte // nil unless whole has been called
	data    []byte // the part of mapping that is the section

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
	if s.mapping != nil || s.repeated/maxPasses > s.size {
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

// dwarf64 in place of a length says that the length follows, in eight bytes.
const dwarf64 = 0xffffffff

// decodedPerByte is about how much memory a unit or a line table takes to decode, for each of its bytes.
const decodedPerByte = 8

// piece copies the unit or line table at offset, each of which starts with its length,
// and says where it ends. If that length is over limit, the copy is truncated and says
// limit in its place. The copy is nil if it cannot be had.
func (s *section) piece(offset, limit uint64) (data []byte, end uint64) {
	r := s.from(offset)
	var short uint32
	if binary.Read(r, binary.LittleEndian, &short) != nil {
		return nil, 0
	}
	length := uint64(short)
	start := binary.LittleEndian.AppendUint32(nil, uint32(min(length, limit)))
	if short == dwarf64 {
		if binary.Read(r, binary.LittleEndian, &length) != nil {
			return nil, 0
		}
		start = binary.LittleEndian.AppendUint32(nil, dwarf64)
		start = binary.LittleEndian.AppendUint64(start, min(length, limit))
	}
	body := offset + uint64(len(start))
	copied := min(length, limit)
	if body > s.size || length > s.size-body || copied > maxPiece || !hasRoom(copied*decodedPerByte) {
		return nil, 0
	}
	data = make([]byte, uint64(len(start))+copied)
	copy(data, start)
	if _, err := io.ReadFull(r, data[len(start):]); err != nil {
		return nil, 0
	}
	return data, body + length
}

// maxPiece is the longest unit or line table that is believed.
const maxPiece = 1 << 30

// evict lets go of the pages that have been read, if they can be had from the file again.
func (s *section) evict() {
	if s.mapping != nil && !s.compressed {
		evict(s.mapping)
	}
}

// release frees all that s holds. It can still be used.
func (s *section) release() {
	if s.mapping != nil {
		unmap(s.mapping)
	}
	*s = section{file: s.file, header: s.header, size: s.size, compressed: s.compressed}
}
