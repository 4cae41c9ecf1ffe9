package memory

import (
	"cmp"
	"time"

	"github.com/weft/weft/internal/analysis/lists"
	"github.com/weft/weft/internal/analysis/rows"
	"github.com/weft/weft/internal/analysis/spans"
	"github.com/weft/weft/report/model"
	"github.com/weft/weft/stream"
)

// Copies are remembered so that repeats are seen. The older half is forgotten when the newer is full.
const maxRemembered = 1 << 15

// Transfers follows the copies of a process.
type Transfers struct {
	Sums        TransferSums
	table       *spans.Table
	open        map[*spans.Span]openCopy
	seen, older map[copyKey]bool
}

// TransferSums sums up the copies of one or more processes. The zero value has none.
type TransferSums struct {
	byKey map[transferKey]*transfer
	all   []*transfer
}

type transferKey struct {
	row                *rows.Row
	src, dst, from, to string
	fill               bool
}

// movesData reports whether these are copies, and are not also reported by another row.
func (k *transferKey) movesData() bool { return !k.fill && !k.row.Class.Declared.Duplicate }

type transfer struct {
	transferKey
	all, repeats volume
}

type volume struct {
	count, bytes uint64
	time         time.Duration
}

func (v *volume) add(more volume) {
	v.count += more.count
	v.bytes += more.bytes
	v.time += more.time
}

// copyKey leaves out the destination's address, which changes if that is allocated each time.
type copyKey struct {
	*transfer
	address, bytes uint64
}

type openCopy struct {
	*transfer
	isRepeat bool
}

// NewTransfers returns an analysis that has seen nothing.
func NewTransfers(table *spans.Table) *Transfers {
	return &Transfers{table: table, open: make(map[*spans.Span]openCopy), seen: make(map[copyKey]bool)}
}

// Begin takes the begin of a transfer. It counts if that is in the window.
func (t *Transfers) Begin(o *stream.Occurrence, s *spans.Span) {
	if !t.table.Inside() {
		return
	}
	key := transferKey{row: s.Data.Row}
	var bytes, src, dst uint64
	for _, attr := range o.Attrs {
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
		case s.Class.Runtime.Keys.Fill:
			key.fill, _ = v.Bool()
		}
	}
	if isOntoItself := src != 0 && src == dst && key.from == key.to; isOntoItself {
		return
	}
	c := openCopy{transfer: t.Sums.of(key)}
	c.all.add(volume{count: 1, bytes: bytes})
	if src != 0 && bytes > 0 && key.movesData() {
		c.isRepeat = t.remember(copyKey{c.transfer, src, bytes})
	}
	if c.isRepeat {
		c.repeats.add(volume{count: 1, bytes: bytes})
	}
	t.open[s] = c
}

// remember reports whether a copy has been seen before.
func (t *Transfers) remember(key copyKey) bool {
	if t.seen[key] {
		return true
	}
	seenBefore := t.older[key]
	if len(t.seen) >= maxRemembered {
		t.older = t.seen
		t.seen = make(map[copyKey]bool)
	}
	t.seen[key] = true
	return seenBefore
}

// End takes the end of a transfer.
func (t *Transfers) End(s *spans.Span) {
	c, isCounted := t.open[s]
	if !isCounted {
		return
	}
	delete(t.open, s)
	c.all.time += t.table.Length(s)
	if c.isRepeat && !s.Data.Threw {
		c.repeats.time += t.table.Length(s)
	}
}

func (t *TransferSums) of(key transferKey) *transfer {
	if known := t.byKey[key]; known != nil {
		return known
	}
	if t.byKey == nil {
		t.byKey = make(map[transferKey]*transfer)
	}
	sum := &transfer{transferKey: key}
	t.byKey[key] = sum
	t.all = append(t.all, sum)
	return sum
}

// Merge adds other sums, whose rows have been merged.
func (t *TransferSums) Merge(other *TransferSums, merged rows.Mapping) {
	for _, theirs := range other.all {
		key := theirs.transferKey
		key.row = merged.Of(key.row)
		ours := t.of(key)
		ours.all.add(theirs.all)
		ours.repeats.add(theirs.repeats)
	}
}

// BytesByRow returns what each row moved.
func (t *TransferSums) BytesByRow() map[*rows.Row]uint64 {
	bytes := make(map[*rows.Row]uint64)
	for _, sum := range t.all {
		bytes[sum.row] += sum.all.bytes
	}
	return bytes
}

// ByLabel returns the selected copies by construct and labels.
func (t *TransferSums) ByLabel() []model.Transfer {
	all := []model.Transfer{}
	for _, sum := range t.all {
		if sum.row.Selected {
			all = append(all, model.Transfer{
				Construct: sum.row.Construct(), Src: sum.src, Dst: sum.dst, Fill: sum.fill, Flow: sum.route().flow(sum.all),
				Repeats: sum.repeats.count, RepeatedBytes: sum.repeats.bytes, RepeatedTime: sum.repeats.time,
			})
		}
	}
	lists.SortBy(all, func(t model.Transfer) uint64 { return t.Bytes })
	return all
}

// ByRoute returns the selected copies by pair of spaces.
func (t *TransferSums) ByRoute() []model.Route {
	var order []route
	volumes := make(map[route]*volume)
	for _, sum := range t.all {
		if !sum.row.Selected || !sum.movesData() {
			continue
		}
		r := sum.route()
		if volumes[r] == nil {
			volumes[r] = new(volume)
			order = append(order, r)
		}
		volumes[r].add(sum.all)
	}
	all := []model.Route{}
	for _, r := range order {
		all = append(all, model.Route{Flow: r.flow(*volumes[r]), LaunchOnly: r.launchOnly})
	}
	lists.SortBy(all, func(r model.Route) uint64 { return r.Bytes })
	return all
}

type route struct {
	from, to   string
	launchOnly bool
}

func (k *transferKey) route() route {
	return route{cmp.Or(k.from, unknown), cmp.Or(k.to, unknown), k.row.LaunchOnly}
}

func (r route) flow(v volume) model.Flow {
	flow := model.Flow{From: r.from, To: r.to, Count: v.count, Bytes: v.bytes, Time: v.time}
	if !r.launchOnly && v.time != 0 {
		flow.Rate = float64(v.bytes) * float64(time.Second) / float64(v.time)
	}
	return flow
}
