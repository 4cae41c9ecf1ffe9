// Package traits says what notifications mean to those who read a trace. An adapter
// declares the traits of its stream, and subscribers ask for those of a notification,
// so that no subscriber knows a runtime by name. A stream that declares nothing is
// understood by its types and activities alone.
package traits

import (
	"maps"
	"slices"
	"time"

	"github.com/weft/weft/metadata"
	"github.com/weft/weft/stream"
)

// Runtime is what an adapter declares of its stream.
type Runtime struct {
	// Cost is what one notification costs a traced thread, as docs/performance.md measures it.
	Cost time.Duration

	// HasTeams says that the roles of its kinds describe teams of threads and their tasks.
	// Where another runtime is built on it, its spans only implement that one's kernels.
	HasTeams bool
	// NamedByFunction says that spans are named after the function that they are in, so
	// that their names alone do not tell work from waiting.
	NamedByFunction bool
	// MayThrow says that a kernel or a transfer that throws signals no end.
	MayThrow bool

	// CallPrefix is how the names of its spans start, if it is a library that passes messages.
	CallPrefix string
	// Calls then returns all those names, which must not be changed.
	Calls func() []string
	// Abort names the one that ends the whole job.
	Abort string

	// Reads, if it is set, says whether a library call that accesses a window or a file brings its bytes to the caller.
	Reads func(call string) bool

	// Marks is nil if every signal of the stream is a mark of the program's.
	Marks *Marks
	// Devices is nil unless it has some.
	Devices *Devices
	// Families lets a rule listen to several groups of kinds by one name. Neither the names nor
	// the groups include the stream's.
	Families map[string][]string

	Kinds    map[stream.Kind]Kind
	Keys     Keys
	Unmarked Unmarked
	Code     Code
	Remedies Remedies
}

// Kind is what an adapter declares of one of its kinds. Most kinds need nothing.
type Kind struct {
	// Role is that of its spans, and InstantRole that of its instants of InstantType.
	// Where they are zero, the type decides.
	Role        Role
	InstantRole Role
	InstantType stream.Type

	// Idle says that a thread in it has no work, whatever its activity.
	Idle bool
	// CoversTeam says that one span lasts for as long as all the threads that share its work.
	// Only a runtime that HasTeams need say so.
	CoversTeam bool
	// Lifelong says that it lasts about as long as its thread.
	Lifelong bool
	// Duplicate says that another kind reports the same transfers.
	Duplicate bool
	// Polls says that a library call may return without what it looks for, and be made again.
	Polls bool
	// AttrsVary says that an attribute which one notification lacks, another may have.
	AttrsVary bool

	// BeginCost and InstantCost, if set, are what the begin of a span and an instant cost in place of the runtime's Cost.
	BeginCost, InstantCost time.Duration
	// TinyWork, if set, stands in for the runtime's remedy.
	TinyWork string
}

// Keys name a runtime's own attributes. Any may be left out.
type Keys struct {
	// Sequential marks a region whose teams run one after another on one thread.
	Sequential metadata.Key
	// Fenced marks a span in which the thread waited for a device.
	Fenced metadata.Key
	// Fill marks a transfer that sets memory to a value.
	Fill metadata.Key
	// Iterations holds the size of a whole loop, and IsOnDemand says whether threads take those as they need them.
	Iterations metadata.Key
	IsOnDemand func(loop metadata.Set) bool
}

// Unmarked describes work that a team shares out with no notification, so that only a barrier after it is seen.
// The zero value says that there is none.
type Unmarked struct {
	// Kind is what a report calls it.
	Kind stream.Kind
	// Barrier is an attribute, with a string, of each barrier that may follow some.
	Barrier metadata.Attr
}

// MayPrecede takes the attributes of a barrier.
func (u *Unmarked) MayPrecede(barrier metadata.Set) bool {
	return u.Kind != 0 && barrier.Get(u.Barrier.Key) == u.Barrier.Value
}

