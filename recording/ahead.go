package recording

// Invariants of reading ahead:
//
//  1. Files are started in order, and at most maxOpen of them are started and not yet
//     replayed. So the one that the replay waits for is always being read.
//  2. A batch belongs to its reader until it is sent, and then to the replay. A reader
//     waits when it is maxBatches ahead, so memory is bounded.
//  3. The outcome of a file is set before its channel is closed.
//  4. Once stopped is closed, readers discard what they read, and soon end.

import (
	"sync"
	"time"

	"github.com/weft/weft/internal/format/record"
	"github.com/weft/weft/internal/format/tracefile"
)

const (
	maxBatches = 4
	batchBytes = 256 << 10
)

// outcome is what is known of a file once it has been read.
type outcome struct {
	end    int64
	damage string
	err    error

	skipped   time.Duration
	discarded uint64
}

func readAll(reader *tracefile.Reader, v tracefile.Visitor) outcome {
	err := reader.Read(v)
	return outcome{reader.End(), reader.Damage(), err, reader.Skipped, reader.Discarded}
}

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
	b.runs, b.records, b.args, b.blobs = b.runs[:0], b.records[:0], b.args[:0], b.blobs[:0]
	batches.Put(b)
}

// ahead is a file that another goroutine reads.
type ahead struct {
	*source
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
		b.args, b.blobs = append(b.args, r.Args...), append(b.blobs, r.Blob...)
		r.Args, r.Blob = b.args[len(b.args)-len(r.Args):], b.blobs[len(b.blobs)-len(r.Blob):]
		b.records = append(b.records, r)
	}
	if 64*len(b.records)+8*len(b.args)+len(b.blobs) >= batchBytes {
		a.send()
	}
}

func (a *ahead) send() {
	select {
	case a.ready <- a.current:
	case <-a.stopped:
		a.file.Close() // which ends the reading
	}
	a.current = batches.Get().(*batch)
}

func (a *ahead) read() {
	defer close(a.ready)
	defer a.close()
	if a.outcome.err = a.open(); a.outcome.err != nil {
		return
	}
	a.current = batches.Get().(*batch)
	a.outcome = readAll(a.reader, a)
	a.send()
}

// readAhead calls play for each source in turn, until it fails. play must call its second
// argument, which gives the file's content to a visitor.
func readAhead(sources []*source, play func(*source, func(tracefile.Visitor) outcome) error) error {
	stopped := make(chan struct{})
	var readers sync.WaitGroup
	defer readers.Wait()
	defer close(stopped)
	var queue []*ahead
	var err error
	for next := 0; err == nil && (next < len(sources) || len(queue) > 0); queue = queue[1:] {
		for ; next < len(sources) && len(queue) < maxOpen; next++ {
			a := &ahead{source: sources[next], ready: make(chan *batch, maxBatches), stopped: stopped}
			queue = append(queue, a)
			readers.Go(a.read)
		}
		a := queue[0]
		err = play(a.source, func(v tracefile.Visitor) outcome {
			for b := range a.ready {
				b.replay(v)
			}
			if a.inFolder && a.outcome.err != nil { // the others are still worth reading
				a.outcome.damage = "the rest of the file cannot be read: " + cause(a.outcome.err).Error()
				a.outcome.err = nil
			}
			return a.outcome
		})
	}
	return err
}
