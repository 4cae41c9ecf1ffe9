package spans

import (
	"hash/maphash"
	"unsafe"

	"github.com/weft/weft/adapter/ompt"
	"github.com/weft/weft/payload"
	"github.com/weft/weft/recording"
	"github.com/weft/weft/report/model"
	"github.com/weft/weft/stream"
)

// Role says what notifications mean to the analyses. It is worked out once for each point.
type Role uint8

// The roles of spans.
const (
	Plain       Role = iota
	InitialTask      // OpenMP's, as are those up to Taskgroup
	Region
	Member // one thread's share of a Region
	Barrier
	Loop   // work that a team shares out
	Single // work that one thread of a team does
	Task
	Taskwait
	Taskgroup
	Unit // a kernel, or a task of any other runtime
	Wait
	Hold
	Transfer
	Alloc
	Release
	Paused
)

// The roles of instants.
const (
	Spawn Role = iota + Paused + 1 // the creation of an OpenMP task
	Depend
	Node
	Edge
	Finalize // a runtime has shut down in good order
	Loss
	Stall
	Resume
)

// Point is what is known of a [stream.Point].
type Point struct {
	source *stream.Point
	Row    *Row
	// Signalled counts the notifications that the program made itself.
	Signalled uint64

	Type        stream.Type
	Role        Role
	Opens, Ends bool
	OpenMP      bool
	background  bool
	class       Class
	mutex       uint64 // the lock that its name stands for, if it is about one
}

// standsBy reports whether it is the sleep of a thread that a runtime keeps in reserve. The
// thread is idle then, but that is not time that the program spent or lost.
func (p *Point) standsBy() bool { return p.background && p.class == Idle }

type rowKey struct {
	stream  *stream.Stream
	kind    stream.Kind
	payload *payload.Interned
}

// Point returns the point of n. The cache in front of the map is indexed by address,
// which takes no load to find.
func (t *Table) Point(n stream.Notification) *Point {
	slot := &t.cache[uintptr(unsafe.Pointer(n.Point()))/16%uintptr(len(t.cache))]
	if *slot == nil || (*slot).source != n.Point() {
		if *slot = t.points[n.Point()]; *slot == nil {
			*slot = t.newPoint(n)
		}
	}
	return *slot
}

// Points yields every point that has been seen.
func (t *Table) Points(yield func(*Point) bool) {
	for _, p := range t.points {
		if !yield(p) {
			return
		}
	}
}

var mutexSeed = maphash.MakeSeed()

func (t *Table) newPoint(n stream.Notification) *Point {
	origin := n.Point().Origin()
	p := &Point{
		source: n.Point(), Row: t.row(n), Type: origin.Type,
		Opens: origin.Type.IsBegin(), Ends: origin.Type.IsEnd(), OpenMP: n.Stream().Name() == ompt.Stream,
		Role: roleOf(origin), class: classOf(origin),
		background: origin.Activity == stream.Background && origin.Kind != ompt.Paused,
	}
	if p.Opens && !p.Row.Origin.Type.IsBegin() {
		p.Row.Origin = origin
	}
	if p.Role == Hold || p.Role == Wait && origin.Kind == stream.KindLock {
		p.mutex = maphash.String(mutexSeed, n.Name()) | 1
	}
	t.points[n.Point()] = p
	return p
}

func (t *Table) row(n stream.Notification) *Row {
	key := rowKey{n.Stream(), n.Kind(), n.Payload()}
	if t.byKey[key] == nil {
		at, name := n.Payload().Payload(), n.Stream().Name()
		t.byKey[key] = &Row{
			Index: len(t.Rows), Selected: t.selection.Includes(name, at.Name), Origin: n.Point().Origin(),
			Construct: model.Construct{
				Kind:  n.Kind().String(),
				Place: model.Place{Stream: name, Name: at.Name, File: at.File, Line: at.Line, Module: at.Module, Offset: at.Address},
			},
		}
		t.Rows = append(t.Rows, t.byKey[key])
	}
	return t.byKey[key]
}

var openMPRoles = map[stream.Kind]Role{
	ompt.InitialTask: InitialTask, ompt.Parallel: Region, ompt.Teams: Region, ompt.ImplicitTask: Member, ompt.Barrier: Barrier,
	ompt.Loop: Loop, ompt.Sections: Loop, ompt.Workshare: Loop, ompt.Single: Single, ompt.Masked: Single,
	ompt.Task: Task, ompt.Taskwait: Taskwait, ompt.Taskgroup: Taskgroup, ompt.Paused: Paused,
}

var typeRoles = map[stream.Type]Role{
	stream.Task: Unit, stream.Wait: Wait, stream.Lock: Hold, stream.Transfer: Transfer,
	stream.MemAllocBegin: Alloc, stream.MemReleaseBegin: Release, stream.NodeCreate: Node, stream.EdgeCreate: Edge,
}

func roleOf(o stream.Origin) Role {
	role, openMP := openMPRoles[o.Kind]
	switch kind := o.Kind.String(); {
	case o.Type.IsBegin() && openMP:
		return role
	case o.Type.IsBegin():
		return typeRoles[o.Type]
	case o.Type == stream.NodeCreate && role == Task:
		return Spawn
	case o.Type == stream.Metadata && o.Kind == ompt.Dependence:
		return Depend
	case kind == "finalize" || kind == "shutdown":
		return Finalize
	case o.Kind == recording.Lost || o.Kind == recording.Damage || o.Kind == recording.SwitchOff:
		return Loss
	case o.Kind == recording.Stall:
		return Stall
	case o.Kind == recording.Resume:
		return Resume
	default:
		return typeRoles[o.Type]
	}
}

func classOf(o stream.Origin) Class {
	switch {
	case o.Kind == ompt.Idle || o.Kind == ompt.Paused || o.Activity == stream.Sleep && o.Kind == stream.KindScheduler:
		return Idle
	case o.Activity == stream.Sleep:
		return Waiting
	case o.Activity == stream.Overhead:
		return Overhead
	default:
		return Work
	}
}
