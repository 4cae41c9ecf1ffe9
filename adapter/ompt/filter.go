package ompt

import (
	"github.com/weft/weft/internal/source/adapter"
	"github.com/weft/weft/stream"
)

// groups are in the order of their bits in probe/tool.h. A wait is for a barrier or a mutex.
var groups = &adapter.Groups{Stream: Stream, Frame: "regions", Origins: origins[:], Optional: []adapter.Group{
	{Name: "sync", Kinds: []stream.Kind{Barrier, Taskwait, Taskgroup, Reduction, Sync, Wait}},
	{Name: "work", Kinds: []stream.Kind{Loop, Sections, Single, Workshare, Distribute, Taskloop, Scope, Work, Masked}},
	{Name: "dispatch", Kinds: []stream.Kind{Dispatch}},
	{Name: "tasks", Kinds: []stream.Kind{Task, Dependence, Fulfill}},
	{Name: "locks", Kinds: []stream.Kind{Lock, NestLock, Critical, Atomic, Ordered, Mutex, LockInit, LockTest, LockDestroy, Wait}},
	{Name: "target", Kinds: []stream.Kind{
		Target, DataOp, Submit, Map, DeviceInitialize, DeviceFinalize, DeviceLoad, DeviceUnload,
		BufferRequest, BufferComplete, BufferFree, DeviceTarget, DeviceOp, Kernel,
	}},
	{Name: "other", Kinds: []stream.Kind{Flush, Cancel, Error}},
}}
