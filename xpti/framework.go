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
// A tracepoint that nobody hears costs one load. One that is heard takes no
// lock and allocates nothing.
package xpti

import (
	"github.com/weft/weft/payload"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/subscriber"
)

// Framework joins sources to subscribers. Frameworks are independent of each
// other, and safe for concurrent use.
type Framework struct {
	streams  *stream.Registry
	payloads *payload.Table
}

// New returns a framework with no streams and no subscribers.
func New() *Framework {
	return &Framework{streams: stream.NewRegistry(), payloads: payload.NewTable()}
}

var defaultFramework = New()

// Default returns the process-wide framework.
func Default() *Framework { return defaultFramework }

// Streams returns the stream registry of f.
func (f *Framework) Streams() *stream.Registry { return f.streams }

// Payloads returns the payload table of f.
func (f *Framework) Payloads() *payload.Table { return f.payloads }

// Subscribe attaches s to every stream of f that the options select.
func (f *Framework) Subscribe(s subscriber.Subscriber, options subscriber.Options) *subscriber.Subscription {
	return subscriber.Attach(f.streams, s, options)
}
