package sycl

import (
	"cmp"

	"github.com/weft/weft/internal/format/record"
	"github.com/weft/weft/internal/source/adapter"
	"github.com/weft/weft/internal/source/forward"
	"github.com/weft/weft/metadata"
	"github.com/weft/weft/payload"
	"github.com/weft/weft/stream"
)

// process is the state that the threads of a process share. Its size follows what
// is live in the program.
type process struct {
	shared *forward.Process
	stream *stream.Stream // made when it is first needed, since the program may have other streams only
	names  map[renaming]*payload.Interned
	graph
	memory
	devices
}

// thread decodes one track.
type thread struct {
	*forward.Thread
	*process
	submitting *command          // the innermost
	outer      []*command        // what it was submitting at the begin of each submit that is open
	awaited    []uint64          // handles, until the enqueue that waits for them
	marked     uint64            // the node that the event of the enqueue under way stands for, outside a submit
	standIn    uint64            // the last node that only stands for an event
	caller     *payload.Interned // where the next node was submitted, if it cannot say
	waits      int               // how many of the runtime's it is in
	allocating allocation
}

func newHandler(shared *forward.Process) func(*forward.Thread) forward.Handler {
	p := &process{
		shared: shared, names: make(map[renaming]*payload.Interned),
		graph: newGraph(), memory: newMemory(), devices: newDevices(),
	}
	shared.AtEnd = append(shared.AtEnd, p.abandonOperations)
	return func(t *forward.Thread) forward.Handler {
		return &thread{Thread: t, process: p}
	}
}

func (t *thread) Record(r *record.Record) {
	switch r.Kind() {
	case usmCall:
		t.allocating.space = usmSpaces[t.Text(r.Arg(0))]
	case awaits:
		t.awaited = append(t.awaited, r.Arg(0))
	case enqueue:
		t.enqueue(r)
	case enqueued:
		t.enqueued(r.Arg(0), r.Arg(1) == 0, r.Arg(2))
	case ran:
		t.ran(r)
	case callers:
		t.caller = t.firstInProgram(r.Args)
	case shutdown:
		t.Track.Notify(t.point(stream.Signal, Shutdown, stream.Overhead, t.Named("runtime")), 0, 0, adapter.Signalled)
	case signal:
		t.signalled(r.Arg(0))
	}
}

func (t *thread) Notice(n *forward.Notice) bool {
	switch n.Stream {
	case Stream, debugStream:
		t.runtime(n)
	case allocationStream:
		t.allocation(n)
	case bufferStream:
		t.object(n, Buffer)
	case imageStream:
		t.object(n, Image)
	case CallStream, debugCallStream:
		t.call(n, CallStream)
	case pluginStream:
		t.call(n, pluginStream)
	default:
		return false
	}
	return true
}

func (t *thread) call(n *forward.Notice, streamName string) {
	origin := stream.Origin{Type: n.Type, Kind: Call, Activity: stream.Overhead, Payload: n.Payload}
	t.Replay(n, t.shared.Stream(streamName, n.Version).Point(origin), 0, 0, n.Attrs...)
}

func (t *thread) runtime(n *forward.Notice) {
	switch n.Type {
	case stream.GraphCreate:
		t.Replay(n, t.point(n.Type, Graph, stream.Overhead, n.Payload), n.Event, 0)
	case stream.QueueCreate, stream.QueueDestroy:
		t.queue(n)
	case stream.NodeCreate:
		t.createNode(n)
	case stream.EdgeCreate:
		t.createEdge(n)
	case stream.TaskBegin:
		t.beginSubmit(n)
	case stream.TaskEnd:
		t.endSubmit(n)
	case stream.WaitBegin, stream.WaitEnd:
		t.wait(n)
	case stream.FunctionBegin, stream.FunctionEnd: // the probe's own
		t.Replay(n, t.point(n.Type, Build, stream.Overhead, t.Named("build kernels")), 0, 0)
	case stream.Diagnostics:
		t.fail(n)
	default:
		t.Replay(n, t.point(n.Type, n.Kind, n.Activity, n.Payload), 0, 0)
	}
}

// fail ends what the thread was in, since the runtime seldom does so when an exception passes.
func (t *thread) fail(n *forward.Notice) {
	point := t.point(n.Type, Error, stream.Overhead, n.Payload)
	t.Replay(n, point, 0, 0, n.Attrs...)
	t.Unwind(point.Stream())
	t.waits = 0
	for t.submitting != nil {
		delete(t.commands, t.submitting.id)
		t.leaveSubmit()
	}
}

// wait has the place of the call for a queue, and of the command for an event. One
// with no event is the probe's, and is news only outside those of the runtime.
func (t *thread) wait(n *forward.Notice) {
	switch {
	case n.Event == 0 && t.waits > 0:
		return
	case n.Event != 0 && n.Type == stream.WaitBegin:
		t.waits++
	case n.Event != 0:
		t.waits = max(0, t.waits-1)
	}
	t.Replay(n, t.point(n.Type, Wait, stream.Sleep, t.rename(n.Payload, cmp.Or(text(n, rawRole), "implicit wait"))), 0, 0)
}

func (p *process) point(t stream.Type, kind stream.Kind, activity stream.Activity, at *payload.Interned) *stream.Point {
	if p.stream == nil {
		p.stream = p.shared.Stream(Stream, "1") // the runtime's own text is the name of a macro
	}
	return p.stream.Point(stream.Origin{Type: t, Kind: kind, Activity: activity, Payload: at})
}

func (t *thread) queue(n *forward.Notice) {
	id := number(n, rawQueue)
	inOrder, _ := n.Attrs.Get(rawInOrder).Bool()
	on, handle := t.device(number(n, rawDevice)), number(n, rawQueueHandle)
	delete(t.inOrder, id)
	delete(t.ofQueue, handle)
	if n.Type == stream.QueueCreate {
		if inOrder {
			t.inOrder[id] = new(turn)
		}
		t.ofQueue[handle] = deviceQueue{on, t.inOrder[id]}
	}
	attrs := []metadata.Attr{
		KeyQueue.Int(int64(id)), KeyDevice.Int(int64(on.number)),
		KeyText.String(text(n, rawDeviceName)), KeyInOrder.Bool(inOrder),
	}
	t.Replay(n, t.point(n.Type, Queue, stream.Overhead, t.rename(n.Payload, "queue")), n.Event, 0, attrs...)
}

// Gap forgets what the thread was in the middle of. A handle may have been given
// to another command in it, so no edge is inferred across it.
func (t *thread) Gap() {
	*t = thread{Thread: t.Thread, process: t.process, standIn: t.standIn}
	t.forgetEvents()
}
