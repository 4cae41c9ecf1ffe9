package msglog

// Operations whose completions are not in the trace.

import (
	"maps"
	"slices"

	"github.com/weft/weft/internal/analysis/waits/sorted"
	"github.com/weft/weft/internal/trace/messages"
	"github.com/weft/weft/internal/trace/spill"
)

// forgetOperations writes all that is pending as if it was never waited for.
func (r *Recorder) forgetOperations() {
	r.order.Flush()
	r.writePending(&r.ends, &r.entries)
	r.log.EndCount += len(r.sends)
	clear(r.sends)
	clear(r.receives)
	clear(r.collectives)
	clear(r.found)
}

// writePending changes nothing but the writers. A probe becomes an end with no peer and no flags, which matches nothing.
func (r *Recorder) writePending(ends *sorted.Writer[End], entries *sorted.Writer[Entry]) {
	for _, request := range slices.Sorted(maps.Keys(r.sends)) {
		ends.Add(&sorted.Item[End]{Key: r.key(), Value: r.sends[request].End})
	}
	for _, request := range slices.Sorted(maps.Keys(r.collectives)) {
		entries.Add(&sorted.Item[Entry]{Key: r.key(), Value: r.collectives[request]})
	}
	probes := make(map[uint64]Episode)
	for _, p := range r.found {
		probes[p.in.Call] = p.in
	}
	for _, p := range r.receives {
		probes[p.foundIn.Call] = p.foundIn
	}
	for _, call := range slices.Sorted(maps.Keys(probes)) {
		ends.Add(&sorted.Item[End]{Key: r.key(), Value: End{In: probes[call], Peer: messages.Any}})
	}
}

// addOperations gives a log those so far.
func (r *Recorder) addOperations(log *Log) {
	log.Ends = []*spill.Stream{r.ends.Stream.Snapshot()}
	log.Entries = []*spill.Stream{r.entries.Stream.Snapshot()}
	if len(r.sends)+len(r.collectives)+len(r.found) == 0 {
		return
	}
	store := spill.New(spill.Unlimited)
	ends, entries := sorted.Writer[End]{Stream: store.Create()}, sorted.Writer[Entry]{Stream: store.Create()}
	r.writePending(&ends, &entries)
	log.Ends = append(log.Ends, ends.Stream.Snapshot())
	log.Entries = append(log.Entries, entries.Stream.Snapshot())
}
