package tracefile

import (
	"fmt"
	"slices"

	"github.com/weft/weft/internal/format/record"
)

// ownDefinitions gathers the recorder's definitions, which tell of the whole run: notes,
// filters and the exit. Each is kept once.
type ownDefinitions struct {
	records []*record.Record
	known   map[string]bool
	stopped *record.Record // the latest; it is not among the records, since a cut must change it
}

// gather takes any block.
func (o *ownDefinitions) gather(b *Block) {
	if b.Type != Definitions || b.Process != 0 {
		return
	}
	var d decoder
	d.reset(b)
	for run := d.next(); len(run) > 0; run = d.next() {
		for _, r := range run {
			o.add(&record.Record{Header: r.Header, Args: slices.Clone(r.Args), Blob: slices.Clone(r.Blob)})
		}
	}
}

func (o *ownDefinitions) add(r *record.Record) {
	if r.Kind() == record.Stopped {
		o.stopped = r
		return
	}
	key := fmt.Sprint(r.Header, r.Args, string(r.Blob))
	if o.known[key] {
		return
	}
	if o.known == nil {
		o.known = make(map[string]bool)
	}
	o.known[key] = true
	o.records = append(o.records, r)
}

func (o *ownDefinitions) addAll(more *ownDefinitions) {
	for _, r := range more.records {
		o.add(r)
	}
}

func (o *ownDefinitions) blocks() (blocks []Block) {
	var e Encoder
	for i, r := range o.records {
		e.Add(r)
		if e.Full() || i == len(o.records)-1 {
			blocks = append(blocks, e.Finish(Block{Type: Definitions}))
		}
	}
	return blocks
}
