package xpti

import (
	"context"

	"github.com/weft/weft/internal/parents"
)

// scopeContext takes one allocation, where context.WithValue would take another for the scope.
type scopeContext struct {
	context.Context
	scope Scope
}

func (c *scopeContext) ScopeID() uint64        { return c.scope.id }
func (c *scopeContext) Outer() context.Context { return c.Context }

func (c *scopeContext) Value(key any) any {
	if key == (parents.Key{}) {
		return c
	}
	return c.Context.Value(key)
}

// WithScope returns a context whose current scope is s. The zero Scope clears it.
func WithScope(ctx context.Context, s Scope) context.Context {
	if ctx == nil {
		panic("cannot create context from nil parent")
	}
	return &scopeContext{ctx, s}
}

// CurrentScope returns the current scope of ctx, or the zero Scope. If a span that package
// otelweft records is more recent, the scope has that span's ID, and its End does nothing.
func CurrentScope(ctx context.Context) Scope {
	nearest, _ := ctx.Value(parents.Key{}).(*scopeContext)
	if find := parents.Foreign.Load(); find != nil {
		if id := (*find)(ctx, nearest.scoped()); id != 0 {
			return Scope{id: id}
		}
	}
	if nearest == nil {
		return Scope{}
	}
	return nearest.scope
}

// scoped keeps a nil pointer from becoming an interface that is not nil.
func (c *scopeContext) scoped() parents.Scoped {
	if c == nil {
		return nil
	}
	return c
}
