package waits

import (
	"time"

	"github.com/weft/weft/internal/analysis/rows"
	"github.com/weft/weft/internal/analysis/timeline"
	"github.com/weft/weft/internal/analysis/waits/msglog"
	"github.com/weft/weft/report/model"
)

// totals add up all jobs. Ranks of the same number count as one.
type totals struct {
	doings numbering[doing, doingID]
	causes numbering[cause, causeID]

	matched, collectives uint64
	unmatched            model.Unmatched
	traffic              map[[2]int32]volume // by sender and receiver

	byRank  map[int32]*rankSums
	byCall  map[*rows.Row]*callSums
	startup time.Duration
	onPath  map[cause]time.Duration
	lengths lengths

	drawn       *timeline.Exchanges // nil unless there is a timeline
	drawnDoings map[causeID]*model.Doing
}

type volume struct{ count, bytes uint64 }

type rankSums struct{ model.RankTime }

type callSums struct {
	row *rows.Row
	msglog.Sums
	model.CallTime
	waits [waitKinds]waitSums
}

type waitSums struct {
	model.Wait
	byRank  map[*rankSums]time.Duration
	byCause map[causeID]causeSums
}

type causeSums struct{ waited, indirect time.Duration }

func newTotals() *totals {
	return &totals{
		doings: newNumbering[doing](doingID(1)), causes: newNumbering[cause](firstCause),
		traffic: make(map[[2]int32]volume), byRank: make(map[int32]*rankSums), byCall: make(map[*rows.Row]*callSums),
		onPath: make(map[cause]time.Duration),
	}
}

func (t *totals) addTraffic(from, to int32, bytes uint64) {
	pair := [2]int32{from, to}
	sum := t.traffic[pair]
	t.traffic[pair] = volume{sum.count + 1, sum.bytes + bytes}
}

func (t *totals) rankSums(log *msglog.Log) *rankSums {
	if t.byRank[log.Rank] == nil {
		t.byRank[log.Rank] = &rankSums{model.RankTime{Rank: int(log.Rank), Host: log.Host}}
	}
	return t.byRank[log.Rank]
}

func (t *totals) callSums(row *rows.Row) *callSums {
	if t.byCall[row] == nil {
		t.byCall[row] = &callSums{row: row}
	}
	return t.byCall[row]
}

func (s *callSums) add(more msglog.Sums) {
	s.Count += more.Count
	s.Messages += more.Messages
	s.Tiny += more.Tiny
	s.Sent += more.Sent
	s.Received += more.Received
}

func (s *waitSums) addCause(of share, length time.Duration) {
	if length == 0 {
		return
	}
	if s.byCause == nil {
		s.byCause = make(map[causeID]causeSums)
		s.byRank = make(map[*rankSums]time.Duration)
	}
	sum := s.byCause[of.cause]
	sum.waited += length
	if of.isIndirect {
		sum.indirect += length
	}
	s.byCause[of.cause] = sum
}

// addWaitsOf takes a rank that has finished.
func (t *totals) addWaitsOf(r *rank) {
	for i := range r.sites {
		for kind, waited := range r.sites[i].waited {
			if waited > 0 {
				r.sites[i].sums.waits[kind].byRank[r.sums] += waited
			}
		}
	}
}

// addJob takes the critical path of a job whose ranks have finished, and its lengths.
func (t *totals) addJob(ranks []*rank, all *paths) {
	last := ranks[0]
	for _, r := range ranks {
		if r.final.at > last.final.at {
			last = r
		}
	}
	var seen time.Duration
	all.walk(last.final.path.piece, func(rank int32, end time.Duration, shares []pathShare) {
		var length time.Duration
		for _, s := range shares {
			t.onPath[cause{ranks[rank].sums, s.doing}] += s.length
			length += s.length
			if !t.doings.all[s.doing].isUnseen() {
				seen += s.length
			}
		}
		if t.drawn != nil {
			t.drawPiece(ranks[rank], end, length)
		}
	})
	t.lengths.add(ranks, seen)
}
