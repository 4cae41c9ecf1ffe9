package otlp

import (
	"cmp"
	"maps"
	"slices"

	"github.com/weft/weft/export/internal/spans"
	"github.com/weft/weft/internal/trace/otel"
	"github.com/weft/weft/metadata"
	"github.com/weft/weft/stream"
)

// node is the place of a span in its tree.
type node struct {
	process      *process
	tree         *tree
	id, parentID uint64
	// forChildren is what they have as their parent: id or, if the selection hides this span, parentID.
	forChildren uint64
	resource    string // as JSON; empty if the process's stands for it
	// isMissing says that a span named it as its parent, and nothing else is known of it.
	isMissing bool

	// The rest is empty once it has ended.
	isOpen, isShown bool
	events          []event
	links           []link
	droppedLinks    uint32
	weight          int // roughly the bytes of its events and links
}

// tree is what OTLP calls a trace.
//
// Where a span of Go's has one of OpenTelemetry's beneath it, their tree must have that one's trace ID,
// since the program may have passed it on. So the spans of a tree that may yet get one are held back
// until it does, or its root ends, or too many are held.
type tree struct {
	id        traceID
	isSettled bool
	root      *node
	held      []*span
	weight    int // roughly their bytes, also of those that the selection hides
}

// maxHeld is the most weight of all trees together.
const maxHeld = 16 << 20

func weightOf(e *spans.Event) int {
	const ofSpan, ofAttr = 512, 64
	weight := ofSpan + ofAttr*len(e.Attrs)
	for _, attr := range e.Attrs {
		if data, ok := attr.Value.Bytes(); ok {
			weight += len(data)
		} else if attr.Value.Kind() == metadata.KindString {
			weight += len(attr.Value.String())
		}
	}
	return weight
}

// place gives a span or an instant its IDs. around is the span that it began in, or nil.
func (x *Export) place(e *spans.Event, around *node) *node {
	p := x.processes.of(e.Track.Process)
	p.count++
	n := &node{process: p, id: p.derive(ofSpan), isShown: e.Shown}
	isOTelSpan := isOTel(e) && e.Class.Opens && e.ID != 0
	if isOTelSpan {
		n.id = e.ID
	}

	parent := around
	if e.Parent != 0 {
		parent = x.findParent(e, p)
	} else if isOTelSpan {
		parent = nil
	}
	if missing := x.missingAs(e, p); missing != nil {
		n.id, n.tree, n.resource = missing.id, missing.tree, missing.resource
	} else if id := traceIDOf(e.Attrs); isOTelSpan && id != (traceID{}) {
		x.placeInTrace(n, e, id, parent)
	} else if parent != nil {
		n.joinAsChild(parent)
	} else {
		n.tree = newTree(e, n)
	}

	n.forChildren = n.id
	if !e.Selected {
		n.forChildren = n.parentID
	}
	return n
}

func (n *node) joinAsChild(parent *node) {
	n.tree, n.parentID, n.resource = parent.tree, parent.forChildren, parent.resource
}

func newTree(e *spans.Event, root *node) *tree {
	mayGetID := e.Track.Kind == stream.GoroutineTrack
	return &tree{id: root.process.deriveTraceID(), isSettled: !mayGetID, root: root}
}

// findParent makes up a parent that it does not know, so that its children at least stay together.
func (x *Export) findParent(e *spans.Event, p *process) *node {
	key := nodeKey{p, e.Parent}
	parent := x.index.find(key)
	if parent == nil {
		parent = &node{process: p, id: e.Parent, forChildren: e.Parent, isMissing: true}
		parent.tree = newTree(e, parent)
		x.index.remember(key, parent)
	}
	return parent
}

// missingAs returns what was made up for a span whose begin the trace lacks, or nil.
func (x *Export) missingAs(e *spans.Event, p *process) *node {
	if !e.Truncated || !e.Class.Opens {
		return nil
	}
	if n := x.index.find(nodeKey{p, e.ID}); n != nil && n.isMissing {
		return n
	}
	return nil
}

// placeInTrace is for a span that has a trace ID of its own. A parent that is in another trace becomes a link.
func (x *Export) placeInTrace(n *node, e *spans.Event, id traceID, parent *node) {
	isRemote := spans.IsSet(e.Attrs, otel.KeyRemote)
	ownParentID := spanIDOf(e.Attrs, otel.KeyParentID)
	resource := textOf(e.Attrs, otel.KeyResource)
	if resource != "" && resource != n.process.resource { // if it is the same, they share its memory
		n.process.resource = resource
	}

	if parent != nil && !parent.tree.isSettled {
		if !isRemote {
			parent.tree.id = id
		}
		x.settle(parent.tree)
	}
	if parent != nil && parent.tree.id == id && !isRemote {
		n.joinAsChild(parent)
		if parent.isMissing {
			n.parentID = cmp.Or(ownParentID, n.parentID)
		}
	} else {
		n.tree = &tree{id: id, isSettled: true}
		n.parentID = ownParentID
		n.linkTo(parent)
	}
	if resource != "" {
		n.resource = n.process.resource
	}
}

func (n *node) linkTo(parent *node) {
	if parent == nil || parent.isMissing || parent.forChildren == 0 {
		return
	}
	n.links = append(n.links, link{
		traceID: parent.tree.id, spanID: parent.forChildren, flags: otel.UsualFlags | flagKnowsIfRemote,
		attrs: attributes(nil).withFlag("weft.parent", true),
	})
}

// finishSpan writes a span, or holds it back.
func (x *Export) finishSpan(e *spans.Event, n *node) {
	t := n.tree
	var s *span
	if e.Shown {
		s = newSpan(e, n)
		x.hasSpans = true
	}
	weight := n.weight
	n.events, n.links = nil, nil
	n.isOpen = false

	if t.isSettled {
		if s != nil {
			x.batches.add(s)
		}
		return
	}
	x.hold(t, s, weight+weightOf(e))
	if t.root == n {
		x.settle(t)
	} else if x.heldWeight > maxHeld {
		x.settleAll()
	}
}

func (x *Export) settleAll() {
	byAge := func(a, b *tree) int { return cmp.Compare(x.holding[a], x.holding[b]) }
	for _, t := range slices.SortedFunc(maps.Keys(x.holding), byAge) {
		x.settle(t)
	}
}

// hold takes nil for a span that is not shown. Its weight counts too, or IDs would depend on the selection.
func (x *Export) hold(t *tree, s *span, weight int) {
	if t.weight == 0 {
		x.holds++
		x.holding[t] = x.holds
	}
	if s != nil {
		t.held = append(t.held, s)
	}
	t.weight += weight
	x.heldWeight += weight
}

func (x *Export) settle(t *tree) {
	for _, s := range t.held {
		x.batches.add(s)
	}
	delete(x.holding, t)
	x.heldWeight -= t.weight
	*t = tree{id: t.id, isSettled: true}
}
