package page

import (
	"fmt"
	"strings"
	"time"

	"github.com/weft/weft/internal/analysis"
	"github.com/weft/weft/internal/analysis/lists"
	"github.com/weft/weft/internal/analysis/rows"
	"github.com/weft/weft/internal/analysis/words"
	"github.com/weft/weft/internal/trace/safetext"
	"github.com/weft/weft/report/model"
	"github.com/weft/weft/stream"
)

// constructData is what calls and blocks refer to by index. The first stands for those that did not fit.
type constructData struct {
	Constructs []construct `json:"constructs"`

	indexes map[model.Construct]int
}

type construct struct {
	Label    string `json:"label"`
	Brief    string `json:"brief,omitempty"` // as in a name
	Sort     string `json:"sort"`
	Activity string `json:"activity"`
	// Where is the whole path of its file, if the label has less.
	Where string `json:"where,omitempty"`
}

func newConstruct(c model.Construct, activity stream.Activity) construct {
	made := construct{Label: safetext.Escape(c.Label()), Sort: shorten(words.Sort(c)), Activity: activity.String()}
	if c.Line > 0 && !strings.Contains(c.Label(), c.File) {
		made.Where = shorten(fmt.Sprint(c.File, ":", c.Line))
	}
	return made
}

func (d *data) addConstructs(r *model.Result, a *analysis.Summary, top int) {
	d.Constructs = []construct{{Label: "(other)"}}
	d.indexes = make(map[model.Construct]int)
	// Those with the most time come first, in case not all fit.
	for _, row := range lists.Largest(a.Rows.All, max(top, maxEntries/10), func(row *rows.Row) time.Duration { return row.Total }) {
		c := row.Construct()
		d.indexes[c] = len(d.Constructs)
		d.Constructs = append(d.Constructs, newConstruct(c, row.Class.Activity))
	}
	d.addFunctions(r, max(top, maxEntries/10))
}
