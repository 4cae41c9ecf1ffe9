package teams

import (
	"cmp"
	"time"

	"github.com/weft/weft/internal/analysis/blame"
	"github.com/weft/weft/internal/analysis/spans"
	"github.com/weft/weft/report/model"
)

// Serial code is what an initial thread does outside its regions. It keeps the rest
// of the process's widest team idle, whether or not those threads exist yet. Unless
// the program put a span around it, it is known by the regions on either side.

// BeginInitial takes the begin of an initial task.
func (t *Teams) BeginInitial(s *spans.Span) {
	th := t.threads.At(s.Track.Index)
	th.initial, th.mark, th.previous, th.gap = s, 0, nil, nil
	p := t.processes.At(s.Track.Of.Index)
	t.initials, p.first = t.initials+1, cmp.Or(p.first, s.Track)
	if before := s.Track.First - t.table.From(); s.Track.Index == 0 && before > 0 {
		p.serial.Account(blame.Key{Cause: model.CauseStartup, Row: s.Point.Row}).Ran += before
	}
}

// placeRegion takes a region that is in no known one, in a trace that holds only the end of a run.
func (t *Teams) placeRegion(tm *team, th *thread, p *process) {
	switch {
	case !tm.span.Headless:
		p.nested = p.nested || th.initial == nil
	case th.initial != nil && th.initial.Headless: // all that has seemed serial was inside it
		p.serial, tm.outermost = blame.Ledger{}, false
		th.mark, th.previous, th.gap = th.initial.Self, nil, nil
	}
}

// EndInitial takes the end of one.
func (t *Teams) EndInitial(s *spans.Span) {
	th := t.threads.At(s.Track.Index)
	if th.initial == s && th.previous != nil {
		t.processes.At(s.Track.Of.Index).serial.Account(blame.Key{Cause: model.CauseBetween, Row: th.previous}).Ran += s.Self - th.mark
	}
	th.initial = nil
	t.graphs.Close(&th.scope, s.Point.Row, s.Track.Of)
}

// HasOpenMP reports whether EndWork has anything to do.
func (t *Teams) HasOpenMP() bool { return t.initials > 0 }

// EndWork takes the end of any span that is the program's own work.
func (t *Teams) EndWork(s *spans.Span) {
	if th := t.threads.At(s.Track.Index); th.member == nil && th.initial != nil && s.Depth >= 0 {
		t.processes.At(s.Track.Of.Index).serial.Account(blame.Key{Cause: model.CauseSerial, Row: s.Point.Row}).Ran += s.Self
	}
}

// chargeGap takes the code before an outermost region that has ended.
func (t *Teams) chargeGap(tm *team, th *thread, p *process) {
	if p.widest = max(p.widest, len(tm.members)); tm.serial > 0 {
		key := blame.Key{Cause: model.CauseBetween, Row: th.previous, Next: tm.owner}
		if th.previous == nil {
			key = blame.Key{Cause: model.CauseBefore, Row: tm.owner}
		}
		if th.gap == nil || th.gap.Key != key {
			th.gap = p.serial.Account(key)
		}
		th.gap.Ran += tm.serial
	}
	th.previous = tm.owner
}

// Ledgers returns the charges for the time that teams were idle.
func (t *Teams) Ledgers() []*blame.Ledger {
	serial := new(blame.Ledger)
	t.eachSerial(func(key blame.Key, ran time.Duration, threads int) { serial.Account(key).Alone(ran, threads-1) })
	return []*blame.Ledger{&t.ledger, serial}
}

func (t *Teams) eachSerial(take func(key blame.Key, ran time.Duration, threads int)) {
	for _, p := range t.processes.All {
		for _, a := range p.serial.Accounts() {
			if p.widest > 1 && a.Row.Selected && !p.nested && (a.Cause != model.CauseStartup || !t.table.Resumed) {
				take(a.Key, a.Ran, p.widest)
			}
		}
	}
}
