package tracefile

import "github.com/weft/weft/internal/format/record"

// Identities is an alternative to [Reader.Read] that decodes no track. It gives found the
// definition of each process, and met the track of each block of records, in the order of the file, until either returns false.
//
// It reports whether it has named every process that Read would meet. It has not if the
// file is damaged before its end, or has records of a process that it does not define.
func (r *Reader) Identities(found func(process uint32, r *record.Record) bool, met func(process, track uint32) bool) (all bool) {
	s := r.scanner
	known := map[uint32]bool{0: true} // 0 is the recorder
	needsBody := func(b Block) bool { return b.Type == Definitions && !known[b.Process] }
	var d decoder
	all = true
	for {
		b, ok := s.skim(needsBody)
		if !ok {
			return all && s.err == nil
		}
		if s.skipped > 0 || b.Type == Records && !known[b.Process] {
			all = false
		}
		if b.Type == Records && !met(b.Process, b.Track) {
			return false
		}
		if !needsBody(b) || !b.isWithinLimits() {
			continue
		}
		if identity := d.find(&b, record.Process); identity != nil {
			known[b.Process] = true
			if !found(b.Process, identity) {
				return false
			}
		}
	}
}

// Definitions is an alternative to [Reader.Read] that decodes no track. It gives found
// every definition, in the order of the file, until that returns false.
func (r *Reader) Definitions(found func(*record.Record) bool) {
	isDefinitions := func(b Block) bool { return b.Type == Definitions }
	var d decoder
	for b, ok := r.scanner.skim(isDefinitions); ok; b, ok = r.scanner.skim(isDefinitions) {
		if !isDefinitions(b) || !b.isWithinLimits() {
			continue
		}
		d.reset(&b)
		for run := d.next(); len(run) > 0; run = d.next() {
			for i := range run {
				if !found(&run[i]) {
					return
				}
			}
		}
	}
}

// find returns the first record of a kind in a block, or nil.
func (d *decoder) find(b *Block, kind record.Kind) *record.Record {
	d.reset(b)
	for run := d.next(); len(run) > 0; run = d.next() {
		for i := range run {
			if run[i].Kind() == kind {
				return &run[i]
			}
		}
	}
	return nil
}