// KeyMutex tells locks of the same name apart, on any stream.
var KeyMutex = metadata.NewKey("wait_id")

// KeyCalls is on the end of a library call whose span stands for so many calls in a row.
var KeyCalls = metadata.NewKey("calls")

// Remedies are a runtime's advice for each finding. Where one is empty, general advice is given.
type Remedies struct {
	Imbalance, Contention, TinyWork string
	Leak, Churn, RepeatedCopy       string
	// Imbalance is for uneven work in pieces of unknown size. UnevenLoop, if it is set, is for a loop whose iterations are
	// worth handing out so many at a time. EvenShares is for threads that have as much work, and are slow in turn.
	UnevenLoop func(chunk uint64) string
	EvenShares string
	// These are for the latency of starting and ending teams, of barriers, and of waking threads; and for teams that are narrower than others.
	ForkJoin, Barrier, WakeUp, NarrowTeam string
	// TooManyThreads is for a job that wants more CPUs than its host or its quota has, and
	// NarrowBinding for one that is bound to too few of them.
	TooManyThreads, NarrowBinding string
	// SharedMachine is for teams whose CPUs other programs take.
	SharedMachine string
	// SerialByPrefix has the advice for serial code whose name starts with a key.
	SerialByPrefix map[string]string
}

// undeclared takes a stream to cost what Go's do.
var undeclared = &Runtime{Cost: defaultCost}

// defaultCost is that of a notification from Go or through weft.h.
const defaultCost = 36 * time.Nanosecond

var (
	declared    = make(map[string]*Runtime)
	vendorKinds = make(map[stream.Kind]Kind)
	fromOutside = make(map[string][]stream.Kind)
)

// Declare gives a stream its traits. It may only be called while packages are initialised.
func Declare(streamName string, r Runtime) {
	declared[streamName] = &r
	for kind, traits := range r.Kinds {
		if kind.Vendor() != nil {
			vendorKinds[kind] = traits
		}
	}
}

// DeclareOutside is [Declare] for samples or scheduling. A program may have a stream of the same
// name, so only the kinds differ from those of a stream that declares nothing.
func DeclareOutside(streamName string, kinds map[stream.Kind]Kind) {
	Declare(streamName, Runtime{Cost: defaultCost, Kinds: kinds})
	fromOutside[streamName] = slices.Collect(maps.Keys(kinds))
}

// FromOutside returns the streams of samples and scheduling, with their kinds in any order. It must not be changed.
func FromOutside() map[string][]stream.Kind { return fromOutside }

// FiltersOfEvents returns the filters of a recording without the streams of samples and scheduling.
// A list that has only those stays in only, since an empty one would stand for everything.
func FiltersOfEvents(only, exclude []string) (_, _ []string) {
	without := func(names []string) []string {
		return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return fromOutside[name] != nil })
	}
	if rest := without(only); len(rest) > 0 {
		only = rest
	}
	return only, without(exclude)
}

// kind returns what is declared of a kind. One that an adapter defines means the same on any stream.
func (r *Runtime) kind(kind stream.Kind) Kind {
	if traits, isOwn := r.Kinds[kind]; isOwn {
		return traits
	}
	return vendorKinds[kind]
}

// OfStream returns the traits of a stream, which must not be changed. It never returns nil.
func OfStream(name string) *Runtime {
	if r := declared[name]; r != nil {
		return r
	}
	return undeclared
}

// KindNamed returns what is declared of the kind that has a name.
func (r *Runtime) KindNamed(name string) Kind {
	for kind, traits := range r.Kinds {
		if kind.String() == name {
			return traits
		}
	}
	return Kind{}
}

// MeasuresWall reports whether the total of a kind's spans is wall time in which the process
// worked. It is not if each thread of a team has a span of its own.
func (r *Runtime) MeasuresWall(kind Kind, isActive bool) bool {
	if r.HasTeams {
		return kind.CoversTeam
	}
	return isActive
}
