package xpti

import (
	"context"
	"slices"

	"github.com/weft/weft/metadata"
)

type stashKey struct{}

// Stash returns a context that adds attr to the notifications made within it, such as the queue that work was
// submitted to. It replaces a stashed attribute of the same key, and keeps the others. The zero Attr clears them all.
func Stash(ctx context.Context, attr metadata.Attr) context.Context {
	if attr == (metadata.Attr{}) {
		return context.WithValue(ctx, stashKey{}, metadata.Set(nil))
	}
	others := slices.DeleteFunc(slices.Clone(AllStashed(ctx)), func(a metadata.Attr) bool { return a.Key == attr.Key })
	return context.WithValue(ctx, stashKey{}, slices.Clip(append(others, attr)))
}

// Stashed returns the attribute that was stashed last.
func Stashed(ctx context.Context) (attr metadata.Attr, ok bool) {
	if all := AllStashed(ctx); len(all) > 0 {
		return all[len(all)-1], true
	}
	return metadata.Attr{}, false
}

// AllStashed returns the attributes that ctx has stashed, in that order. The caller must not change them.
func AllStashed(ctx context.Context) metadata.Set {
	all, _ := ctx.Value(stashKey{}).(metadata.Set)
	return all
}

func withStash(ctx context.Context, room, attrs []metadata.Attr) []metadata.Attr {
	if stashed := AllStashed(ctx); len(stashed) > 0 {
		return append(append(room, stashed...), attrs...)
	}
	return attrs
}
