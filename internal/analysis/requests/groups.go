package requests

// A group is the spans of a row that meet the conditions and have the same values.

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/weft/weft/internal/analysis/lists"
	"github.com/weft/weft/internal/analysis/rows"
	"github.com/weft/weft/internal/analysis/spans"
	"github.com/weft/weft/internal/trace/traits"
	"github.com/weft/weft/metadata"
	"github.com/weft/weft/report/model"
	"github.com/weft/weft/stream"
)

const (
	// The first so many groups of a row, and of all rows, are told apart while reading. Of those, a row shows the largest.
	maxGroupsOfRow, maxGroups = 1000, 20_000
	mostGroupsShown           = 100
	// maxValue is in bytes.
	maxValue = 256

	otherValues = "(other values)"
)

// Group is one entry of the table of spans.
type Group struct {
	*rows.Row
	// By is nil if its spans have none of the keys.
	By *model.Attributes
	// NewName is empty unless its spans were renamed.
	NewName string
	key     string
}

// split is the groups of a row.
type split struct {
	groups []*Group // in order of first appearance
	byKey  map[string]*Group
	// rest has the spans that came too late for a group of their own. It may be nil.
	rest *rows.Row
}

func textOf(value metadata.Value) string {
	text := value.String()
	if len(text) > maxValue {
		return strings.ToValidUTF8(text[:maxValue], "") + "..."
	}
	return text
}

// appendKey appends nothing for a span that has none of the keys.
func (q Query) appendKey(key []byte, attrs metadata.Set) []byte {
	for i, by := range q.By {
		if value := attrs.Get(by); value.Kind() != metadata.KindNone {
			text := textOf(value)
			key = binary.AppendUvarint(key, uint64(i))
			key = binary.AppendUvarint(key, uint64(len(text)))
			key = append(key, text...)
		}
	}
	return key
}

func (q Query) valuesOf(attrs metadata.Set) *model.Attributes {
	values := make(model.Attributes)
	for _, by := range q.By {
		if value := attrs.Get(by); value.Kind() != metadata.KindNone {
			values[by.Name()] = textOf(value)
		}
	}
	if len(values) == 0 {
		return nil
	}
	return &values
}

// groupOf returns the sums for a key. It calls values only for a new group.
func (s *Summary) groupOf(row *rows.Row, key []byte, name string, values func() *model.Attributes) *rows.Row {
	of := s.splits.At(int(row.Index))
	if known := of.byKey[string(key)]; known != nil {
		return known.Row
	}
	hasValues := len(key) > 0
	if hasValues && (len(of.groups) >= maxGroupsOfRow || s.groups >= maxGroups) {
		return of.restOf(row)
	}
	if hasValues {
		s.groups++
	}
	if of.byKey == nil {
		of.byKey = make(map[string]*Group)
	}
	g := &Group{Row: row.NewPart(), By: values(), NewName: name, key: string(key)}
	of.groups = append(of.groups, g)
	of.byKey[g.key] = g
	return g.Row
}

func (of *split) restOf(row *rows.Row) *rows.Row {
	if of.rest == nil {
		of.rest = row.NewPart()
	}
	return of.rest
}

func (r *Requests) addToGroup(s *spans.Span, own *state) {
	name := newName(s, own.attrs)
	counted, hasGivenTimes := r.withGivenTimes(s, own.attrs)
	r.isAmended = r.isAmended || name != "" || hasGivenTimes
	r.key = appendName(r.query.appendKey(r.key[:0], own.attrs), name)
	group := r.groupOf(s.Data.Row, r.key, name, func() *model.Attributes { return r.query.valuesOf(own.attrs) })
	r.table.AddCounted(group, s, counted)
	if s.Class.Role == traits.Transfer || s.Class.Role.IsLibraryCall() {
		group.AddCallBytes(own.attrs.Get(stream.KeyBytes).Unsigned())
	}
	if !s.Data.Row.HoldsOthers {
		return
	}
	if own.repeated == nil {
		own.repeated = make(map[*rows.Row]time.Duration)
	}
	group.AddRepeats(rows.Repeats{Length: own.repeated[group]})
	own.repeated[group] = counted.Length
}

