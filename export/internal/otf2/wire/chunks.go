package wire

// The sizes of chunk that readers take. No record is split between two.
const (
	smallestChunk = 256 << 10
	largestChunk  = 16 << 20
)

const (
	chunkHeader  = 0x03
	littleEndian = 0x42
	endOfFile    = 0x02
	endOfBuffer  = 0x01

	lastEventAt = 2 + 8 // in the header, after the number of the first
	headerSize  = lastEventAt + 8
	// reserve stays free in each chunk, for the zero that ends it or the marks that end the file.
	reserve = 8
)

// chunks divides a file into chunks of one size. All but the last are padded with zeros.
type chunks struct {
	out        File
	size, used int
	start      int64  // of the current one
	events     uint64 // so far; it stays 0 in a file of definitions
}

func newChunks(out File, size int) chunks {
	c := chunks{out: out, size: size}
	c.open()
	return c
}

func (c *chunks) open() {
	c.start = c.out.Append(fields{chunkHeader, littleEndian}.fixed64(c.events + 1).fixed64(0))
	c.used = headerSize
}

func (c *chunks) seal() { c.out.Patch(c.start+lastEventAt, fields{}.fixed64(c.events)) }

// makeRoom reports whether it had to start another chunk.
func (c *chunks) makeRoom(bytes int) (isNew bool) {
	if c.used+bytes+reserve <= c.size {
		return false
	}
	c.seal()
	c.out.Append(make([]byte, c.size-c.used))
	c.open()
	return true
}

func (c *chunks) add(data []byte) {
	c.out.Append(data)
	c.used += len(data)
}

func (c *chunks) close() {
	c.seal()
	c.out.Append([]byte{endOfFile, endOfBuffer})
}
