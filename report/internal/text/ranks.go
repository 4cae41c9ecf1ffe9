package text

import (
	"fmt"

	"github.com/weft/weft/internal/analysis/units"
	"github.com/weft/weft/internal/analysis/words"
	"github.com/weft/weft/report/model"
)

// slowRank names the slow rank in one line, or returns "".
func slowRank(job *model.Job) string {
	if job == nil || job.Slow == nil {
		return ""
	}
	s := job.Slow
	return fmt.Sprintf("of %d ranks the slowest is %s: %s in %s, against a mean of %s and a minimum of %s",
		job.Ranks, words.RankOn(s.SlowestRank, s.SlowestHost), units.Duration(s.Max), s.Label(), units.Duration(s.Mean), units.Duration(s.Min))
}

func (p *printer) ranks(r *model.Result) {
	if r.Communication != nil {
		p.rankTimes(r.Communication.Ranks)
		if r.Job == nil {
			return
		}
		p.line()
		p.line("Each construct's time over the ranks; RANK is the one with the most")
	}
	if r.Job == nil {
		p.line("no process has a rank")
		return
	}
	shortenedTable(p, "MIN MEAN MAX RANK | KIND WHERE NAME", r.Job.Spans, r.Job.SpansLeftOut, func(s model.OverRanks) []string {
		return append([]string{units.Duration(s.Min), units.Duration(s.Mean), units.Duration(s.Max), number(s.SlowestRank)}, p.construct(s.Construct)...)
	})
}
