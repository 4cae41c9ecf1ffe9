package ompt

import (
	"github.com/weft/weft/internal/format/record"
	"github.com/weft/weft/metadata"
)

//go:generate go run ../../internal/format/record/genheader probe/records.h

// The kinds of record, with their arguments. Files keep these numbers, so
// kinds and arguments are only ever added.
const (
	runtimeRecord      record.Kind = 0x100 // name (a string), OpenMP version
	threadBegin        record.Kind = 0x101 // ompt_thread_t
	threadEnd          record.Kind = 0x102
	parallelBegin      record.Kind = 0x103 // region, requested size, ompt_parallel_flag_t
	parallelEnd        record.Kind = 0x104 // region
	implicitTaskBegin  record.Kind = 0x105 // region, team size, index, ompt_task_flag_t
	implicitTaskEnd    record.Kind = 0x106 // ompt_task_flag_t
	syncBegin          record.Kind = 0x107 // ompt_sync_region_t
	syncEnd            record.Kind = 0x108 // ompt_sync_region_t
	waitBegin          record.Kind = 0x109
	waitEnd            record.Kind = 0x10a
	gccParallelBegin   record.Kind = 0x10b // the site of its body, and then as parallelBegin
	shutdown           record.Kind = 0x10c // whether a hard pause caused it
	control            record.Kind = 0x10d // command, modifier
	workBegin          record.Kind = 0x10e // ompt_work_t, count
	workEnd            record.Kind = 0x10f // ompt_work_t
	dispatch           record.Kind = 0x110 // ompt_dispatch_t, start, iterations
	maskedBegin        record.Kind = 0x111
	maskedEnd          record.Kind = 0x112
	taskCreate         record.Kind = 0x113 // task, ompt_task_flag_t, whether it has dependences
	gccTaskCreate      record.Kind = 0x114 // the site of its body, then as taskCreate, and then its taskloop if libgomp runs one
	taskSchedule       record.Kind = 0x115 // prior task, ompt_task_status_t, next task; an implicit task is 0
	dependence         record.Kind = 0x116 // task, ompt_dependence_type_t, variable
	lockInit           record.Kind = 0x117 // ompt_mutex_t, wait ID, hint, implementation
	lockDestroy        record.Kind = 0x118 // ompt_mutex_t, wait ID
	mutexAcquire       record.Kind = 0x119 // as lockInit
	mutexAcquired      record.Kind = 0x11a // as lockDestroy
	mutexReleased      record.Kind = 0x11b // as lockDestroy
	nestLockBegin      record.Kind = 0x11c // wait ID
	nestLockEnd        record.Kind = 0x11d // wait ID
	flush              record.Kind = 0x11e
	cancel             record.Kind = 0x11f // ompt_cancel_flag_t
	errorRecord        record.Kind = 0x120 // message (a string), ompt_severity_t
	targetBegin        record.Kind = 0x121 // target, ompt_target_t, device
	targetEnd          record.Kind = 0x122
	dataOpBegin        record.Kind = 0x123 // operation, ompt_target_data_op_t, source, its device, destination, its device, bytes
	dataOpEnd          record.Kind = 0x124 // whether it came with its begin, ompt_target_data_op_t, destination, its device, bytes
	submitBegin        record.Kind = 0x125 // operation, requested teams
	submitEnd          record.Kind = 0x126 // whether it came with its begin
	targetMap          record.Kind = 0x127 // host address, device address, bytes, ompt_target_map_flag_t
	deviceInitialize   record.Kind = 0x128 // type (a string), device, whether it is traced
	deviceFinalize     record.Kind = 0x129 // device
	deviceLoad         record.Kind = 0x12a // file (a string), device, module, bytes, offset, host address, device address
	deviceUnload       record.Kind = 0x12b // device, module
	bufferRequest      record.Kind = 0x12c // device, bytes
	bufferComplete     record.Kind = 0x12d // device, bytes
	bufferFree         record.Kind = 0x12e // device
	deviceTarget       record.Kind = 0x12f // device, age, duration, target, ompt_target_t, ompt_scope_endpoint_t
	deviceDataOp       record.Kind = 0x130 // device, age, duration, target, and then as dataOpBegin
	deviceKernel       record.Kind = 0x131 // device, age, duration, target, operation, requested teams, granted teams
	gompThreadBegin    record.Kind = 0x132 // ompt_thread_t; an initial thread's task begins with it
	gompThreadEnd      record.Kind = 0x133
	gompExit           record.Kind = 0x134
	gompTeamsBegin     record.Kind = 0x135 // as gccParallelBegin, with 0 if it has no body
	gompClosingBarrier record.Kind = 0x136 // whether barriers are recorded
	gompParallelEnd    record.Kind = 0x137 // region; the thread's barrier and implicit task end with it
	gompWaitBegin      record.Kind = 0x138 // ompt_sync_region_t, and the ompt_work_t, if any, that ends here. Its wait begins with it
	gompTaskgroupWait  record.Kind = 0x139
	gompBareWait       record.Kind = 0x13a // a wait that is in no sync region; waitEnd ends it
	gompWaitEnd        record.Kind = 0x13b // ompt_sync_region_t; its wait ends with it
	gompTaskloopSwitch record.Kind = 0x13c // prior task, taskloop, a new key for the task that starts
	gompEvent          record.Kind = 0x13d // task, event
	gompFulfill        record.Kind = 0x13e // event
)

