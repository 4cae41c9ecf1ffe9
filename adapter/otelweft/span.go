package otelweft

// Invariants of a span:
//
//  1. The fields above mu do not change once Start has returned.
//  2. mu guards the rest. Only the End that sets ended touches changes afterwards, so it needs no lock.
//  3. Events and links are notified under mu, so none comes after the end.

import (
	"fmt"
	"reflect"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"
	"go.opentelemetry.io/otel/trace/embedded"
	"go.opentelemetry.io/otel/trace/noop"

	"github.com/weft/weft/metadata"
)

// maxLaterAttrs is how many keys a span can be given after its start, since it keeps those until its end.
const maxLaterAttrs = 1024

type span struct {
	embedded.Span
	tracer  *tracer
	context trace.SpanContext
	traceID metadata.Value
	name    string
	open    open

	mu      sync.Mutex
	ended   bool
	changes *ending // nil until there is one
}

func (s *span) SpanContext() trace.SpanContext       { return s.context }
func (s *span) TracerProvider() trace.TracerProvider { return s.tracer.provider }

func (s *span) IsRecording() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return !s.ended
}

// unlessEnded calls do with the lock held.
func (s *span) unlessEnded(do func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.ended {
		do()
	}
}

func (s *span) change(apply func(*ending)) {
	s.unlessEnded(func() {
		if s.changes == nil {
			s.changes = new(ending)
		}
		apply(s.changes)
	})
}

func (s *span) SetName(name string) {
	s.change(func(e *ending) { e.rename(s.name, name) })
}

func (s *span) SetStatus(code codes.Code, description string) {
	if code != codes.Ok && code != codes.Error {
		return
	}
	s.change(func(e *ending) {
		if e.status != codes.Ok { // which is final
			e.status = code
			e.description = description
		}
	})
}

func (s *span) SetAttributes(attrs ...attribute.KeyValue) {
	s.change(func(e *ending) {
		e.attrs = slices.Grow(e.attrs, min(len(attrs), maxLaterAttrs-len(e.attrs)))
		for _, kv := range attrs {
			e.set(kv)
		}
	})
}

func (e *ending) rename(from, to string) {
	e.newName = nil
	if to != from {
		e.newName = new(to)
	}
}

func (e *ending) set(kv attribute.KeyValue) {
	switch i := slices.IndexFunc(e.attrs, func(had attribute.KeyValue) bool { return had.Key == kv.Key }); {
	case i >= 0:
		e.attrs[i] = kv
	case len(e.attrs) < maxLaterAttrs:
		e.attrs = append(e.attrs, kv)
	default:
		e.droppedAttrs++
	}
}

func (s *span) AddLink(link trace.Link) {
	s.unlessEnded(func() { s.tracer.provider.link(s.open.id, link, 0) })
}

func (s *span) AddEvent(name string, options ...trace.EventOption) {
	config, at := eventConfig(options)
	s.addEvent(name, config.Attributes(), at)
}

func (s *span) addEvent(name string, attrs []attribute.KeyValue, at time.Time) {
	s.unlessEnded(func() {
		s.tracer.provider.event(s.open.id, &event{tracer: s.tracer.name, name: name, attrs: attrs, at: at})
	})
}

// The API fills in the time of an event that has none. So each is first given one that no program will.
var (
	noTime     = time.Time{}.Add(1)
	withNoTime = trace.WithTimestamp(noTime)
)

// eventConfig also returns the time that the options give, which may be zero.
func eventConfig(options []trace.EventOption) (trace.EventConfig, time.Time) {
	config := trace.NewEventConfig(append([]trace.EventOption{withNoTime}, options...)...)
	if config.Timestamp().Equal(noTime) {
		return config, time.Time{}
	}
	return config, config.Timestamp()
}

func (s *span) RecordError(err error, options ...trace.EventOption) {
	if err == nil || !s.IsRecording() {
		return
	}
	config, at := eventConfig(options)
	attrs := []attribute.KeyValue{
		attribute.String("exception.type", typeOf(err)),
		attribute.String("exception.message", messageOf(err)),
	}
	if config.StackTrace() {
		attrs = append(attrs, attribute.String("exception.stacktrace", string(debug.Stack())))
	}
	s.addEvent("exception", append(attrs, config.Attributes()...), at) // the caller's take precedence
}

// typeOf names a type as the SDK does.
func typeOf(err error) string {
	t := reflect.TypeOf(err)
	if t.Name() == "" {
		return t.String()
	}
	return t.PkgPath() + "." + t.Name()
}

func messageOf(err error) string {
	if v := reflect.ValueOf(err); v.Kind() == reflect.Pointer && v.IsNil() {
		return fmt.Sprint(err) // which survives a method that panics
	}
	return err.Error()
}

func (s *span) End(options ...trace.SpanEndOption) {
	s.mu.Lock()
	hadEnded := s.ended
	s.ended = true
	s.mu.Unlock()
	if hadEnded {
		return
	}
	if s.changes == nil && len(options) == 0 {
		s.open.end.Notify(s.open.id, 0)
		return
	}
	var e ending
	if s.changes != nil {
		e = *s.changes
		s.changes = nil // a context may keep the span for long
	}
	config := trace.NewSpanEndConfig(options...)
	e.at = config.Timestamp()
	s.tracer.provider.end(s.open, &e)
}

// unheardSpan only carries a context.
type unheardSpan struct {
	noop.Span
	provider *provider
	context  trace.SpanContext
}

func (s *unheardSpan) SpanContext() trace.SpanContext       { return s.context }
func (s *unheardSpan) TracerProvider() trace.TracerProvider { return s.provider }
