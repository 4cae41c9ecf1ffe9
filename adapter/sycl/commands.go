package sycl

import (
	"cmp"
	"encoding/binary"
	"strings"
	"time"

	"github.com/weft/weft/internal/source/adapter"
	"github.com/weft/weft/internal/source/forward"
	"github.com/weft/weft/metadata"
	"github.com/weft/weft/payload"
	"github.com/weft/weft/stream"
)

// graph is what a process knows of its task graph.
type graph struct {
	commands map[uint64]*command // by the node's ID, until the submit ends
	inOrder  map[uint64]*turn    // by the queue's ID
	// The nodes that gave events, by their handles. No record says that an event is
	// gone, so the older half is forgotten when the newer is full.
	events, olderEvents map[uint64]uint64
}

// turn is how far an in-order queue has got.
type turn struct {
	node uint64        // the last that was enqueued, or 0
	end  time.Duration // of the last that ran
}

const maxEvents = 1 << 16

type command struct {
	id           uint64
	kind         stream.Kind
	at           *payload.Interned
	queue        uint64
	device       *device
	object       uint64 // the buffer that the runtime added it for
	copying      *copying
	turn         *turn // of its queue, if that is in order
	ordered      bool  // the program submitted it, and it has yet to take its turn
	predecessors map[uint64]bool

	submit     uint64 // the ID of that span
	bypass     bool   // the runtime will not signal its event
	enqueued   bool
	handedOver bool // it was held back, so the runtime made another node to do its work
}

func newGraph() graph {
	return graph{commands: make(map[uint64]*command), inOrder: make(map[uint64]*turn), events: make(map[uint64]uint64)}
}

func (c *command) appendAttrs(attrs []metadata.Attr) []metadata.Attr {
	if c.queue != 0 {
		attrs = append(attrs, KeyQueue.Int(int64(c.queue)))
	}
	if c.device != nil {
		attrs = append(attrs, KeyDevice.Int(int64(c.device.number)))
	}
	return attrs
}

func kindOf(name string) stream.Kind {
	switch {
	case name == "host task":
		return HostTask
	case strings.Contains(name, "fill") || strings.HasPrefix(name, "memset"):
		return Fill
	case strings.HasPrefix(name, "copy") || name == "memcpy" || name == "Memory Transfer (Copy)":
		return Copy
	default:
		return Command
	}
}

// isKernel tells a kernel's node from another command's. oneAPI 2026 does not mark kernels
// at the normal detail level, but names them by a symbol.
func isKernel(n *forward.Notice) bool {
	if n.Attrs.Get(rawFromSource).Kind() != metadata.KindNone {
		return true
	}
	name := text(n, rawKernelName)
	return strings.HasPrefix(name, "typeinfo name for ") || strings.HasPrefix(name, "_Z") || strings.Contains(name, "__sycl_kernel_")
}

func (t *thread) createNode(n *forward.Notice) {
	role, at := text(n, rawRole), cmp.Or(t.caller, n.Payload)
	t.caller = nil
	if role == "" { // it stands for an event that the next edge starts from
		t.standIn = n.Event
		return
	}
	_, operation, bypass := strings.Cut(role, "::")
	name := cmp.Or(text(n, rawKernelName), operation, n.Payload.Name())
	c := &command{
		id: n.Event, kind: kindOf(name), at: t.rename(at, name),
		queue: number(n, rawQueue), object: number(n, rawObject), bypass: bypass,
		ordered: bypass || role == "command_group_node",
	}
	c.turn = t.inOrder[c.queue]
	held := t.submitting
	if held != nil && held.bypass && c.ordered {
		c.at, c.copying = held.at, held.copying
		held.handedOver, held.ordered = true, false
		defer t.edge(held.id, c.id, adapter.Inferred)
	}
	if handle := number(n, rawDevice); handle != 0 {
		c.device = t.device(handle)
	}
	attrs := c.appendAttrs(make([]metadata.Attr, 0, 3))
	if isKernel(n) {
		c.kind = Kernel
		if ranges, _ := n.Attrs.Get(rawRanges).Bytes(); len(ranges) >= 3*8 {
			attrs = append(attrs, KeyWorkItems.Uint(workItems([]byte(ranges[:3*8]))))
		}
	}
	if source := number(n, rawSource); source != 0 {
		c.copying = &copying{bytes: number(n, rawSize), src: t.locate(source, 0), dst: t.locate(number(n, rawTarget), 0)}
	}
	t.commands[c.id] = c
	t.Replay(n, t.point(stream.NodeCreate, c.kind, stream.Active, c.at), c.id, n.Parent, attrs...)
}

