package ompt

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/weft/weft/metadata"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/subscriber"
)

// Event is one of the 57 events that OMPT had before it was standardised, by the
// number that it had then. Each is a selection of this stream's notifications.
// task_switch occurs at each begin and end of a task's span. The events of atomics need a program that gcc
// built, and those of master and flush one that clang built.
type Event int

// The events.
const (
	EventParallelCreate Event = iota + 1
	EventParallelExit
	EventTaskCreate
	EventTaskExit
	EventThreadCreate
	EventThreadExit
	EventControl
	EventRuntimeShutdown
	EventIdleBegin
	EventIdleEnd
	EventWaitBarrierBegin
	EventWaitBarrierEnd
	EventWaitTaskwaitBegin
	EventWaitTaskwaitEnd
	EventWaitTaskgroupBegin
	EventWaitTaskgroupEnd
	EventReleaseLock
	EventReleaseNestLockLast
	EventReleaseCritical
	EventReleaseAtomic
	EventReleaseOrdered
	EventImplicitTaskCreate
	EventImplicitTaskExit
	EventTaskSwitch
	EventLoopBegin
	EventLoopEnd
	EventSectionBegin
	EventSectionEnd
	EventSingleInBlockBegin
	EventSingleInBlockEnd
	EventSingleOthersBegin
	EventSingleOthersEnd
	EventMasterBegin
	EventMasterEnd
	EventBarrierBegin
	EventBarrierEnd
	EventTaskwaitBegin
	EventTaskwaitEnd
	EventTaskgroupBegin
	EventTaskgroupEnd
	EventReleaseNestLockPrev
	EventWaitLock
	EventWaitNestLock
	EventWaitCritical
	EventWaitAtomic
	EventWaitOrdered
	EventAcquiredLock
	EventAcquiredNestLockFirst
	EventAcquiredNestLockNext
	EventAcquiredCritical
	EventAcquiredAtomic
	EventAcquiredOrdered
	EventInitLock
	EventInitNestLock
	EventDestroyLock
	EventDestroyNestLock
	EventFlush
)

// selection is the notifications of a type and a kind that have, if any are
// listed, one of the attributes.
type selection struct {
	typ   stream.Type
	kind  stream.Kind
	attrs []metadata.Attr
}

func begins(c class) selection { return selection{typ: origins[c].Type, kind: origins[c].Kind} }
func ends(c class) selection   { return selection{typ: origins[c].Type.End(), kind: origins[c].Kind} }

func (s selection) with(attrs ...metadata.Attr) selection { return selection{s.typ, s.kind, attrs} }

var barriers = func() (attrs []metadata.Attr) {
	for value := range uint64(len(syncs.values)) {
		if syncs.class(value) == barrierSpan {
			attrs = append(attrs, syncs.attr(value))
		}
	}
	return attrs
}()

type definition struct {
	name       string
	selections []selection
}

func define(name string, selections ...selection) definition { return definition{name, selections} }

