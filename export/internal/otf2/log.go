package otf2

// The log of a process is a series of entries, which only this export reads.

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
)

// op says what an entry is.
type op uint8

const (
	opEnter op = iota
	opFork     // an opEnter that starts a team
	opLeave
	opInstant
	opSend
	opSendDone
	opPost
	opReceive
	opCancel
	opCollective // that its call completes
	opCollectiveStart
	opCollectiveDone
	opSample
	opSighting // an opInstant that was seen from outside
)

// The verdicts on a span.
const (
	nests     = iota
	overlaps  // it goes on a further location
	firstTeam // it belongs to this team of the process, or to a later one
)

// The marks of a begin or an end.
const (
	truncated = 1 << iota
	inferred
)

// entry is an event with the IDs of its process. Ranks are those of the world.
type entry struct {
	op             op
	location, time uint64
	// hindsight can be patched. It is the verdict on a span, or the sequence number of a message.
	hindsight uint64

	region, marks  uint64
	site           uint64 // counts from 1
	span           uint64 // counts the spans of the log from 1
	threads        uint64 // that a fork asked for
	frame, trigger uint64 // of a sample

	comm, request   uint64
	sequence        uint64 // of a collective
	peer, tag       uint64 // the peer of a collective is its root
	operation       uint64
	bytes, received uint64

	attributes []value
}

// value is an attribute of an entry.
type value struct{ attribute, bits uint64 }

func (o op) hasHindsight() bool { return o == opEnter || o == opFork || o == opSend || o == opReceive }

// numbers lists the fields that an entry of its op stores.
func (e *entry) numbers(room []*uint64) []*uint64 {
	list := room[:0]
	list = append(list, &e.location, &e.time)
	switch e.op {
	case opSample:
		return append(list, &e.frame, &e.trigger)
	case opEnter, opInstant, opSighting:
		return append(list, &e.region, &e.marks, &e.site)
	case opFork:
		return append(list, &e.region, &e.marks, &e.threads)
	case opLeave:
		return append(list, &e.span, &e.marks)
	case opSend, opReceive:
		return append(list, &e.comm, &e.request, &e.peer, &e.tag, &e.bytes)
	case opCollective, opCollectiveStart, opCollectiveDone:
		return append(list, &e.comm, &e.request, &e.peer, &e.operation, &e.bytes, &e.received, &e.sequence, &e.span)
	default:
		return append(list, &e.request, &e.marks)
	}
}

const (
	mostNumbers   = 10
	hindsightSize = 8
)

type logWriter struct {
	*file
	entry   entry // a copy, so that the caller's can stay on its stack
	encoded []byte
}

// add returns where the entry is, for revise.
func (w *logWriter) add(added *entry) (at int64) {
	e := &w.entry
	*e = *added
	out := w.encoded[:0]
	out = append(out, byte(e.op))
	if e.op.hasHindsight() {
		out = binary.LittleEndian.AppendUint64(out, e.hindsight)
	}
	var room [mostNumbers]*uint64
	for _, n := range e.numbers(room[:]) {
		out = binary.AppendUvarint(out, *n)
	}
	out = binary.AppendUvarint(out, uint64(len(e.attributes)))
	for _, v := range e.attributes {
		out = binary.AppendUvarint(binary.AppendUvarint(out, v.attribute), v.bits)
	}
	w.encoded = out
	return w.Append(out)
}

func (w *logWriter) revise(at int64, hindsight uint64) {
	w.encoded = binary.LittleEndian.AppendUint64(w.encoded[:0], hindsight)
	w.Patch(at+1, w.encoded)
}

type logReader struct {
	in  *bufio.Reader
	err error
}

// next overwrites e. It returns false at the end, and at an error, which it keeps.
func (r *logReader) next(e *entry) bool {
	kind, err := r.in.ReadByte()
	if err != nil {
		if !errors.Is(err, io.EOF) {
			r.err = err
		}
		return false
	}
	*e = entry{op: op(kind), attributes: e.attributes[:0]}
	if e.op.hasHindsight() {
		e.hindsight = r.fixed()
	}
	var room [mostNumbers]*uint64
	for _, n := range e.numbers(room[:]) {
		*n = r.number()
	}
	for range r.number() {
		e.attributes = append(e.attributes, value{r.number(), r.number()})
	}
	return r.err == nil
}

func (r *logReader) fixed() uint64 {
	data, err := r.in.Peek(hindsightSize)
	if err != nil {
		r.err = err
		return 0
	}
	n := binary.LittleEndian.Uint64(data)
	_, _ = r.in.Discard(hindsightSize) // they are in the buffer
	return n
}

func (r *logReader) number() uint64 {
	n, err := binary.ReadUvarint(r.in)
	if err != nil {
		r.err = err
		return 0
	}
	return n
}
