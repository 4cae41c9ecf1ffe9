// Package otel says how OpenTelemetry's spans look as notifications. Package otelweft writes
// them so, and readers undo that, without OpenTelemetry's own packages.
//
// A span's ID is its span ID, read as a big-endian number. The name of its tracer is its file.
package otel

import (
	"github.com/weft/weft/metadata"
	"github.com/weft/weft/stream"
)

// Stream is the name of the stream.
const Stream = "otel"

var vendor = stream.Must(stream.NewVendor(Stream))

func kind(name string) stream.Kind { return stream.Must(vendor.Kind(name)) }

var (
	// SpanKinds are in OpenTelemetry's order, which counts from 1.
	SpanKinds = [...]stream.Kind{kind("internal"), kind("server"), kind("client"), kind("producer"), kind("consumer")}
	// Event is a kind of signal, whose parent is the span that has it.
	Event = kind("event")
	// Link is the other.
	Link = kind("link")
)

// The attributes that stand for the fields of a span, an event or a link.
var (
	// KeyTraceID and KeySpanID hold bytes. Only a link has the second.
	KeyTraceID = field("otel.trace_id")
	KeySpanID  = field("otel.span_id")
	// KeyParentID holds the bytes of the parent's span ID, if that is not the notification's parent.
	KeyParentID = field("otel.parent_id")
	// KeyRemote is true if the parent, or the span that a link names, is of another process.
	KeyRemote     = field("otel.remote")
	KeyTraceState = field("otel.trace_state")
	// KeyFlags holds W3C's trace flags as a uint, unless they are [UsualFlags].
	KeyFlags = field("otel.trace_flags")

	// KeyName stands in for the payload's name: on a begin or an event if there were too many
	// names, and on an end if the span was renamed.
	KeyName = field("otel.name")
	// KeyStartTime and KeyEndTime are the times that the program gave, as ints of nanoseconds in
	// Unix time. An event has the first.
	KeyStartTime = field("otel.start_unix_ns")
	KeyEndTime   = field("otel.end_unix_ns")
	// KeyStatus is [StatusOK] or [StatusError]. The second comes with [stream.KeyError], which holds
	// the description or true.
	KeyStatus = field("otel.status_code")

	// KeyScopeName stands in for the payload's file, if there were too many names.
	KeyScopeName    = field("otel.scope.name")
	KeyScopeVersion = field("otel.scope.version")
	KeyScopeSchema  = field("otel.scope.schema_url")
	// KeyScopeAttrs and KeyResource hold JSON objects. A span lacks the second if its parent has the same.
	KeyScopeAttrs = field("otel.scope.attributes")
	KeyResource   = field("otel.resource")

	// KeyMore and KeyMoreAtEnd hold JSON objects, with the attributes for which there were too many keys.
	KeyMore      = field("otel.more")
	KeyMoreAtEnd = field("otel.more_at_end")

	// These hold uints.
	KeyDroppedAttrs  = field("otel.dropped_attributes_count")
	KeyDroppedEvents = field("otel.dropped_events_count")
	KeyDroppedLinks  = field("otel.dropped_links_count")
)

// UsualFlags says that the trace is sampled.
const UsualFlags = 1

// The values of [KeyStatus].
const (
	StatusOK    = "OK"
	StatusError = "ERROR"
)

// fields has the names that a program's own attributes cannot have, since weft gives them a meaning.
var fields = map[string]bool{
	stream.KeyError.Name(): true, stream.KeySuspended.Name(): true, stream.KeyResumed.Name(): true, stream.KeyLaunchOnly.Name(): true,
}

func field(name string) metadata.Key {
	fields[name] = true
	return metadata.NewKey(name)
}

// IsField reports whether an attribute is not one of the program's own.
func IsField(key metadata.Key) bool { return fields[key.Name()] }
