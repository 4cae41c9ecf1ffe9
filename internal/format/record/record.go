// Package record defines the unit that probes write, rings carry and files
// store. A record describes its own size, so everything between a probe and
// its decoder handles kinds that it has never heard of.
package record

// Source says which probe wrote a record, and so which decoder reads it.
type Source uint8

// The sources. Numbers are only ever added.
const (
	Transport Source = iota
	OMPT
	Go
	Kokkos
	XPTI
	NVTX
	MPI
	Sampler // the recorder itself; package sampled has its kinds

	Sources // how many there are
)

// Kind is a Source in the high byte and that source's own number in the low.
type Kind uint16

// Source returns the source that k belongs to.
func (k Kind) Source() Source { return Source(k >> 8) }

//go:generate go run ./genheader ../../capture/probe/runtime/transport.h WEFT_KIND_

// The kinds of the transport. Each comment lists the arguments, and after a semicolon the blob.
// Numbers and arguments are only ever added.
const (
	// On a track.
	TrackStart  Kind = 0x01 // thread ID
	TrackEnd    Kind = 0x02
	Lost        Kind = 0x03 // how many records were dropped here; in a ring, its header's mark of losses
	Stall       Kind = 0x04 // nanoseconds for which the thread has waited, until now, for room in its ring
	Overwritten Kind = 0x05 // none. The program overwrote the ring, and records are missing
	ProcessEnd  Kind = 0x06 // 1 if it still ran when its recording ended. One with no probe then has 0 and 1

	// Definitions.
	Process Kind = 0x10 // PID, and if it has a rank, 1 + rank and the number of ranks or 0; name NUL host
	String  Kind = 0x11 // ID; text
	Site    Kind = 0x12 // ID, line, offset; function NUL file NUL module. It is a code address
	Note    Kind = 0x13 // 0, or the revision of an [Addition]; text for the user
	Only    Kind = 0x14 // 0; a stream or group that --only named
	Exclude Kind = 0x15 // likewise for --exclude
	Exit    Kind = 0x16 // the command's exit status, or 128+N for signal N; the name of that signal

	// Stopped says that recording stopped at --max-size. It has that limit in bytes and, in the last generation,
	// how many events came after. Where `weft cut` left out the end, the limit is 0, and process 0 has a ProcessEnd.
	Stopped Kind = 0x17

	// Never in a file.
	Wrap    Kind = 0x20 // a lone header: the next record is at the start of the ring
	Module  Kind = 0x21 // ID; path NUL build ID
	Address Kind = 0x22 // ID, module ID, offset, 1 for the caller of a library's inlined code
	Gap     Kind = 0x23 // made by a reader where blocks of a track are missing; 1 if the file may stop there
	Resume  Kind = 0x24 // made by a reader where a file that holds only the end of a run takes up a track
)

// MaxBlob is the most bytes that one record can carry.
const MaxBlob = 256 << 10

// Header is the first word of a record:
//
//	bits  0-15  kind
//	bits 16-23  number of arguments
//	bits 24-30  how many of the first arguments are IDs of definitions
//	bit     31  whether a blob follows the arguments
//	bits 32-63  ID of the definition that names the record, or 0
type Header uint64

// The bits of a Header that count references, and that announce a blob.
const (
	RefBits Header = 0x7f << 24
	HasBlob Header = 1 << 31
)

// NewHeader returns the header of a record with no references and no blob.
func NewHeader(kind Kind, args int, site uint32) Header {
	return Header(kind) | Header(uint8(args))<<16 | Header(site)<<32
}

// Kind returns the kind of the record.
func (h Header) Kind() Kind { return Kind(h) }

// Args returns the number of arguments.
func (h Header) Args() int { return int(uint8(h >> 16)) }

// Refs returns how many of the first arguments are IDs of definitions.
func (h Header) Refs() int { return min(int(h&RefBits>>24), h.Args()) }

// Site returns the ID of the definition that names the record, or 0.
func (h Header) Site() uint32 { return uint32(h >> 32) }

// Record is a record taken apart. Its slices belong to whoever produced it.
type Record struct {
	Header
	Time int64 // nanoseconds since the start of the trace
	Args []uint64
	Blob []byte
}

// Arg returns argument i, or 0 if the record was written without it.
func (r *Record) Arg(i int) uint64 {
	if i < len(r.Args) {
		return r.Args[i]
	}
	return 0
}
