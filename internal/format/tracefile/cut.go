package tracefile

// A cut has these parts, of which only the header and the copies are always there:
//
//  1. The original's header, and a resumption if it lacks the start of the run.
//  2. A generation with the recorder's definitions from before the window, such as notes.
//  3. The generations that overlap the window, byte for byte.
//  4. A generation with the recorder's definitions from after the window, such as the exit.
//     It also has the marks of a recording that ended early.
//
// The generations that are added have no length. Damage within the window stays visible, since a
// seal keeps its count of blocks. A window that reaches the end of an unfinished file is unfinished too.

import (
	"fmt"
	"io"
	"math"
	"math/bits"
	"time"

	"github.com/weft/weft/internal/format/record"
	"github.com/weft/weft/internal/format/sampled"
)

// Piece says what a cut holds. Its times are as those of the original count.
type Piece struct {
	From, To time.Duration
}

// OutsideError is the error for a window that begins after the end of a trace.
type OutsideError struct{ Length time.Duration }

func (e *OutsideError) Error() string { return fmt.Sprint("the trace lasts only ", e.Length) }

// WriteError tells a failure of a cut's output from one of its input.
type WriteError struct{ error }

func (e *WriteError) Unwrap() error { return e.error }

// cutNote has no figures, so that it stays true if the file is cut again.
const cutNote = "this trace was cut from a longer one; what came after its end is left out"

// Cut is an alternative to [Reader.Read]. It writes a trace of the generations that overlap a window,
// and decodes no track. A to of 0 is the end. Nothing is written if the window is outside the trace.
func (r *Reader) Cut(out io.Writer, from, to time.Duration) (Piece, error) {
	skipped := int64(r.Skipped)
	c := &cutter{
		reader: r, out: out, from: skipped + int64(min(from, MaxTime+1)), to: math.MaxInt64,
		front:    Resumption{Generation: r.next, From: skipped, Events: r.Discarded},
		earliest: math.MaxInt64, latest: skipped, probed: make(map[uint32]bool),
	}
	if to > 0 {
		c.to = skipped + int64(min(to, MaxTime))
	}
	all := func(Block) bool { return true }
	if err := r.walk(all, generationVisitor{block: c.block, end: c.endGeneration}); err != nil {
		return Piece{}, err
	}
	switch c.stage {
	case beforeWindow:
		return Piece{}, &OutsideError{time.Duration(c.latest - skipped)}
	case afterWindow:
		c.closeFile()
	}
	if c.err != nil {
		return Piece{}, c.err
	}
	return Piece{time.Duration(c.front.From - skipped), time.Duration(c.latest - skipped)}, nil
}

type stage int

const (
	beforeWindow stage = iota
	inWindow
	afterWindow
)

// cutter holds times as they are stored.
type cutter struct {
	reader   *Reader
	out      io.Writer
	err      error // of out
	from, to int64
	stage    stage

	probed     map[uint32]bool // the processes that have a probe
	anySampled bool

	pending []byte // blocks that are not yet written, and perhaps not yet known to be in the window
	latest  int64  // of all that is not after the window

	// Before the window.
	front         Resumption // what has been dropped
	frontOwn      ownDefinitions
	earliest      int64 // of the records of pending
	pendingEvents uint64
	pendingOwn    ownDefinitions

	// After it.
	nextGeneration uint32
	recordsFollow  bool
	eventsFollow   bool // those are not only of processes that have nothing but samples
	laterEvents    uint64
	laterOwn       ownDefinitions
}

// meet takes a block of records, and reports whether it has only to do with samples.
func (c *cutter) meet(b *Block) (isOfSamples bool) {
	switch b.Track {
	case 0:
		return c.anySampled && b.Process != 0 && !c.probed[b.Process]
	case sampled.Track:
		c.anySampled = true
		return true
	default:
		c.probed[b.Process] = true
		return false
	}
}

func (c *cutter) block(b Block) {
	hasEvents := b.Type == Records && !c.meet(&b)
	switch c.stage {
	case beforeWindow:
		c.copy(&b)
		c.pendingEvents += b.events()
		c.pendingOwn.gather(&b)
	case inWindow:
		c.copy(&b)
	case afterWindow:
		c.laterEvents += b.events()
		c.laterOwn.gather(&b)
		c.recordsFollow = c.recordsFollow || b.Type == Records
		c.eventsFollow = c.eventsFollow || hasEvents
	}
}

func (c *cutter) copy(b *Block) {
	c.pending = b.Append(c.pending)
	if b.Type == Records {
		c.earliest = min(c.earliest, b.First)
	}
	if b.Type == Records || b.isSeal() {
		c.latest = max(c.latest, b.Last)
	}
}