// Values of OpenMP's enumerations that the decoder acts on.
const (
	initialThread, workerThread = 1, 2

	leagueFlag = 1 << 30

	initialFlag, taskwaitFlag, undeferredFlag, untiedFlag = 1, 0x10, 1 << 27, 1 << 28

	taskwaitSync, parallelBarrier, teamsBarrier = 5, 9, 10

	taskComplete, taskCancel, taskDetach, earlyFulfill, lateFulfill, taskSwitch, taskwaitComplete = 1, 3, 4, 5, 6, 7, 8

	testLock, nestLock, testNestLock = 2, 3, 4

	startCommand, pauseCommand, endCommand = 1, 2, 4
)

// enum is one of OpenMP's enumerations. Each value has a name and, where that
// matters, a class. Old and new runtimes' numbers for one thing have one class.
type enum struct {
	key     metadata.Key
	unknown class
	values  []enumValue
}

type enumValue struct {
	name  string
	class class
}

func (e *enum) known(value uint64) bool {
	return value < uint64(len(e.values)) && e.values[value].name != ""
}

// attr returns the name of a value, or its number if it has none.
func (e *enum) attr(value uint64) metadata.Attr {
	if e.known(value) {
		return e.key.String(e.values[value].name)
	}
	return e.key.Int(int64(value))
}

func (e *enum) class(value uint64) class {
	if e.known(value) {
		return e.values[value].class
	}
	return e.unknown
}

// names makes an enumeration whose values count from 1.
func names(key metadata.Key, names ...string) *enum {
	e := &enum{key: key, values: make([]enumValue, 1)}
	for _, name := range names {
		e.values = append(e.values, enumValue{name: name})
	}
	return e
}

var (
	threadTypes = names(KeyThreadType, "initial", "worker", "other", "unknown")
	dispatches  = names(KeyDispatch, "iteration", "section", "ws_loop_chunk", "taskloop_chunk", "distribute_chunk")
	statuses    = names(KeyStatus, "complete", "yield", "cancel", "detach", "early_fulfill", "late_fulfill", "switch")
	severities  = names(KeySeverity, "warning", "fatal")
	commands    = names(KeyCommand, "start", "pause", "flush", "end")
	endpoints   = names(KeyEndpoint, "begin", "end", "beginend")
	constructs  = names(KeyConstruct, "target", "target_enter_data", "target_exit_data", "target_update", "", "", "", "",
		"target_nowait", "target_enter_data_nowait", "target_exit_data_nowait", "target_update_nowait")

	dependenceTypes = &enum{key: KeyDependence, values: []enumValue{
		1: {name: "in"}, {name: "out"}, {name: "inout"}, {name: "mutexinoutset"}, {name: "source"}, {name: "sink"}, {name: "inoutset"},
		34: {name: "out_all_memory"}, {name: "inout_all_memory"},
	}}
	syncs = &enum{KeySync, syncSpan, []enumValue{
		1: {"barrier", barrierSpan}, {"barrier_implicit", barrierSpan}, {"barrier_explicit", barrierSpan},
		{"barrier_implementation", barrierSpan}, {"taskwait", taskwaitSpan}, {"taskgroup", taskgroupSpan},
		{"reduction", reductionSpan}, {"barrier_implicit_workshare", barrierSpan},
		{"barrier_implicit_parallel", barrierSpan}, {"barrier_teams", barrierSpan},
	}}
	works = &enum{KeyWork, workSpan, []enumValue{
		1: {"loop", loopSpan}, {"sections", sectionsSpan}, {"single_executor", singleSpan}, {"single_other", singleSpan},
		{"workshare", workshareSpan}, {"distribute", distributeSpan}, {"taskloop", taskloopSpan}, {"scope", scopeSpan},
		{"workdistribute", workshareSpan}, {"loop_static", loopSpan}, {"loop_dynamic", loopSpan}, {"loop_guided", loopSpan},
		{"loop_other", loopSpan},
	}}
	// A test has the name of what it tests, since not every runtime tells them apart.
	mutexes = &enum{KeyMutex, mutexSpan, []enumValue{
		1: {"lock", lockSpan}, {"lock", lockSpan}, {"nest_lock", nestLockSpan}, {"nest_lock", nestLockSpan},
		{"critical", criticalSpan}, {"atomic", atomicSpan}, {"ordered", orderedSpan},
	}}
	dataOps = &enum{KeyOp, otherOpSpan, []enumValue{
		1: {"alloc", allocSpan}, {"transfer_to_device", transferSpan}, {"transfer_from_device", transferSpan},
		{"delete", deleteSpan}, {"associate", otherOpSpan}, {"disassociate", otherOpSpan},
		{"transfer", transferSpan}, {"memset", otherOpSpan}, {"transfer_rect", transferSpan},
		17: {"alloc_async", allocSpan}, {"transfer_to_device_async", transferSpan}, {"transfer_from_device_async", transferSpan},
		{"delete_async", deleteSpan},
		23: {"transfer_async", transferSpan}, {"memset_async", otherOpSpan}, {"transfer_rect_async", transferSpan},
	}}
)
