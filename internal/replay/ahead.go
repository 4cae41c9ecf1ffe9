package replay

// Invariants of reading ahead:
//
//  1. Files are started in order, and at most maxOpen of them are started and not yet
//     replayed. So the one that the replay waits for is always being read.
//  2. A batch belongs to its reader until it is sent, and then to the replay. A reader
//     waits when it is maxBatches ahead, so memory is bounded.
//  3. The outcome of a file is set before its channel is closed.
//  4. Once stopped is closed, readers discard what they read, and soon end.

import (
	"runtime"
	"sync"

	"github.com/weft/weft/internal/format/record"
	"github.com/weft/weft/internal/format/tracefile"
)

const (
	maxBatches = 4
	batchBytes = 256 << 10
)

// batch is records that have been checked, unpacked and put in order.
type batch struct {
	runs    []run
	records []record.Record
	args    []uint64 // what records refer to, as blobs is
	blobs   []byte
}

type run struct {
	process, track, count uint32
	isDefinition          bool
}

var batches = sync.Pool{New: func() any { return new(batch) }}

func (b *batch) bytes() int {
	const recordSize, argSize = 64, 8
	return recordSize*len(b.records) + argSize*len(b.args) + len(b.blobs)
}

func (b *batch) replay(v tracefile.Visitor) {
	records := b.records
	for _, r := range b.runs {
		if r.isDefinition {
			v.Define(r.process, &records[0])
		} else {
			v.Records(r.process, r.track, records[:r.count])
		}
		records = records[r.count:]
	}
	*b = batch{b.runs[:0], b.records[:0], b.args[:0], b.blobs[:0]}
	batches.Put(b)
}

// ahead is a file that another goroutine reads.
type ahead struct {
	source  *source
	ready   chan *batch
	stopped <-chan struct{}
	current *batch
	outcome outcome
}

func (a *ahead) Define(process uint32, r *record.Record) {
	a.add(run{process, 0, 1, true}, []record.Record{*r})
}

func (a *ahead) Records(process, track uint32, records []record.Record) {
	a.add(run{process, track, uint32(len(records)), false}, records)
}

func (a *ahead) add(of run, records []record.Record) {
	b := a.current
	b.runs = append(b.runs, of)
	for _, r := range records {
		b.args = append(b.args, r.Args...)
		r.Args = b.args[len(b.args)-len(r.Args):]
		b.blobs = append(b.blobs, r.Blob...)
		r.Blob = b.blobs[len(b.blobs)-len(r.Blob):]
		b.records = append(b.records, r)
	}
	if b.bytes() >= batchBytes {
		a.send()
	}
}

func (a *ahead) send() {
	select {
	case a.ready <- a.current:
	case <-a.stopped:
	}
	a.current = batches.Get().(*batch)
}

func (a *ahead) read() {
	defer close(a.ready)
	a.current = batches.Get().(*batch)
	a.outcome = a.source.read(a)
	a.send()
}

// replay is the reading of the file, for the calling goroutine.
func (a *ahead) replay(v tracefile.Visitor) outcome {
	for b := range a.ready {
		b.replay(v)
	}
	return a.outcome
}

// gainsFromReadingAhead is false for one file or one core: handing the records over would cost
// about what it saves. Nor can a reader that is ahead ask the player what to leave out.
func gainsFromReadingAhead(files *fileSet) bool {
	readsAll := files.options.Ranks == nil && files.options.To == 0
	return readsAll && len(files.sources) > 1 && runtime.GOMAXPROCS(0) > 1
}

// readAhead calls play for each source in turn, until it fails.
func readAhead(files *fileSet, play func(*source, reading) error) error {
	stopped := make(chan struct{})
	var readers sync.WaitGroup
	defer readers.Wait()
	defer files.close()
	defer close(stopped)

	var queue []*ahead
	for i := range files.sources {
		for len(queue) < min(i+maxOpen, len(files.sources)) {
			a := &ahead{source: files.sources[len(queue)], ready: make(chan *batch, maxBatches), stopped: stopped}
			queue = append(queue, a)
			readers.Go(a.read)
		}
		if err := play(queue[i].source, queue[i].replay); err != nil {
			return err
		}
		queue[i] = nil
	}
	return nil
}