var events = [...]definition{
	EventParallelCreate:        define("parallel_create", begins(parallelSpan)),
	EventParallelExit:          define("parallel_exit", ends(parallelSpan)),
	EventTaskCreate:            define("task_create", begins(nodeInstant)),
	EventTaskExit:              define("task_exit", ends(taskSpan).with(KeyStatus.String("complete"), KeyStatus.String("cancel")), begins(fulfillInstant).with(KeyStatus.String("late_fulfill"))),
	EventThreadCreate:          define("thread_create", begins(threadSpan)),
	EventThreadExit:            define("thread_exit", ends(threadSpan)),
	EventControl:               define("control", begins(controlInstant)),
	EventRuntimeShutdown:       define("runtime_shutdown", begins(shutdownInstant)),
	EventIdleBegin:             define("idle_begin", begins(idleSpan)),
	EventIdleEnd:               define("idle_end", ends(idleSpan)),
	EventWaitBarrierBegin:      define("wait_barrier_begin", begins(waitSpan).with(barriers...)),
	EventWaitBarrierEnd:        define("wait_barrier_end", ends(waitSpan).with(barriers...)),
	EventWaitTaskwaitBegin:     define("wait_taskwait_begin", begins(waitSpan).with(KeySync.String("taskwait"))),
	EventWaitTaskwaitEnd:       define("wait_taskwait_end", ends(waitSpan).with(KeySync.String("taskwait"))),
	EventWaitTaskgroupBegin:    define("wait_taskgroup_begin", begins(waitSpan).with(KeySync.String("taskgroup"))),
	EventWaitTaskgroupEnd:      define("wait_taskgroup_end", ends(waitSpan).with(KeySync.String("taskgroup"))),
	EventReleaseLock:           define("release_lock", ends(lockSpan)),
	EventReleaseNestLockLast:   define("release_nest_lock_last", ends(nestLockSpan).with(KeyNested.Bool(false))),
	EventReleaseCritical:       define("release_critical", ends(criticalSpan)),
	EventReleaseAtomic:         define("release_atomic", ends(atomicSpan)),
	EventReleaseOrdered:        define("release_ordered", ends(orderedSpan)),
	EventImplicitTaskCreate:    define("implicit_task_create", begins(implicitTaskSpan)),
	EventImplicitTaskExit:      define("implicit_task_exit", ends(implicitTaskSpan)),
	EventTaskSwitch:            define("task_switch", begins(taskSpan), ends(taskSpan)),
	EventLoopBegin:             define("loop_begin", begins(loopSpan)),
	EventLoopEnd:               define("loop_end", ends(loopSpan)),
	EventSectionBegin:          define("section_begin", begins(sectionsSpan)),
	EventSectionEnd:            define("section_end", ends(sectionsSpan)),
	EventSingleInBlockBegin:    define("single_in_block_begin", begins(singleSpan).with(KeyWork.String("single_executor"))),
	EventSingleInBlockEnd:      define("single_in_block_end", ends(singleSpan).with(KeyWork.String("single_executor"))),
	EventSingleOthersBegin:     define("single_others_begin", begins(singleSpan).with(KeyWork.String("single_other"))),
	EventSingleOthersEnd:       define("single_others_end", ends(singleSpan).with(KeyWork.String("single_other"))),
	EventMasterBegin:           define("master_begin", begins(maskedSpan)),
	EventMasterEnd:             define("master_end", ends(maskedSpan)),
	EventBarrierBegin:          define("barrier_begin", begins(barrierSpan)),
	EventBarrierEnd:            define("barrier_end", ends(barrierSpan)),
	EventTaskwaitBegin:         define("taskwait_begin", begins(taskwaitSpan)),
	EventTaskwaitEnd:           define("taskwait_end", ends(taskwaitSpan)),
	EventTaskgroupBegin:        define("taskgroup_begin", begins(taskgroupSpan)),
	EventTaskgroupEnd:          define("taskgroup_end", ends(taskgroupSpan)),
	EventReleaseNestLockPrev:   define("release_nest_lock_prev", ends(nestLockSpan).with(KeyNested.Bool(true))),
	EventWaitLock:              define("wait_lock", begins(mutexWaitSpan).with(KeyMutex.String("lock")), begins(lockTestInstant).with(KeyMutex.String("lock"))),
	EventWaitNestLock:          define("wait_nest_lock", begins(mutexWaitSpan).with(KeyMutex.String("nest_lock")), begins(lockTestInstant).with(KeyMutex.String("nest_lock"))),
	EventWaitCritical:          define("wait_critical", begins(mutexWaitSpan).with(KeyMutex.String("critical"))),
	EventWaitAtomic:            define("wait_atomic", begins(mutexWaitSpan).with(KeyMutex.String("atomic"))),
	EventWaitOrdered:           define("wait_ordered", begins(mutexWaitSpan).with(KeyMutex.String("ordered"))),
	EventAcquiredLock:          define("acquired_lock", begins(lockSpan)),
	EventAcquiredNestLockFirst: define("acquired_nest_lock_first", begins(nestLockSpan).with(KeyNested.Bool(false))),
	EventAcquiredNestLockNext:  define("acquired_nest_lock_next", begins(nestLockSpan).with(KeyNested.Bool(true))),
	EventAcquiredCritical:      define("acquired_critical", begins(criticalSpan)),
	EventAcquiredAtomic:        define("acquired_atomic", begins(atomicSpan)),
	EventAcquiredOrdered:       define("acquired_ordered", begins(orderedSpan)),
	EventInitLock:              define("init_lock", begins(lockInitInstant).with(KeyMutex.String("lock"))),
	EventInitNestLock:          define("init_nest_lock", begins(lockInitInstant).with(KeyMutex.String("nest_lock"))),
	EventDestroyLock:           define("destroy_lock", begins(lockDestroyInstant).with(KeyMutex.String("lock"))),
	EventDestroyNestLock:       define("destroy_nest_lock", begins(lockDestroyInstant).with(KeyMutex.String("nest_lock"))),
	EventFlush:                 define("flush", begins(flushInstant)),
}

func (e Event) definition() definition {
	if e < 0 || int(e) >= len(events) {
		return definition{}
	}
	return events[e]
}

// String returns a name such as "parallel_create", or the number of what is no event.
func (e Event) String() string {
	if name := e.definition().name; name != "" {
		return name
	}
	return strconv.Itoa(int(e))
}

// ParseEvent returns the event with a number or a name, which may start with "ompt_event_".
func ParseEvent(text string) (Event, error) {
	for e := EventParallelCreate; e <= EventFlush; e++ {
		if text == strconv.Itoa(int(e)) || strings.TrimPrefix(text, "ompt_event_") == e.String() {
			return e, nil
		}
	}
	return 0, fmt.Errorf("%q is no OMPT event; they go from 1 (%v) to %d (%[3]v)", text, EventParallelCreate, EventFlush)
}

// Matches reports whether n is an occurrence of e.
func (e Event) Matches(n stream.Notification) bool {
	if attrs := n.Attrs(); n.Kind() != Task && (attrs.Get(stream.KeySuspended) != attrs.Get(stream.KeyResumed)) {
		return false // a construct that an untied task was suspended in goes on
	}
	return slices.ContainsFunc(e.definition().selections, func(s selection) bool {
		return s.typ == n.Type() && s.kind == n.Kind() &&
			(len(s.attrs) == 0 || slices.ContainsFunc(s.attrs, func(a metadata.Attr) bool { return slices.Contains(n.Attrs(), a) }))
	})
}

// OnEvents returns a subscriber, and the options to attach it with, that calls
// handle for each occurrence of the given events, or of all if none is given:
//
//	f.Subscribe(ompt.OnEvents(handle, ompt.EventIdleBegin, ompt.EventIdleEnd))
func OnEvents(handle func(Event, stream.Notification), chosen ...Event) (subscriber.Subscriber, subscriber.Options) {
	options := subscriber.Options{Streams: []string{Stream}}
	var wanted []Event
	for e := EventParallelCreate; e <= EventFlush; e++ {
		if len(chosen) == 0 || slices.Contains(chosen, e) {
			wanted = append(wanted, e)
			for _, s := range e.definition().selections {
				options.Types, options.Kinds = append(options.Types, s.typ), append(options.Kinds, s.kind)
			}
		}
	}
	return subscriber.Func(func(n stream.Notification) {
		for _, e := range wanted {
			if e.Matches(n) {
				handle(e, n)
			}
		}
	}), options
}
