// Package otlp reads exports for the tests, with the reader of OpenTelemetry's Collector.
package otlp

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"
)

// Span is one with what it is under.
type Span struct {
	ptrace.Span
	Resource pcommon.Resource
	Scope    ptrace.ScopeSpans
}

// Spans are in the order of the export.
type Spans []Span

// Read takes the same export in both encodings. It fails the test unless they say the same,
// and every span has IDs of its own.
func Read(t testing.TB, protobuf, lines []byte) Spans {
	t.Helper()
	fromProtobuf, err := new(ptrace.ProtoUnmarshaler).UnmarshalTraces(protobuf)
	require.NoError(t, err)
	spans := flatten(fromProtobuf)
	var fromJSON Spans
	for line := range bytes.Lines(lines) {
		traces, err := new(ptrace.JSONUnmarshaler).UnmarshalTraces(line)
		require.NoError(t, err)
		fromJSON = append(fromJSON, flatten(traces)...)
	}
	require.Len(t, fromJSON, len(spans))

	type ids struct {
		pcommon.TraceID
		pcommon.SpanID
	}
	encoded := make(map[ids]string)
	for _, s := range spans {
		require.False(t, s.TraceID().IsEmpty() || s.SpanID().IsEmpty(), s.Name())
		require.Empty(t, encoded[ids{s.TraceID(), s.SpanID()}], "%s has the IDs of another span", s.Name())
		encoded[ids{s.TraceID(), s.SpanID()}] = s.encode(t)
	}
	for _, s := range fromJSON { // the batches differ, and so may the order
		require.Equal(t, encoded[ids{s.TraceID(), s.SpanID()}], s.encode(t))
	}
	return spans
}

func flatten(traces ptrace.Traces) (spans Spans) {
	for _, ofResource := range traces.ResourceSpans().All() {
		for _, ofScope := range ofResource.ScopeSpans().All() {
			for _, s := range ofScope.Spans().All() {
				spans = append(spans, Span{s, ofResource.Resource(), ofScope})
			}
		}
	}
	return spans
}

func (s Span) encode(t testing.TB) string {
	alone := ptrace.NewTraces()
	ofResource := alone.ResourceSpans().AppendEmpty()
	s.Resource.CopyTo(ofResource.Resource())
	ofScope := ofResource.ScopeSpans().AppendEmpty()
	s.Scope.Scope().CopyTo(ofScope.Scope())
	ofScope.SetSchemaUrl(s.Scope.SchemaUrl())
	s.CopyTo(ofScope.Spans().AppendEmpty())
	text, err := new(ptrace.JSONMarshaler).MarshalTraces(alone)
	require.NoError(t, err)
	return string(text)
}

// Named returns those with a name.
func (spans Spans) Named(name string) (named Spans) {
	for _, s := range spans {
		if s.Name() == name {
			named = append(named, s)
		}
	}
	return named
}

// One fails the test unless exactly one has the name.
func (spans Spans) One(t testing.TB, name string) Span {
	t.Helper()
	named := spans.Named(name)
	require.Len(t, named, 1, name)
	return named[0]
}

// Orphans returns those whose parent is not among the spans of their trace.
func (spans Spans) Orphans() (orphans Spans) {
	traceOf := make(map[pcommon.SpanID]pcommon.TraceID)
	for _, s := range spans {
		traceOf[s.SpanID()] = s.TraceID()
	}
	for _, s := range spans {
		if !s.ParentSpanID().IsEmpty() && traceOf[s.ParentSpanID()] != s.TraceID() {
			orphans = append(orphans, s)
		}
	}
	return orphans
}

// Parents maps the name of each span to that of its parent: "" for a root, and "?" for an orphan.
func (spans Spans) Parents() map[string]string {
	names := make(map[pcommon.SpanID]string)
	for _, s := range spans {
		names[s.SpanID()] = s.Name()
	}
	parents := make(map[string]string)
	for _, s := range spans {
		parents[s.Name()] = names[s.ParentSpanID()]
	}
	for _, s := range spans.Orphans() {
		parents[s.Name()] = "?"
	}
	return parents
}
