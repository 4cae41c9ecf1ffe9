// Package xpti is what instrumented Go code calls.
//
//	var (
//		db    = xpti.NewStream("mydb", "1.0")
//		query = db.Tracepoint(stream.Region, "query")
//	)
//
//	func Query() {
//		defer query.Begin().End()
//	}
//
// Under `weft record`, that is all that a program needs in order to be traced.
// A tracepoint is enabled while a recording or a subscriber wants its events. Until
// then it costs an inlined check. An enabled one takes no lock and allocates nothing,
// unless it has more than eight attributes, stashed ones included.
//
// For speed, weft uses three internals of Go's runtime: runtime.procPin, to have a buffer
// for each P with no lock; runtime.nanotime, which is the recorder's clock too; and, on
// amd64 and arm64, the goroutine's ID in its g struct, whose place a test finds at first
// use. The build tag weft_portable avoids them all and records the same trace. A span
// then takes microseconds and allocates, and goroutines take turns to write.
//
// # XPTI's calls
//
// A [Framework] holds what XPTI keeps in globals, and a context what it keeps for each thread.
// [Default] needs no FrameworkInitialize or FrameworkFinalize, and a test uses [New] in place of Reset.
// Streams have no detail levels, and looking up an unknown ID gives false. Without their prefix xpti, the other calls are:
//
//   - TraceEnabled, ForceSetTraceEnabled: Enabled and SetEnabled of [Framework.Streams].
//   - RegisterStream, UnregisterStream: its Register and Unregister.
//   - Initialize, Finalize: [stream.Stream.Init] and [stream.Stream.Finish]. [Framework.NewStream] registers and initialises.
//   - CheckTraceEnabled: [stream.Stream.Enabled] and [stream.Stream.EnabledFor].
//   - NotifySubscribers: [Stream.Notify], with attributes in place of user_data.
//   - RegisterCallback, UnregisterCallback: [Framework.Subscribe], and Detach of its result.
//   - TraceInit, TraceFinish: [stream.Watcher].
//   - RegisterUserDefinedTracePoint: [stream.Vendor.Span] and [stream.Vendor.Instant].
//   - RegisterUserDefinedEventType: [stream.Vendor.Kind].
//   - RegisterString, LookupString: Intern and Lookup of [Framework.Strings].
//   - RegisterObject, LookupObject: those of [Framework.Objects].
//   - RegisterPayload, LookupPayload, QueryPayloadByUID: those of [Framework.Payloads]. A [payload.ID] is a universal_id_t.
//   - GetUniqueId: [NewID].
//   - MakeEvent, CreateTracepoint: [Framework.MakeEvent].
//   - FindEvent, LookupEvent: [Framework.LookupEvent].
//   - ReleaseEvent, DeleteTracepoint: [Event.Release].
//   - QueryPayload, AddMetadata, QueryMetadata: [Event.Payload], [Event.Set] and [Event.Attrs].
//     The fields source_id, target_id and flags are [Event.SetEdge], [Event.Edge] and [Event.Flags].
//   - RegisterTracepointScope, tracepoint_scope_t: [Tracepoint.Start]. A nested scope has an ID of its own, and the outer one as its parent.
//   - GetTracepointScopeData, GetUniversalId: [CurrentScope] and [Scope.ID].
//   - SetTracepointScopeData, UnsetTracepointScopeData, SetUniversalId: [WithScope].
//   - EnableTracepointScopeNotification, CheckTracepointScopeNotification: [stream.Stream.SetEnabled] and [Tracepoint.Enabled].
//   - StashTuple, GetStashedTuple: [Stash], [Stashed] and [AllStashed]. A stash ends with its context, so there is no UnstashTuple.
//   - Getting and setting DefaultStreamID, DefaultEventType and DefaultTraceType: [Framework.Defaults] and
//     [Framework.SetDefaults], which [Framework.Tracepoint] uses.
package xpti

import (
	"errors"
	"os"
	"sync/atomic"

	"github.com/weft/weft/internal/capture/goprobe"
	"github.com/weft/weft/internal/capture/sched"
	"github.com/weft/weft/internal/shortcut"
	"github.com/weft/weft/metadata"
	"github.com/weft/weft/payload"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/subscriber"
)

var shortcuts = shortcut.OfStream.(shortcut.Paths[stream.Stream, stream.Origin, stream.Point])

// Framework joins sources to subscribers. Frameworks are independent of each
// other, so each test can have its own. They are safe for concurrent use.
type Framework struct {
	streams  *stream.Registry
	payloads *payload.Table
	strings  *metadata.Strings
	objects  *metadata.Objects
	defaults atomic.Pointer[Defaults]
	events   eventTable
}

// New returns a framework with no streams and no subscribers.
func New() *Framework {
	f := &Framework{
		streams: stream.NewRegistry(), payloads: payload.NewTable(),
		strings: metadata.NewStrings(), objects: metadata.NewObjects(),
	}
	f.defaults.Store(&Defaults{Stream: "xpti.framework", Type: stream.Function, Kind: stream.KindAlgorithm})
	return f
}

var defaultFramework = func() *Framework {
	f := New()
	if probe := goprobe.FromEnvironment(); probe != nil {
		f.streams.Listen(stream.Listener{Handler: goprobe.Handler[stream.Notification]{Probe: probe}})
		probe.WatchRuntimeFromInit()
	}
	return f
}()

// Default returns the process-wide framework, which is the one that `weft record` records.
func Default() *Framework { return defaultFramework }

// Streams returns the stream registry of f, which has the master switch.
func (f *Framework) Streams() *stream.Registry { return f.streams }

// Payloads returns the payload table of f.
func (f *Framework) Payloads() *payload.Table { return f.payloads }

// Strings returns the string table of f.
func (f *Framework) Strings() *metadata.Strings { return f.strings }

// Objects returns the object table of f.
func (f *Framework) Objects() *metadata.Objects { return f.objects }

// Subscribe attaches s to every stream of f that the options select.
func (f *Framework) Subscribe(s subscriber.Subscriber, options subscriber.Options) *subscriber.Subscription {
	return subscriber.Attach(f.streams, s, options)
}

// SubscribeEnv attaches the subscribers that the variable WEFT_SUBSCRIBERS lists,
// as [subscriber.AttachNamed] does. Call it once, after they have been registered.
func (f *Framework) SubscribeEnv() (stop func() error, err error) {
	return subscriber.AttachNamed(f.streams, os.Getenv("WEFT_SUBSCRIBERS"))
}

// NewID returns a number that is not zero and that no other call, scope or event
// in this process has. It touches no shared counter, so IDs are in no order.
func NewID() uint64 { return sched.NewID() }

// Defaults are what a tracepoint has unless it says otherwise.
type Defaults struct {
	Stream string      // for [Framework.Tracepoint]; at first "xpti.framework"
	Type   stream.Type // likewise; at first stream.Function
	Kind   stream.Kind // for every tracepoint; at first stream.KindAlgorithm
}

// Defaults returns the defaults of f.
func (f *Framework) Defaults() Defaults { return *f.defaults.Load() }

// SetDefaults sets the defaults for tracepoints that are declared from now on.
// It fails if any field is zero.
func (f *Framework) SetDefaults(d Defaults) error {
	if d.Stream == "" || d.Type == 0 || d.Kind == stream.KindUnknown {
		return errors.New("the defaults need a stream, a type and a kind")
	}
	f.defaults.Store(&d)
	return nil
}
