package symbols

// Samples bring new addresses, in any module, for as long as a program runs. So what has been
// read for them is kept, within these bounds, which hold for all of a Resolver's modules together.

const (
	// maxDecompressed bounds the compressed debug information that is kept for samples.
	maxDecompressed = 6 << 20

	// maxIndexes bounds the indexes of units and the names. A unit's is about a fiftieth of its size.
	maxIndexes = 4 << 20

	// minLookupsKept is how long they stay even so, since one huge unit can exceed that alone.
	minLookupsKept = 64

	// maxMapped bounds the pages of mapped files that are in memory.
	maxMapped = 8 << 20

	// lookupsPerCheck is how often those are counted, which takes longer than most look-ups.
	lookupsPerCheck = 16
)

// budget is what a Resolver knows of its memory.
type budget struct {
	lookups, sinceForgetting int
	indexes                  int    // their size after the last look-up
	baseline                 uint64 // the process's mapped pages after the last eviction, in bytes
}

func (r *Resolver) decompressed() (size uint64) {
	for _, img := range r.images {
		size += img.decompressed
	}
	return size
}

// trim follows the look-up of a sampled address.
func (r *Resolver) trim() {
	const oneFunction = 4 << 10 // an index that grows by more has had a pass over a unit
	indexes := 0
	for _, img := range r.images {
		indexes += img.indexSize()
	}
	hasReadMuch := indexes-r.indexes > oneFunction
	r.indexes = indexes
	r.sinceForgetting++
	if indexes > maxIndexes && r.sinceForgetting >= minLookupsKept {
		r.sinceForgetting = 0
		r.forgetOldest()
	}
	r.lookups++
	if !hasReadMuch && r.lookups%lookupsPerCheck != 0 {
		return
	}
	mapped := mappedResident()
	r.baseline = min(r.baseline, mapped)
	if r.baseline == 0 || mapped > r.baseline+maxMapped {
		for _, img := range r.images {
			img.evict()
		}
		r.baseline = mappedResident()
	}
}

// forgetOldest frees half of maxIndexes, so that it is seldom needed.
func (r *Resolver) forgetOldest() {
	for _, img := range r.images {
		if r.indexes <= maxIndexes/2 {
			return
		}
		r.indexes -= img.indexSize()
		img.forget()
	}
}
