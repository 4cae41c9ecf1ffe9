package mpi

// Runs of polls. That a run has ended is known only at its thread's next record, so its end is notified
// late, with the time at which it happened. A run that has several sites becomes a span for each, end to end.

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/weft/weft/internal/format/record"
	"github.com/weft/weft/internal/source/adapter"
)

const (
	// longestSilence is how long before a track's end a run must have been heard of, to count as still polling then.
	// It allows for a loop that sleeps for a second between polls.
	longestSilence = 2 * time.Second
	// mostPollSites is more than a probe puts in one run.
	mostPollSites = 64
	// mostAwaited bounds what is kept of a streak.
	mostAwaited = 1 << 16
)

// polls is a thread's streak of failed polls, and the run that it is in.
type polls struct {
	// sites is empty outside a run. The first is that of the open call.
	sites []pollSite
	heard time.Duration
	// requests and asks are what the streak's earlier runs awaited.
	requests map[uint64]struct{}
	asks     map[envelope]struct{}
}

type pollSite struct {
	at     *place
	class  class
	calls  uint64
	length time.Duration
}

func (p *polls) isRunning() bool { return len(p.sites) > 0 }

func (p *polls) endStreak() {
	p.sites = p.sites[:0]
	p.requests, p.asks = nil, nil
}

func (p *polls) add(more pollSite) {
	i := slices.IndexFunc(p.sites, func(s pollSite) bool { return s.at == more.at })
	switch {
	case i >= 0:
		p.sites[i].calls += more.calls
		p.sites[i].length = min(p.sites[i].length+more.length, longestRun)
	case more.calls > 0 && len(p.sites) < mostPollSites:
		p.sites = append(p.sites, more)
	}
}

// longestRun keeps sums of times from overflowing. No trace is as long.
const longestRun = 1 << 56

func (t *thread) polled(r *record.Record) {
	site := pollSite{
		at: t.place(r.Site(), uint32(r.Arg(argFunction))), class: callClass(r.Arg(argPollClass)),
		calls: r.Arg(argPollCalls), length: time.Duration(min(r.Arg(argPollTime), longestRun)),
	}
	state := r.Arg(argPollState)
	if t.call.at == nil && state == runIsWon {
		t.openAt(t.Now-site.length, site)
		return
	}
	if t.call.at == nil && site.calls == 0 {
		return
	}
	if t.call.at == nil {
		t.open(site.at, site.class, adapter.Truncated, nil)
	}
	if !t.polls.isRunning() {
		t.polls.sites = append(t.polls.sites, pollSite{at: t.call.at, class: t.call.class})
	}
	t.polls.add(site)
	t.polls.heard = t.Now
	switch state {
	case runEnds:
		t.endRun(adapter.Signalled, false)
	case runIsWon:
		t.winRun(site)
	}
}

// backdate runs notify as if it were an earlier time.
func (t *thread) backdate(to time.Duration, notify func()) {
	now := t.Now
	t.SetNow(min(max(to, t.latest), now))
	notify()
	t.SetNow(now)
}

func (t *thread) openAt(began time.Duration, site pollSite) {
	t.backdate(began, func() { t.open(site.at, site.class, adapter.Signalled, nil) })
	t.call.calls = site.calls
}

// endRun gives each site a span as long as its polls took. The last has the certainty.
func (t *thread) endRun(certainty adapter.Certainty, tellsAwaited bool) {
	t.keepAwaited()
	sites := t.polls.sites
	for i, site := range sites {
		if i > 0 {
			t.openAt(t.latest, site)
		}
		t.call.calls = site.calls
		t.backdate(t.call.began+site.length, func() {
			if i < len(sites)-1 {
				t.end(adapter.Signalled, t.NewAttrs())
				return
			}
			if tellsAwaited {
				t.tellAwaited(slices.Sorted(maps.Keys(t.polls.requests)), slices.SortedFunc(maps.Keys(t.polls.asks), compareEnvelopes))
			}
			t.end(certainty, t.NewAttrs())
		})
	}
	t.polls.sites = sites[:0]
}

// winRun leaves open a span for the site that has succeeded. That has all the time, which was spent waiting for what
// it got. The other sites get spans of no length before it.
func (t *thread) winRun(winner pollSite) {
	sites, began := t.polls.sites, t.call.began
	t.polls.sites = sites[:0]
	for _, site := range sites {
		if site.at == winner.at {
			winner = site
		}
	}
	if t.call.at == winner.at && len(sites) == 1 {
		t.call.calls = winner.calls
		return
	}
	if t.call.at == winner.at { // its span has begun, so that keeps the first of its polls
		sites[0].calls = 1
		winner.calls--
	}
	for i, site := range sites {
		if i > 0 && site.at == winner.at {
			continue
		}
		if i > 0 {
			t.openAt(began, site)
		}
		t.call.calls = site.calls
		t.backdate(began, func() { t.end(adapter.Signalled, t.NewAttrs()) })
	}
	t.openAt(began, winner)
}

// keepAwaited adds what the open call awaits to what its streak does.
func (t *thread) keepAwaited() {
	p := &t.polls
	if p.requests == nil {
		p.requests = make(map[uint64]struct{})
		p.asks = make(map[envelope]struct{})
	}
	for _, request := range t.requests[:min(len(t.requests), mostAwaited-len(p.requests))] {
		p.requests[request] = struct{}{}
	}
	for _, e := range t.asks[:min(len(t.asks), mostAwaited-len(p.asks))] {
		p.asks[e] = struct{}{}
	}
}

func compareEnvelopes(a, b envelope) int {
	return cmp.Or(cmp.Compare(a.comm, b.comm), cmp.Compare(a.peer, b.peer), cmp.Compare(a.tag, b.tag))
}
