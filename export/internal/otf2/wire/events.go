package wire

import "time"

// The types of record in a file of events.
const (
	timestamp           = 5
	attributeList       = 6
	enter               = 12
	leave               = 13
	send                = 14
	isend               = 15
	isendComplete       = 16
	irecvRequest        = 17
	recv                = 18
	irecv               = 19
	requestCancelled    = 21
	collectiveBegin     = 22
	collectiveEnd       = 23
	threadFork          = 53
	threadJoin          = 54
	teamBegin           = 55
	teamEnd             = 56
	contextSample       = 68
	programBegin        = 83
	programEnd          = 84
	nonBlockingRequest  = 85
	nonBlockingComplete = 86
)

const timestampSize = 1 + 8

// MostAttributes is how many an event may have. Readers refuse many more.
const MostAttributes = 512

// Events writes the file of one location. For each event, call At, then Attribute for any that it
// has, and then the method of its type.
type Events struct {
	chunks     chunks
	now        time.Duration
	hasTime    bool // now has been written in this chunk
	attributes fields
	listed     uint32 // how many those are
	content    fields
	record     fields
}

// NewEvents starts a file of events.
func NewEvents(out File) *Events { return &Events{chunks: newChunks(out, smallestChunk)} }

// Close ends the file, and returns how many events it has.
func (e *Events) Close() (count uint64) {
	e.chunks.close()
	return e.chunks.events
}

// At sets the time. That cannot go back, so it stays as it is if now is earlier, and At returns false.
func (e *Events) At(now time.Duration) (inOrder bool) {
	if now > e.now {
		e.now = now
		e.hasTime = false
	}
	return now == e.now
}

// Attribute gives the next event an attribute that it does not have yet. A signed or a floating number is given as its bits.
func (e *Events) Attribute(id uint32, of Type, value uint64) {
	list := e.attributes.u32(id).u8(uint8(of))
	switch of {
	case TypeUint8:
		list = list.u8(uint8(value))
	case TypeUint64:
		list = list.u64(value)
	case TypeInt64:
		list = list.digits(value)
	case TypeDouble:
		list = list.fixed64(value)
	default:
		list = list.u32(uint32(value))
	}
	e.attributes = list
	e.listed++
}

func (e *Events) fields() fields { return e.content[:0] }

// write adds an event. The oldest types with a single number have no length.
func (e *Events) write(kind uint8, content fields) {
	record := e.record[:0]
	if e.listed > 0 {
		var room [1 + 8]byte
		count := fields(room[:0]).u32(e.listed)
		record = record.u8(attributeList).length(len(count) + len(e.attributes))
		record = append(append(record, count...), e.attributes...)
	}
	record = record.u8(kind)
	switch kind {
	case enter, leave, isendComplete, irecvRequest, requestCancelled:
	default:
		record = record.length(len(content))
	}
	record = append(record, content...)

	isNewChunk := e.chunks.makeRoom(timestampSize + len(record))
	if isNewChunk || !e.hasTime {
		content = content[:0].u8(timestamp).fixed64(uint64(e.now))
		e.chunks.add(content)
		e.hasTime = true
	}
	e.chunks.add(record)
	e.chunks.events++

	e.record, e.content = record, content
	e.attributes, e.listed = e.attributes[:0], 0
}

// ProgramBegin is the first event of a process. It takes the ID of a string.
func (e *Events) ProgramBegin(name uint32) {
	const arguments = 0
	e.write(programBegin, e.fields().u32(name).u32(arguments))
}

// ProgramEnd is the last event of a process.
func (e *Events) ProgramEnd() {
	const unknownStatus = 1 << 63
	e.write(programEnd, e.fields().digits(unknownStatus))
}

// Enter begins a visit to a region.
func (e *Events) Enter(region uint32) { e.write(enter, e.fields().u32(region)) }

// Leave ends the innermost visit.
func (e *Events) Leave(region uint32) { e.write(leave, e.fields().u32(region)) }

// Sample says that a thread was in a calling context, of which distance less 1 frames are new.
func (e *Events) Sample(context, distance, generator uint32) {
	e.write(contextSample, e.fields().u32(context).u32(distance).u32(generator))
}

// Message is one as its sender or its receiver sees it. Peer is a rank of the communicator.
type Message struct {
	Peer, Comm, Tag uint32
	Bytes           uint64
}

func (f fields) message(m Message) fields { return f.u32(m.Peer).u32(m.Comm).u32(m.Tag).u64(m.Bytes) }

// Send starts a send that its own call completes.
func (e *Events) Send(m Message) { e.write(send, e.fields().message(m)) }

// Isend starts a send that a later call completes.
func (e *Events) Isend(m Message, request uint64) { e.write(isend, e.fields().message(m).u64(request)) }

// IsendComplete says that a send has completed, or that its request was freed.
func (e *Events) IsendComplete(request uint64) { e.write(isendComplete, e.fields().u64(request)) }

// Recv completes a receive that its own call posted.
func (e *Events) Recv(m Message) { e.write(recv, e.fields().message(m)) }

// IrecvRequest posts a receive.
func (e *Events) IrecvRequest(request uint64) { e.write(irecvRequest, e.fields().u64(request)) }

// Irecv completes a receive that IrecvRequest posted.
func (e *Events) Irecv(m Message, request uint64) { e.write(irecv, e.fields().message(m).u64(request)) }

// RequestCancelled ends a request that came to nothing.
func (e *Events) RequestCancelled(request uint64) { e.write(requestCancelled, e.fields().u64(request)) }

// Collective is one rank's share of one. Root is a rank of the communicator, or one of the constants.
type Collective struct {
	Operation      Operation
	Comm, Root     uint32
	Sent, Received uint64
}

func (f fields) collective(c Collective) fields {
	return f.u8(uint8(c.Operation)).u32(c.Comm).u32(c.Root).u64(c.Sent).u64(c.Received)
}

// CollectiveBegin starts a collective that blocks.
func (e *Events) CollectiveBegin() { e.write(collectiveBegin, e.fields()) }

// CollectiveEnd ends it.
func (e *Events) CollectiveEnd(c Collective) { e.write(collectiveEnd, e.fields().collective(c)) }

// CollectiveRequest starts a collective that does not block.
func (e *Events) CollectiveRequest(request uint64) {
	e.write(nonBlockingRequest, e.fields().u64(request))
}

// CollectiveComplete ends it.
func (e *Events) CollectiveComplete(c Collective, request uint64) {
	e.write(nonBlockingComplete, e.fields().collective(c).u64(request))
}

// Fork starts an OpenMP team.
func (e *Events) Fork(requestedThreads uint32) {
	e.write(threadFork, e.fields().u8(uint8(OpenMP)).u32(requestedThreads))
}

// Join ends it.
func (e *Events) Join() { e.write(threadJoin, e.fields().u8(uint8(OpenMP))) }

// TeamBegin starts a thread's share of a team, which is defined as a communicator.
func (e *Events) TeamBegin(team uint32) { e.write(teamBegin, e.fields().u32(team)) }

// TeamEnd ends it.
func (e *Events) TeamEnd(team uint32) { e.write(teamEnd, e.fields().u32(team)) }
