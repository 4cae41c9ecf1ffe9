package tracefile

// Resumption follows the header of a file that holds only the end of a run.
type Resumption struct {
	Generation uint32 // the first that is kept
	From       int64  // the time from which all is kept
	Events     uint64 // how many came before
}

// ResumptionSize is the number of bytes that one takes.
const ResumptionSize = blockHeaderSize + 8

// Append appends r as it is stored.
func (r Resumption) Append(out []byte) []byte {
	b := Block{Type: resumption, Generation: r.Generation, First: r.From, Last: r.From, Body: le.AppendUint64(nil, r.Events)}
	return b.Append(out)
}

// resumption takes the next block if it is a whole one of that type.
func (s *scanner) resumption() (r Resumption, ok bool) {
	b, ok := s.peekBlock()
	if !ok || b.Type != resumption || len(b.Body) < 8 || b.First < 0 || b.First > MaxTime {
		return r, false
	}
	s.discard(blockHeaderSize + len(b.Body))
	return Resumption{b.Generation, b.First, le.Uint64(b.Body)}, true
}