// passOnRepeats lets recursion count once in the total of a group, as in that of a row.
func (r *Requests) passOnRepeats(s *spans.Span, own *state) {
	if len(own.repeated) == 0 {
		return
	}
	if caller := r.table.Caller(s); caller != nil && caller.Track == s.Track {
		outer := r.stateOf(caller)
		if outer.repeated == nil {
			outer.repeated = make(map[*rows.Row]time.Duration)
		}
		for group, length := range own.repeated {
			outer.repeated[group] += length
		}
	}
	clear(own.repeated)
}

func (s *Summary) mergeSplit(row *rows.Row, theirs *split) {
	for _, g := range theirs.groups {
		s.groupOf(row, []byte(g.key), g.NewName, func() *model.Attributes { return g.By }).AddPart(g.Row)
	}
	if theirs.rest != nil {
		s.splits.At(int(row.Index)).restOf(row).AddPart(theirs.rest)
	}
}

// Groups returns those of some rows, and what a reader must know of them. A row that is neither split nor narrowed stands for itself.
func (s *Summary) Groups(all []*rows.Row) (groups []*Group, notes []string) {
	var crowded []string
	for index, row := range all {
		if index >= len(s.splits) || s.splits[index] == nil {
			if hasNoSpans := row.Count > 0 && row.Selected && len(s.query.Where) == 0; hasNoSpans { // as for unmarked work
				groups = append(groups, &Group{Row: row})
			}
			continue
		}
		of := s.splits[index]
		if len(of.groups) == 1 && of.groups[0].Count == row.Count && of.groups[0].Total == row.Total {
			groups = append(groups, &Group{Row: row, By: of.groups[0].By, NewName: of.groups[0].NewName})
			continue
		}
		shown, rest := of.largest(row)
		groups = append(groups, shown...)
		if rest.Count > 0 {
			groups = append(groups, &Group{Row: rest, By: s.query.otherValues()})
			crowded = append(crowded, row.Name())
		}
	}
	if s.query.IsAsked() {
		notes = s.notesOfMisses()
	}
	if len(crowded) > 0 && len(s.query.By) == 0 {
		notes = append(notes, fmt.Sprintf("spans were renamed in more than %d ways; the rest have the name that they started with: %s",
			maxGroupsOfRow, strings.Join(lists.First(crowded, mostValuesShown), ", ")))
	} else if len(crowded) > 0 {
		notes = append(notes, fmt.Sprintf("--by shows at most %d values of a construct, the largest of its first %d; the rest of %s are in the row %s",
			mostGroupsShown, maxGroupsOfRow, strings.Join(lists.First(crowded, mostValuesShown), ", "), otherValues))
	}
	return groups, notes
}

// largest returns the groups that are shown, and the sum of all others.
func (of *split) largest(row *rows.Row) (shown []*Group, rest *rows.Row) {
	rest = row.NewPart()
	if of.rest != nil {
		rest.AddPart(of.rest)
	}
	byTime := slices.Clone(of.groups)
	lists.SortBy(byTime, func(g *Group) time.Duration { return g.Time() })
	withValues := 0
	for _, g := range byTime {
		if g.By != nil {
			withValues++
		}
		if g.By == nil || withValues <= mostGroupsShown {
			shown = append(shown, g)
		} else {
			rest.AddPart(g.Row)
		}
	}
	return shown, rest
}

func (q Query) otherValues() *model.Attributes {
	if len(q.By) == 0 {
		return nil
	}
	values := make(model.Attributes)
	for _, by := range q.By {
		values[by.Name()] = otherValues
	}
	return &values
}
