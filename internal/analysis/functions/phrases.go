package functions

// How functions are written into a finding.

import (
	"slices"
	"strings"
	"time"

	"github.com/weft/weft/internal/analysis/lists"
	"github.com/weft/weft/internal/analysis/units"
	"github.com/weft/weft/internal/analysis/words"
	"github.com/weft/weft/report/model"
)

// named returns the functions that have enough samples to be named.
func (d digest) named() []leader {
	if d.samples < leastSamples {
		return nil
	}
	isSlight := func(l leader) bool { return l.samples < leastSamples/2 || l.Total < d.time/mentionRatio }
	return lists.First(slices.DeleteFunc(slices.Clone(d.leaders), isSlight), mostNamed)
}

func addFunctions(f *model.Finding, lead string, d digest) {
	named := d.named()
	if len(named) == 0 {
		return
	}
	setFunctions(f, functionsOf(named))
	f.Message += lead + list(named, d.time)
	if first := named[0]; len(sampledOf(f).Callers) == 0 && len(first.callers) > 0 {
		f.Message += "; " + brief(first.Name) + " is called from " + chain(first.callers)
	}
}

func addCallers(f *model.Finding, lead string) {
	if len(sampledOf(f).Callers) > 0 {
		f.Message += lead + chain(sampledOf(f).Callers)
	}
}

func functionsOf(leaders []leader) (all []model.Function) {
	for _, l := range leaders {
		all = append(all, l.Function)
	}
	return all
}

func chain(callers []string) string {
	return words.NewNames(callers, mostLetters).In(strings.Join(callers, " < "))
}

func brief(name string) string { return words.Shorten(name, mostLetters) }

// list writes functions as in "solve at app.c:12 (70%, mostly in libm.so.6) and pack at app.c:40 (20%)".
func list(leaders []leader, whole time.Duration) string {
	var text strings.Builder
	names := words.NamesIn(leaders, mostLetters, func(l leader) string { return l.Name })
	for i, l := range leaders {
		switch {
		case i > 0 && i == len(leaders)-1:
			text.WriteString(" and ")
		case i > 0:
			text.WriteString(", ")
		}
		text.WriteString(names.Short(l.Name))
		if l.Line != 0 {
			text.WriteString(" at " + brief(l.Location()))
		}
		text.WriteString(" (" + units.Share(l.Total, whole))
		if l.library != "" {
			text.WriteString(", mostly in " + brief(l.library))
		}
		text.WriteString(")")
	}
	return text.String()
}
