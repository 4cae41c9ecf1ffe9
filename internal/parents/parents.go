// Package parents lets xpti and another tracing API find each other's spans in a context,
// although xpti imports no such API.
package parents

import (
	"context"
	"sync/atomic"
)

// Scoped is the context that made one of xpti's scopes the current one.
type Scoped interface {
	context.Context
	// ScopeID is 0 if it cleared the current scope.
	ScopeID() uint64
	// Outer returns the context that it was made from.
	Outer() context.Context
}

// Key is that for which a Scoped gives itself as the value.
type Key struct{}

// Nearest returns the last Scoped from which ctx derives, or nil.
func Nearest(ctx context.Context) Scoped {
	scoped, _ := ctx.Value(Key{}).(Scoped)
	return scoped
}

// Finder returns the ID of the other API's current span, if that was put in ctx after
// nearest was made, and otherwise 0. nearest may be nil.
type Finder func(ctx context.Context, nearest Scoped) uint64

// Foreign is nil until the program sets up the other API.
var Foreign atomic.Pointer[Finder]
