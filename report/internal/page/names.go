package page

import (
	"github.com/weft/weft/internal/analysis/words"
	"github.com/weft/weft/internal/trace/safetext"
)

// briefLetters is how much of a name is shown until a reader asks for all.
const briefLetters = 100

// nameData has each name once, however many parts show it: that of a C++ template can fill a screen.
type nameData struct {
	Names []name `json:"names"`

	nameIndexes map[string]nameIndex
}

// name is escaped, and so may be shown as it is. Brief is empty unless it is long.
type name struct {
	Whole string `json:"whole"`
	Brief string `json:"brief,omitempty"`

	isSentence bool // which is made brief only by the names in it
}

type nameIndex int

func (d *data) name(raw string) nameIndex {
	index, isKnown := d.nameIndexes[raw]
	if !isKnown {
		index = nameIndex(len(d.Names))
		d.nameIndexes[raw] = index
		d.Names = append(d.Names, name{Whole: safetext.Escape(raw)})
	}
	return index
}

func (d *data) sentence(raw string) nameIndex {
	index := d.name(raw)
	d.Names[index].isSentence = true
	return index
}

// addBriefNames comes last, since no two of all the page's names may look the same.
func (d *data) addBriefNames() {
	var all []string
	for _, n := range d.Names {
		if !n.isSentence {
			all = append(all, n.Whole)
		}
	}
	for _, c := range d.Constructs {
		all = append(all, c.Label)
	}
	names := words.NewNames(all, briefLetters)
	for i, n := range d.Names {
		shorten := names.Short
		if n.isSentence {
			shorten = names.In
		}
		d.Names[i].Brief = ifOther(shorten(n.Whole), n.Whole)
	}
	for i, c := range d.Constructs {
		d.Constructs[i].Brief = ifOther(names.Short(c.Label), c.Label)
	}
}

func ifOther(brief, whole string) string {
	if brief == whole {
		return ""
	}
	return brief
}
