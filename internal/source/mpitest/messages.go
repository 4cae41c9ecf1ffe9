package mpitest

import "time"

type channel struct {
	comm          uint64
	from, to, tag int
}

// queue has the messages of a channel that lack their send or their receive.
type queue struct {
	open                   []*message
	sent, posted, received uint64
}

type message struct {
	bytes            uint64
	sent, posted     time.Duration
	isSent, isPosted bool
	isEager          bool
}

func (s *simulation) queueOf(c channel) *queue {
	if s.channels[c] == nil {
		s.channels[c] = new(queue)
	}
	return s.channels[c]
}

// next returns the message for one more of the side whose count is mine.
func (q *queue) next(mine *uint64, theirs uint64) *message {
	*mine++
	if *mine > theirs {
		q.open = append(q.open, new(message))
		return q.open[len(q.open)-1]
	}
	m := q.open[0]
	q.open = q.open[1:]
	return m
}

func (m *message) arrival(latency time.Duration) (time.Duration, bool) {
	if m.isEager {
		return m.sent + latency, true
	}
	return max(m.sent, m.posted) + latency, m.isSent && m.isPosted
}

// Send returns at once, unless the message is past [EagerLimit].
func (r Rank) Send(to, tag int, bytes uint64) {
	r.finish(r.send("MPI_Send", sendCall, 0, to, tag, bytes))
}

// Isend starts a send.
func (r Rank) Isend(to, tag int, bytes uint64) Request {
	defer r.leave()
	return r.send("MPI_Isend", localSendCall, r.newRequest(), to, tag, bytes)
}

func (r Rank) send(function string, of Class, request uint64, to, tag int, bytes uint64) Request {
	q := r.queueOf(channel{r.comm.id, r.Number, to, tag})
	m := q.next(&q.sent, q.posted)
	m.bytes = bytes
	m.sent = r.now
	m.isSent = true
	m.isEager = bytes <= EagerLimit
	r.begin(sendRecord, function, uint64(of), request, uint64(to), uint64(tag), bytes, q.sent)
	done := func() (time.Duration, bool) {
		if m.isEager {
			return m.sent, true
		}
		return m.arrival(r.Latency)
	}
	return Request{request, done, func() { r.recordCompleted(request) }}
}

// Recv receives a message.
func (r Rank) Recv(from, tag int) { r.finish(r.post("MPI_Recv", receiveCall, 0, from, tag)) }

// Irecv posts a receive.
func (r Rank) Irecv(from, tag int) Request {
	defer r.leave()
	return r.post("MPI_Irecv", localReceiveCall, r.newRequest(), from, tag)
}

// Sendrecv sends a message and receives one.
func (r Rank) Sendrecv(to, from, tag int, bytes uint64) {
	r.finish(r.send("MPI_Sendrecv", sendrecvCall, 0, to, tag, bytes), r.post("", sendrecvCall, 0, from, tag))
}

func (r Rank) ask(function string, of Class, request uint64, from, tag int) {
	if r.anySource {
		from = none
	}
	if r.anyTag {
		tag = none
	}
	r.begin(postRecord, function, uint64(of), request, uint64(from), uint64(tag))
}

func (r Rank) post(function string, of Class, request uint64, from, tag int) Request {
	q := r.queueOf(channel{r.comm.id, from, r.Number, tag})
	m := q.next(&q.posted, q.sent)
	m.posted = r.now
	m.isPosted = true
	r.ask(function, of, request, from, tag)
	return Request{request, func() (time.Duration, bool) { return m.arrival(r.Latency) }, func() {
		q.received++
		r.file.put(r.now, receivedRecord, 0, 1, r.comm.text, 0, request, uint64(from), uint64(tag), m.bytes, q.received)
	}}
}

// Probe waits for a message, and leaves it for a receive.
func (r Rank) Probe(from, tag int) {
	q := r.queueOf(channel{r.comm.id, from, r.Number, tag})
	r.ask("MPI_Probe", probeCall, 0, from, tag)
	r.block(func() bool { return q.sent > q.posted })
	m := q.open[0]
	r.now = max(r.now, m.sent+r.Latency)
	r.file.put(r.now, foundRecord, 0, 1, r.comm.text, 1, 0, uint64(from), uint64(tag), m.bytes, q.posted+1)
}
