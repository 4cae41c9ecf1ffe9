package sycl

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/weft/weft/internal/format/record"
	"github.com/weft/weft/internal/source/adapter"
	"github.com/weft/weft/metadata"
	"github.com/weft/weft/payload"
	"github.com/weft/weft/stream"
)

// devices is what a process knows of its devices.
type devices struct {
	byHandle   map[uint64]*device
	ofQueue    map[uint64]deviceQueue // by the queue's handle
	operations map[uint64]*operation  // by token, until their times come
	lanes      adapter.Devices
	watched    bool // enqueues are recorded
}

type deviceQueue struct {
	device *device
	turn   *turn // if it is in order
}

type device struct{ number int }

// operation is something that a device has been given to do.
type operation struct {
	*command
	task     uint64 // the ID of its span
	kind     stream.Kind
	moved    *copying
	turn     *turn // of the queue that took it, which need not be the command's
	enqueued time.Duration
}

func newDevices() devices {
	return devices{byHandle: make(map[uint64]*device), ofQueue: make(map[uint64]deviceQueue), operations: make(map[uint64]*operation)}
}

func (d *devices) device(handle uint64) *device {
	if d.byHandle[handle] == nil {
		d.byHandle[handle] = &device{number: len(d.byHandle)}
	}
	return d.byHandle[handle]
}

func operationKind(function string) stream.Kind {
	switch has := func(part string) bool { return strings.Contains(function, part) }; {
	case has("KernelLaunch"):
		return Kernel
	case has("Fill"):
		return Fill
	case has("Memcpy") || has("Copy") || has("Read") || has("Write"):
		return Copy
	default:
		return Command
	}
}

func (t *thread) enqueue(r *record.Record) {
	function, token, c := t.Text(r.Arg(0)), r.Arg(1), t.submitting
	on := t.ofQueue[r.Arg(9)]
	t.watched = true
	if c != nil {
		for _, handle := range t.awaited {
			t.edge(t.nodeOf(handle), c.id, adapter.Inferred)
		}
		t.takeTurn(c)
	} else if token == 0 && on.turn != nil { // this is how a host task is made to wait for its turn
		t.marked = on.turn.node
	}
	t.awaited = t.awaited[:0]
	if token == 0 {
		return
	}
	t.shared.ReportsLate = true
	if c == nil {
		c = &command{at: t.rename(t.Named(adapter.Unknown), function)}
	}
	c.device = cmp.Or(c.device, on.device) // a copy to the host names none
	op := &operation{command: c, task: c.id, kind: operationKind(function), enqueued: t.Now, turn: on.turn}
	if c.enqueued || c.id == 0 { // only a command's first has the node's ID
		op.task = t.NewID()
	}
	if op.kind == Copy && !strings.Contains(function, "Image") { // an image's region is not in bytes
		op.moved = t.readCopying(r)
	}
	c.enqueued = true
	t.operations[token] = op
}

func (t *thread) readCopying(r *record.Record) *copying {
	side := func(arg int) location {
		if r.Arg(arg) == 0 {
			arg = 7 // it is the call's one buffer
		}
		if r.Arg(arg) == 0 {
			return location{space: deviceSpace}
		}
		return t.locate(r.Arg(arg), r.Arg(arg+1))
	}
	return &copying{bytes: r.Arg(2), src: side(3), dst: side(5)}
}

func (t *thread) enqueued(token uint64, ok bool, event uint64) {
	if !ok {
		delete(t.operations, token)
	} else if event != 0 {
		t.signalled(event)
	}
	t.marked = 0
}

// ran keeps the span between the enqueueing and now, and in its turn. The device's clock may miss those by a little.
func (t *thread) ran(r *record.Record) {
	op := t.operations[r.Arg(0)]
	if op == nil {
		return // its enqueueing was lost, and has been counted
	}
	delete(t.operations, r.Arg(0))
	if len(r.Args) < 3 {
		t.untimed(op)
		return
	}
	most := max(0, t.Now-op.enqueued)
	length := time.Duration(min(r.Arg(2), uint64(most)))
	delay := max(0, time.Duration(r.Arg(1)))
	if op.turn != nil {
		delay = max(delay, op.turn.end-op.enqueued)
	}
	begin := op.enqueued + min(delay, most-length)
	if op.turn != nil {
		op.turn.end = begin + length
	}
	t.onDevice(op, begin, begin+length, adapter.Signalled)
}

func (p *process) untimed(op *operation) {
	p.shared.Note("some SYCL commands have no device time, and are marked as truncated: " +
		"the program ended before it waited for them, their queue does not profile, or events were dropped")
	p.onDevice(op, op.enqueued, op.enqueued, adapter.Truncated)
}

func (p *process) abandonOperations() {
	for _, token := range slices.Sorted(maps.Keys(p.operations)) {
		p.untimed(p.operations[token])
	}
}

// onDevice replays an operation at the time at which it happened, on a lane of its device.
func (p *process) onDevice(op *operation, begin, end time.Duration, certainty adapter.Certainty) {
	on := op.device
	if on == nil {
		on = p.device(0)
	}
	lane := p.lanes.Reserve(p.shared.Process, adapter.FirstSYCLDevice+uint64(on.number), begin, end)
	point := p.point(stream.TaskBegin, op.kind, stream.Active, op.at)
	lane.NotifyAt(begin, point, op.task, op.submit, certainty, op.appendAttrs(make([]metadata.Attr, 0, 2))...)
	if op.moved != nil {
		p.transfer(lane, op.at, begin, end, certainty, op.task, op.moved.attrs())
	}
	lane.NotifyAt(end, point.End(), op.task, 0, certainty)
}

// transfer replays the whole span of one.
func (p *process) transfer(on *adapter.Track, at *payload.Interned, begin, end time.Duration, certainty adapter.Certainty,
	parent uint64, attrs []metadata.Attr,
) {
	point, id := p.point(stream.TransferBegin, Transfer, stream.Active, at), on.NewID()
	on.NotifyAt(begin, point, id, parent, certainty, attrs...)
	on.NotifyAt(end, point.End(), id, 0, certainty)
}
