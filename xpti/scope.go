package xpti

import (
	"cmp"
	"context"
	"fmt"

	"github.com/weft/weft/internal/capture/sched"
	"github.com/weft/weft/metadata"
	"github.com/weft/weft/stream"
)

// Scope is an open span. It may be copied, and ended on any goroutine. The zero
// Scope, which is what a tracepoint with no subscriber gives, does nothing.
type Scope struct {
	end *stream.Point
	id  uint64
}

// Begin opens a span. If t's type opens none, it notifies an instant.
func (t *Tracepoint) Begin(attrs ...metadata.Attr) (s Scope) {
	if (*stream.Point)(t).Enabled() {
		s = t.open(0, attrs)
	}
	return s
}

func (t *Tracepoint) open(parent uint64, attrs []metadata.Attr) Scope {
	point := (*stream.Point)(t)
	if parent == 0 && len(attrs) == 0 {
		return Scope{point.End(), shortcuts.Begin(point)}
	}
	id := sched.NewID()
	point.Notify(id, parent, attrs...)
	return Scope{point.End(), id}
}

// End closes the span. A trace ignores a second End, so an early one may stand beside a deferred one.
func (s Scope) End(attrs ...metadata.Attr) {
	if s.end != nil {
		s.end.Notify(s.id, 0, attrs...)
	}
}

// EndErr is like End, for work that may have failed. If err is not nil, the end also has
// its message as [stream.KeyError], and the span counts as failed.
func (s Scope) EndErr(err error, attrs ...metadata.Attr) {
	if err == nil || s.end == nil {
		s.End(attrs...)
		return
	}
	message := cmp.Or(fmt.Sprint(err), "error") // fmt survives a nil pointer in err
	var room [8]metadata.Attr
	s.End(append(append(room[:0], attrs...), stream.KeyError.String(message))...)
}

// ID returns the ID that subscribers see, or 0 if nobody received the begin.
func (s Scope) ID() uint64 { return s.id }

// Start is like Begin within a context: the current scope is the span's parent,
// and the stashed attributes are added to the others. In the context that it
// returns, the new scope is the current one. Making that context allocates,
// unless t has no subscriber.
func (t *Tracepoint) Start(ctx context.Context, attrs ...metadata.Attr) (context.Context, Scope) {
	if !t.Enabled() {
		return ctx, Scope{}
	}
	s := t.BeginContext(ctx, attrs...)
	return WithScope(ctx, s), s
}

// BeginContext is like Start for a span that will have no children. It allocates nothing.
func (t *Tracepoint) BeginContext(ctx context.Context, attrs ...metadata.Attr) Scope {
	if !t.Enabled() {
		return Scope{}
	}
	var room [8]metadata.Attr
	return t.open(CurrentScope(ctx).id, withStash(ctx, room[:0], attrs))
}

// NotifyContext is to Notify what BeginContext is to Begin.
func (t *Tracepoint) NotifyContext(ctx context.Context, attrs ...metadata.Attr) {
	if t.Enabled() {
		var room [8]metadata.Attr
		(*stream.Point)(t).Notify(0, CurrentScope(ctx).id, withStash(ctx, room[:0], attrs)...)
	}
}
