package memory

import (
	"cmp"
	"time"

	"github.com/weft/weft/adapter/kokkos"
	"github.com/weft/weft/adapter/ompt"
	"github.com/weft/weft/internal/analysis/lists"
	"github.com/weft/weft/internal/analysis/spans"
	"github.com/weft/weft/report/model"
	"github.com/weft/weft/stream"
)

// Copies are remembered so that repeats are seen. The older half is forgotten when the newer is full.
const maxRemembered = 1 << 15

// Transfers sums up copies.
type Transfers struct {
	table       *spans.Table
	byKey       map[transferKey]*transfer
	all         []*transfer
	open        map[*spans.Span]openCopy
	seen, older map[copyKey]bool
}

type transferKey struct {
	row                *spans.Row
	src, dst, from, to string
	fill               bool
}

type transfer struct {
	transferKey
	model.Transfer
}

// copyKey leaves out the destination's address, which changes if that is allocated each time.
type copyKey struct {
	*transfer
	process        *spans.Process
	address, bytes uint64
}

type openCopy struct {
	*transfer
	repeat bool
}

// NewTransfers returns an analysis that has seen nothing.
func NewTransfers(table *spans.Table) *Transfers {
	return &Transfers{
		table: table, byKey: make(map[transferKey]*transfer), open: make(map[*spans.Span]openCopy), seen: make(map[copyKey]bool),
	}
}

// Begin takes the begin of a transfer. It counts if that is in the window.
func (t *Transfers) Begin(n stream.Notification, s *spans.Span) {
	if !t.table.Inside() {
		return
	}
	key := transferKey{row: s.Point.Row}
	var bytes, src, dst uint64
	for _, attr := range n.Attrs() {
		switch v := attr.Value; attr.Key {
		case stream.KeyBytes:
			bytes = v.Unsigned()
		case stream.KeySrcAddress:
			src = v.Unsigned()
		case stream.KeyDstAddress:
			dst = v.Unsigned()
		case stream.KeySrcLabel:
			key.src = v.String()
		case stream.KeyDstLabel:
			key.dst = v.String()
		case stream.KeySrcSpace:
			key.from = v.String()
		case stream.KeyDstSpace:
			key.to = v.String()
		case kokkos.KeyFill:
			key.fill, _ = v.Bool()
		}
	}
	if src != 0 && src == dst && key.from == key.to { // a copy onto itself moves nothing
		return
	}
	sum := t.byKey[key]
	if sum == nil {
		sum = &transfer{transferKey: key}
		t.byKey[key], t.all = sum, append(t.all, sum)
	}
	sum.Count, sum.Bytes, key.row.Bytes = sum.Count+1, sum.Bytes+bytes, key.row.Bytes+bytes
	repeat := src != 0 && bytes > 0 && !key.fill && !key.isEcho() && t.remember(copyKey{sum, s.Track.Of, src, bytes})
	if repeat {
		sum.Repeats, sum.RepeatedBytes = sum.Repeats+1, sum.RepeatedBytes+bytes
	}
	t.open[s] = openCopy{sum, repeat}
}

// isEcho reports whether these are a device's own records of copies that the host has reported.
func (k transferKey) isEcho() bool { return k.row.Origin.Kind == ompt.DeviceOp }

// remember reports whether a copy has been seen before.
func (t *Transfers) remember(key copyKey) bool {
	if t.seen[key] {
		return true
	}
	before := t.older[key]
	if len(t.seen) >= maxRemembered {
		t.seen, t.older = make(map[copyKey]bool), t.seen
	}
	t.seen[key] = true
	return before
}

// End takes the end of a transfer.
func (t *Transfers) End(s *spans.Span) {
	if c, counted := t.open[s]; counted {
		length := max(0, t.table.Now-s.Begin)
		if c.Time += length; c.repeat && !s.Abandoned {
			c.RepeatedTime += length
		}
		delete(t.open, s)
	}
}

// Result returns the selected copies by construct and labels, and by pair of spaces.
func (t *Transfers) Result() (transfers []model.Transfer, routes []model.Route) {
	transfers, routes = []model.Transfer{}, []model.Route{}
	indexes := make(map[model.Route]int)
	for _, sum := range t.all {
		if !sum.row.Selected {
			continue
		}
		one := sum.Transfer
		one.Construct, one.Src, one.Dst, one.Fill = sum.row.Construct, sum.src, sum.dst, sum.fill
		one.From, one.To = cmp.Or(sum.from, unknown), cmp.Or(sum.to, unknown)
		one.Rate = rate(one.Flow, one.LaunchOnly)
		if transfers = append(transfers, one); sum.fill || sum.isEcho() {
			continue
		}
		key := model.Route{Flow: model.Flow{From: one.From, To: one.To}, LaunchOnly: one.LaunchOnly}
		if _, known := indexes[key]; !known {
			indexes[key], routes = len(routes), append(routes, key)
		}
		r := &routes[indexes[key]]
		r.Count, r.Bytes, r.Time = r.Count+one.Count, r.Bytes+one.Bytes, r.Time+one.Time
		r.Rate = rate(r.Flow, r.LaunchOnly)
	}
	lists.SortBy(transfers, func(t model.Transfer) uint64 { return t.Bytes })
	lists.SortBy(routes, func(r model.Route) uint64 { return r.Bytes })
	return transfers, routes
}

func rate(f model.Flow, launchOnly bool) float64 {
	if launchOnly || f.Time == 0 {
		return 0
	}
	return float64(f.Bytes) * float64(time.Second) / float64(f.Time)
}
