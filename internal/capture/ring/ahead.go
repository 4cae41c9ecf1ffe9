package ring

import "github.com/weft/weft/internal/format/record"

// StampAhead returns the latest stamp among the records that begin in the next words
// of the ring. It returns false unless the ring holds more than those.
func (r *Reader) StampAhead(words int) (latest uint64, more bool) {
	if !r.Snapshot() || r.head-r.tail <= uint64(words) {
		return 0, false
	}
	start := r.tail
	defer func() {
		r.tail = start
		r.Publish() // which ends a visit
	}()
	var rec record.Record
	for r.tail-start < uint64(words) {
		ticks, size, status := r.Peek(&rec)
		if status != OK {
			return 0, false
		}
		r.Consume(size)
		latest = max(latest, ticks)
	}
	return latest, true
}
