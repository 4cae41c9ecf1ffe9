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

	"github.com/weft/weft/internal/record"
	"github.com/weft/weft/internal/tracefile"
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
}

func readAll(reader *tracefile.Reader, v tracefile.Visitor) outcome {
	err := reader.Read(v)
	return outcome{reader.End(), reader.Damage(), err}
}

// batch is records that have been checked, unpacked and put in order.
type batch struct {
	entries []entry
	args    []uint64
	blobs   []byte
}

type entry struct {
	header         record.Header
	time           int64
	process, track uint32
	blobSize       uint32
	isDefinition   bool
}

var batches = sync.Pool{New: func() any { return new(batch) }}

func (b *batch) replay(v tracefile.Visitor) {
	var r record.Record
	args, blobs := b.args, b.blobs
	for i := range b.entries {
		e := &b.entries[i]
		n := e.header.Args()
		r.Header, r.Time, r.Args, r.Blob = e.header, e.time, args[:n], blobs[:e.blobSize]
		if args, blobs = args[n:], blobs[e.blobSize:]; e.isDefinition {
			v.Define(e.process, &r)
		} else {
			v.Record(e.process, e.track, &r)
		}
	}
	b.entries, b.args, b.blobs = b.entries[:0], b.args[:0], b.blobs[:0]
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

func (a *ahead) Define(process uint32, r *record.Record) { a.add(process, 0, r, true) }

func (a *ahead) Record(process, track uint32, r *record.Record) { a.add(process, track, r, false) }

func (a *ahead) add(process, track uint32, r *record.Record, isDefinition bool) {
	b := a.current
	b.entries = append(b.entries, entry{r.Header, r.Time, process, track, uint32(len(r.Blob)), isDefinition})
	b.args, b.blobs = append(b.args, r.Args...), append(b.blobs, r.Blob...)
	if 32*len(b.entries)+8*len(b.args)+len(b.blobs) >= batchBytes {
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
	a.outcome.err = a.failure(a.outcome.err)
	a.send()
}

// readAhead calls play for each source in turn, until it fails. play must call its second
// argument, which gives the file's content to a visitor.
func readAhead(sources []source, play func(*source, func(tracefile.Visitor) outcome) error) error {
	stopped := make(chan struct{})
	var readers sync.WaitGroup
	defer readers.Wait()
	defer close(stopped)
	var queue []*ahead
	var err error
	for next := 0; err == nil && (next < len(sources) || len(queue) > 0); queue = queue[1:] {
		for ; next < len(sources) && len(queue) < maxOpen; next++ {
			a := &ahead{source: &sources[next], ready: make(chan *batch, maxBatches), stopped: stopped}
			queue = append(queue, a)
			readers.Go(a.read)
		}
		a := queue[0]
		err = play(a.source, func(v tracefile.Visitor) outcome {
			for b := range a.ready {
				b.replay(v)
			}
			return a.outcome
		})
	}
	return err
}