// workItems multiplies the sizes of a range. The runtime gives 0 or 1 for a dimension that it lacks.
func workItems(sizes []byte) uint64 {
	items := binary.LittleEndian.Uint64(sizes)
	return items * max(1, binary.LittleEndian.Uint64(sizes[8:])) * max(1, binary.LittleEndian.Uint64(sizes[16:]))
}

func (t *thread) createEdge(n *forward.Notice) {
	if t.standIn != n.Source {
		t.edge(n.Source, n.Target, adapter.Signalled, appendAccess(nil, n)...)
	} else if source := t.nodeOf(number(n, rawEvent)); source != 0 {
		t.edge(source, n.Target, adapter.Inferred)
	} else {
		t.Replay(n, t.point(stream.NodeCreate, Command, stream.Active, t.Named("event")), n.Source, n.Parent)
		t.edge(n.Source, n.Target, adapter.Signalled)
	}
}

// edge leaves out one that the target has already.
func (t *thread) edge(source, target uint64, certainty adapter.Certainty, attrs ...metadata.Attr) {
	if source == 0 || source == target {
		return
	}
	if c := t.commands[target]; c != nil {
		if c.predecessors[source] {
			return
		}
		if c.predecessors == nil {
			c.predecessors = make(map[uint64]bool)
		}
		c.predecessors[source] = true
	}
	point := t.point(stream.EdgeCreate, Dependence, stream.Overhead, t.Named("dependence"))
	t.Track.Notify(point, 0, 0, certainty, append(attrs, stream.KeySource.Uint(source), stream.KeyTarget.Uint(target))...)
}

func (g *graph) nodeOf(handle uint64) uint64 {
	if node, ok := g.events[handle]; ok {
		return node
	}
	return g.olderEvents[handle]
}

func (g *graph) forgetEvents() {
	if len(g.events) > 0 {
		g.events = make(map[uint64]uint64)
	}
	g.olderEvents = nil
}

// signalled notes whose event a handle now stands for, which may be no command's.
func (t *thread) signalled(handle uint64) {
	if len(t.events) >= maxEvents {
		t.events, t.olderEvents = make(map[uint64]uint64), t.events
	}
	t.events[handle] = t.marked
	if t.submitting != nil {
		t.events[handle] = t.submitting.id
	}
}

// commandOf makes one up if the node is not in the trace.
func (t *thread) commandOf(n *forward.Notice) *command {
	if c := t.commands[n.Event]; c != nil {
		return c
	}
	return &command{id: n.Event, kind: Command, at: t.rename(n.Payload, n.Payload.Name())}
}

// takeTurn is for when a command has been enqueued. Submits begin in another order: those
// of some commands before the queue is locked, and those of others when a host task is over.
func (t *thread) takeTurn(c *command) {
	if c.ordered && c.turn != nil {
		t.edge(c.turn.node, c.id, adapter.Inferred)
		c.turn.node, c.ordered = c.id, false
	}
}

func (t *thread) beginSubmit(n *forward.Notice) {
	c := t.commandOf(n)
	attrs := c.appendAttrs(append(make([]metadata.Attr, 0, 3), stream.KeyLaunchOnly.Bool(true)))
	c.submit = t.Replay(n, t.point(stream.RegionBegin, Submit, stream.Overhead, c.at), 0, c.id, attrs...)
	t.outer = append(t.outer, t.submitting)
	t.submitting = c
}

// leaveSubmit goes back to what the thread was submitting before.
func (t *thread) leaveSubmit() {
	last := len(t.outer) - 1
	t.submitting = t.outer[last]
	t.outer = t.outer[:last]
}

func (t *thread) endSubmit(n *forward.Notice) {
	c := t.submitting
	if c == nil || c.id != n.Event {
		c = t.commandOf(n)
	} else {
		t.leaveSubmit()
	}
	if !c.enqueued && !c.handedOver {
		t.takeTurn(c)
		if c.bypass && !t.watched {
			t.forgetEvents() // its event has some handle, which may have been another's
		}
		if c.copying != nil && !t.watched {
			t.transfer(t.Track, c.at, t.Now, t.Now, adapter.Inferred, c.submit, append(c.copying.attrs(), stream.KeyLaunchOnly.Bool(true)))
		}
	}
	t.Replay(n, t.point(stream.RegionEnd, Submit, stream.Overhead, c.at), 0, 0)
	delete(t.commands, n.Event)
}
