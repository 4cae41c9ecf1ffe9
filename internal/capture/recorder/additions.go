package recorder

import (
	"slices"

	"github.com/weft/weft/internal/format/record"
)

// noteAdditions tells older readers what they will miss in g. It does so once in each generation, since any may be dropped.
func (w *writer) noteAdditions(g *generation) {
	var used record.Additions
	for _, b := range slices.Concat(g.blocks, g.sampled) {
		used |= b.Additions
	}
	for addition := range (used &^ w.noted).All() {
		g.own = append(g.own, &definition{kind: record.Note, id: addition.Revision, text: addition.Note()})
	}
	w.noted |= used
	if g.seal != noSeal {
		w.noted = 0
	}
}