// endGeneration decides only at a seal: a generation without one may have lasted any time.
func (c *cutter) endGeneration(seal *Block, _ bool) {
	if c.stage == afterWindow {
		return
	}
	if seal != nil {
		c.copy(seal)
	}
	if c.stage == beforeWindow && c.latest < c.from {
		if seal != nil {
			c.dropPending(seal)
		}
		return
	}
	if c.stage == beforeWindow {
		c.openWindow()
	}
	c.writePending()
	if seal != nil && seal.Type == Seal && seal.Last > c.to {
		c.stage = afterWindow
		c.nextGeneration = seal.Generation + 1
	}
}

// dropPending leaves out all up to a seal.
func (c *cutter) dropPending(seal *Block) {
	c.front = Resumption{Generation: seal.Generation + 1, From: c.latest, Events: c.front.Events + c.pendingEvents}
	c.frontOwn.addAll(&c.pendingOwn)
	c.pendingOwn = ownDefinitions{}
	c.pending = c.pending[:0]
	c.pendingEvents = 0
	c.earliest = math.MaxInt64
}

// openWindow writes what comes before the first generation that is copied.
func (c *cutter) openWindow() {
	// Readers cannot give a block a time before the resumption's.
	c.front.From = max(min(c.front.From, c.earliest), int64(c.reader.Skipped))
	var opening []byte
	if len(c.frontOwn.records) > 0 {
		c.front.Generation-- // one was dropped, so that number is free
		seal := Block{Type: Seal, Generation: c.front.Generation, First: c.front.From, Last: c.front.From}
		opening = encodeGeneration(c.frontOwn.blocks(), seal)
	}
	c.write(c.reader.header())
	if c.front != (Resumption{}) {
		c.write(c.front.Append(nil))
	}
	c.write(opening)
	c.stage = inWindow
}

// closeFile writes what comes after the last generation that is copied.
func (c *cutter) closeFile() {
	lacksEnd := c.recordsFollow || !c.reader.sealed
	stopped := c.laterOwn.stopped
	if lacksEnd {
		c.laterOwn.add(&record.Record{Header: record.NewHeader(record.Note, 1, 0) | record.HasBlob, Args: []uint64{0}, Blob: []byte(cutNote)})
		missed := c.laterEvents
		if stopped != nil {
			missed += stopped.Arg(1)
		}
		stopped = &record.Record{Header: record.NewHeader(record.Stopped, 2, 0), Args: []uint64{0, missed}}
	}
	if stopped != nil {
		c.laterOwn.records = append(c.laterOwn.records, stopped)
	}
	blocks := c.laterOwn.blocks()
	onlySamplesFollow := c.reader.sealed && !c.eventsFollow && len(c.probed) > 0
	if lacksEnd && !onlySamplesFollow {
		blocks = append(blocks, stillRunning(c.latest))
	}
	c.write(encodeGeneration(blocks, Block{Type: FinalSeal, Generation: c.nextGeneration, First: c.latest, Last: c.latest}))
}

// stillRunning is the recorder's word that the run went on after the trace.
func stillRunning(at int64) Block {
	var e Encoder
	e.Add(&record.Record{Header: record.NewHeader(record.ProcessEnd, 1, 0), Time: at, Args: []uint64{1}})
	return e.Finish(Block{Type: Records})
}

// encodeGeneration takes the number of the generation from its seal.
func encodeGeneration(blocks []Block, seal Block) (out []byte) {
	for _, b := range blocks {
		b.Generation = seal.Generation
		out = b.Append(out)
	}
	seal.Sequence = uint32(len(blocks))
	return seal.Append(out)
}

func (c *cutter) writePending() {
	c.write(c.pending)
	c.pending = c.pending[:0]
}

// write also ends the reading if it fails.
func (c *cutter) write(data []byte) {
	if c.err != nil || len(data) == 0 {
		return
	}
	if _, err := c.out.Write(data); err != nil {
		c.err = &WriteError{err}
		c.reader.scanner.fail(c.err)
	}
}

// header returns that of the file. If that was damaged, so is this: the start stays unknown.
func (r *Reader) header() []byte {
	if r.Start.IsZero() {
		damaged := AppendHeader(nil, time.Unix(0, 0))
		damaged[HeaderSize-1]++
		return damaged
	}
	return AppendHeader(nil, r.Start.Add(-r.Skipped))
}

// events counts the records of a thread's block, less the mark of the thread's start. It needs
// no decoding: each has a varint among the times, of which one byte has its high bit clear.
func (b *Block) events() uint64 {
	if b.Type != Records || b.Track == 0 || b.Track == sampled.Track {
		return 0
	}
	body := record.Cursor{Data: b.Body}
	times := body.Bytes()
	var count int
	for ; len(times) >= 8; times = times[8:] {
		count += bits.OnesCount64(^le.Uint64(times) & 0x8080808080808080)
	}
	for _, last := range times {
		count += int(^last >> 7)
	}
	if b.Sequence == 0 && count > 0 {
		count--
	}
	return uint64(count)
}
