package ompt

import (
	"github.com/weft/weft/internal/source/adapter"
	"github.com/weft/weft/metadata"
)

// A variant is a list of one attribute, which says what sort of synchronisation, work or
// mutex a notification is about. Most notifications have no other, so the lists are made
// once, and all replays share them.

// variants are those of an enumeration.
type variants struct {
	enum    *enum
	byValue []metadata.Attr
}

var (
	syncVariants       = newVariants(syncs)
	workVariants       = newVariants(works)
	dispatchVariants   = newVariants(dispatches)
	mutexVariants      = newVariants(mutexes)
	statusVariants     = newVariants(statuses)
	dependenceVariants = newVariants(dependenceTypes)
)

func newVariants(e *enum) variants {
	v := variants{enum: e}
	for value := range uint64(len(e.values)) {
		v.byValue = append(v.byValue, e.attr(value))
	}
	return v
}

func (v *variants) of(value uint64) adapter.Attrs {
	if value < uint64(len(v.byValue)) {
		return v.byValue[value : value+1 : value+1]
	}
	return adapter.Attrs{v.enum.attr(value)}
}

// attrsFrom starts a longer list with a variant.
func (t *thread) attrsFrom(variant adapter.Attrs) adapter.Attrs {
	return t.NewAttrs().With(variant[0].Key, variant[0].Value)
}
