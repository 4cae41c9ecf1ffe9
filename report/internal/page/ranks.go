package page

// The pictures of a job: each rank's time, and the traffic between ranks. Where there are more ranks
// than a picture has room for, neighbours form groups.

import (
	"cmp"
	"slices"
	"time"

	"github.com/weft/weft/report/model"
)

const (
	maxRankBars   = 256
	maxMatrixSide = 128
)

type rankData struct {
	RankBars    []rankBar `json:"rankBars"`
	RanksPerBar int       `json:"ranksPerBar"`
	Matrix      *matrix   `json:"matrix,omitempty"`
}

// rankBar is of the rank with the most time outside MPI in its group, since a mean would hide a slow one.
type rankBar struct {
	Rank int       `json:"rank"`
	Host nameIndex `json:"host"`
	// Times are in the order of rankTimes in web/ranks.js.
	Times  [6]time.Duration `json:"times"`
	Caused time.Duration    `json:"caused"`
	Lead   lead             `json:"lead"`
}

// matrix has a row and a column for each Group ranks, of so many Ranks from the First.
type matrix struct {
	First int `json:"first"`
	Ranks int `json:"ranks"`
	Group int `json:"group"`
	// Cells are those with traffic, the most first.
	Cells []matrixCell `json:"cells"`
}

// matrixCell sums up the traffic from one group to another. From and To are its pair of ranks with the most.
type matrixCell struct {
	From  int    `json:"from"`
	To    int    `json:"to"`
	Bytes uint64 `json:"bytes"`
	Count uint64 `json:"count"`
	Lead  lead   `json:"lead"`
}

func groupSize(ranks, groups int) int { return max(1, (ranks+groups-1)/groups) }

func (d *data) addRanks(r *model.Result, top int) {
	d.RankBars = []rankBar{}
	if r.Communication == nil {
		return
	}
	ranks := r.Communication.Ranks
	d.RanksPerBar = groupSize(len(ranks), maxRankBars)
	for group := range slices.Chunk(ranks, d.RanksPerBar) {
		t := slices.MaxFunc(group, func(a, b model.RankTime) int { return cmp.Compare(a.Outside, b.Outside) })
		times := [...]time.Duration{t.Outside, t.Waiting, t.Transfer, t.Unsplit, t.Files, t.Setup}
		d.RankBars = append(d.RankBars, rankBar{t.Rank, d.name(t.Host), times, t.Caused, d.leadToRank(t.Rank)})
	}
	if len(r.Messages) > 0 {
		d.addMatrix(r.Messages, ranks, top)
	}
}

// addMatrix takes the traffic with the most first. So many cells lead to a message, and the rest to their sender.
func (d *data) addMatrix(traffic []model.Traffic, ranks []model.RankTime, top int) {
	first, last := traffic[0].From, traffic[0].From
	for _, t := range traffic {
		first = min(first, t.From, t.To)
		last = max(last, t.From, t.To)
	}
	for _, t := range ranks {
		first = min(first, t.Rank)
		last = max(last, t.Rank)
	}
	m := &matrix{First: first, Ranks: last - first + 1}
	m.Group = groupSize(m.Ranks, maxMatrixSide)
	indexes := make(map[[2]int]int)
	for _, t := range traffic {
		groups := [2]int{(t.From - first) / m.Group, (t.To - first) / m.Group}
		if _, isKnown := indexes[groups]; !isKnown {
			indexes[groups] = len(m.Cells)
			cell := matrixCell{From: t.From, To: t.To}
			if len(m.Cells) < top {
				cell.Lead = d.leadToTraffic(t)
			} else {
				cell.Lead = d.leadToRank(t.From)
			}
			m.Cells = append(m.Cells, cell)
		}
		cell := &m.Cells[indexes[groups]]
		cell.Bytes += t.Bytes
		cell.Count += t.Count
	}
	slices.SortStableFunc(m.Cells, func(a, b matrixCell) int { return cmp.Compare(b.Bytes, a.Bytes) })
	d.Matrix = m
}
