package waits

import (
	"github.com/weft/weft/internal/analysis/rows"
	"github.com/weft/weft/internal/trace/traits"
)

// doing is [model.Doing] without the rank. The zero value is time that the trace lacks.
type doing struct{ in, after, before *rows.Row }

type doingID int32

// doingSort groups those that may stand in for each other on two ranks.
type doingSort uint8

const (
	plainCode doingSort = iota
	otherSpan
	libraryCall
	doingSorts
)

func (d doing) sort() doingSort {
	switch {
	case d.in == nil:
		return plainCode
	case d.in.Class.Role.IsLibraryCall():
		return libraryCall
	default:
		return otherSpan
	}
}

func (d doing) isUnseen() bool {
	return d == doing{} || d.in != nil && d.in.Class.Role == traits.Paused
}

// cause is what one rank was doing.
type cause struct {
	rank  *rankSums
	doing doingID
}

type causeID int32

// These causes have no rank.
const (
	// startup is that ranks joined the job at different times.
	startup causeID = iota
	// scattered stands for many that are each too small to follow.
	scattered
	firstCause
)

// numbering gives values small numbers, in order of first appearance.
type numbering[T comparable, ID ~int32] struct {
	all []T
	ids map[T]ID
}

// newNumbering returns one whose first few numbers stand for nothing.
func newNumbering[T comparable, ID ~int32](first ID) numbering[T, ID] {
	return numbering[T, ID]{make([]T, first), make(map[T]ID)}
}

func (n *numbering[T, ID]) idOf(value T) ID {
	id, isKnown := n.ids[value]
	if !isKnown {
		id = ID(len(n.all))
		n.ids[value] = id
		n.all = append(n.all, value)
	}
	return id
}
