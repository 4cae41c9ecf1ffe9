package ompt

import (
	"github.com/weft/weft/internal/format/record"
	"github.com/weft/weft/metadata"
)

// The records of probe/tool.h, with their arguments. Files keep these numbers, so
// kinds and arguments are only ever added.
const (
	runtimeRecord      record.Kind = record.Kind(record.OMPT)<<8 + iota // name (a string), OpenMP version
	threadBegin                                                         // ompt_thread_t
	threadEnd                                                           //
	parallelBegin                                                       // region, requested size, ompt_parallel_flag_t
	parallelEnd                                                         // region
	implicitTaskBegin                                                   // region, team size, index, ompt_task_flag_t
	implicitTaskEnd                                                     // ompt_task_flag_t
	syncBegin                                                           // ompt_sync_region_t
	syncEnd                                                             // ompt_sync_region_t
	waitBegin                                                           //
	waitEnd                                                             //
	gccParallelBegin                                                    // the site of its body, and then as parallelBegin
	shutdown                                                            // whether a hard pause caused it
	control                                                             // command, modifier
	workBegin                                                           // ompt_work_t, count
	workEnd                                                             // ompt_work_t
	dispatch                                                            // ompt_dispatch_t, start, iterations
	maskedBegin                                                         //
	maskedEnd                                                           //
	taskCreate                                                          // task, ompt_task_flag_t, whether it has dependences
	gccTaskCreate                                                       // the site of its body, then as taskCreate, and then its taskloop if libgomp runs one
	taskSchedule                                                        // prior task, ompt_task_status_t, next task; an implicit task is 0
	dependence                                                          // task, ompt_dependence_type_t, variable
	lockInit                                                            // ompt_mutex_t, wait ID, hint, implementation
	lockDestroy                                                         // ompt_mutex_t, wait ID
	mutexAcquire                                                        // as lockInit
	mutexAcquired                                                       // as lockDestroy
	mutexReleased                                                       // as lockDestroy
	nestLockBegin                                                       // wait ID
	nestLockEnd                                                         // wait ID
	flush                                                               //
	cancel                                                              // ompt_cancel_flag_t
	errorRecord                                                         // message (a string), ompt_severity_t
	targetBegin                                                         // target, ompt_target_t, device
	targetEnd                                                           //
	dataOpBegin                                                         // operation, ompt_target_data_op_t, source, its device, destination, its device, bytes
	dataOpEnd                                                           // whether it came with its begin, ompt_target_data_op_t, destination, its device, bytes
	submitBegin                                                         // operation, requested teams
	submitEnd                                                           // whether it came with its begin
	targetMap                                                           // host address, device address, bytes, ompt_target_map_flag_t
	deviceInitialize                                                    // type (a string), device, whether it is traced
	deviceFinalize                                                      // device
	deviceLoad                                                          // file (a string), device, module, bytes, offset, host address, device address
	deviceUnload                                                        // device, module
	bufferRequest                                                       // device, bytes
	bufferComplete                                                      // device, bytes
	bufferFree                                                          // device
	deviceTarget                                                        // device, age, duration, target, ompt_target_t, ompt_scope_endpoint_t
	deviceDataOp                                                        // device, age, duration, target, and then as dataOpBegin
	deviceKernel                                                        // device, age, duration, target, operation, requested teams, granted teams
	gompThreadBegin                                                     // ompt_thread_t; an initial thread's task begins with it
	gompThreadEnd                                                       //
	gompExit                                                            //
	gompTeamsBegin                                                      // as gccParallelBegin, with 0 if it has no body
	gompClosingBarrier                                                  // whether barriers are recorded
	gompParallelEnd                                                     // region; the thread's barrier and implicit task end with it
	gompWaitBegin                                                       // ompt_sync_region_t, and the ompt_work_t, if any, that ends here. Its wait begins with it
	gompTaskgroupWait                                                   //
	gompBareWait                                                        // a wait that is in no sync region; waitEnd ends it
	gompWaitEnd                                                         // ompt_sync_region_t; its wait ends with it
	gompTaskloopSwitch                                                  // prior task, taskloop, a new key for the task that starts
	gompEvent                                                           // task, event
	gompFulfill                                                         // event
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
