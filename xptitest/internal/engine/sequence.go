package engine

import (
	"fmt"
	"slices"
	"time"

	"github.com/weft/weft/stream"
)

// sequence is the judge of steps that must be met in order. Each takes the first
// event that it can.
type sequence struct {
	*plan
	at, got int // the stage, and how many events it has
	groups  groups
	waiting map[uint64]struct{} // the begins of the spans that are judged by their length
	kept    []stream.Notification
	nearest nearest
	problem *problem

	latest time.Duration // of the library's events that match a step
	// disorder is set if one of those came after a later one of another process, as from another file.
	disorder *problem
	process  *stream.Process // of the latest
}

func (s *sequence) hear(f *feed, listened bool) {
	if listened && f.class.Runtime.CallPrefix != "" {
		s.checkOrder(f)
	}
	if s.problem != nil {
		return
	}
	s.groups.follow(f)
	stage, awaited := &s.stages[s.at], false
	if f.endsSpan() && len(s.waiting) > 0 {
		_, awaited = s.waiting[f.span.number]
		delete(s.waiting, f.span.number)
	}
	var w *want
	if listened {
		if s.problem = s.groups.violation(f, stage, len(s.stages) == 1); s.problem != nil {
			return
		}
		if len(stage.expected) > 0 {
			w = stage.expected[0]
		}
	}
	switch {
	case w != nil && f.matches(w.matcher) && s.groups.admits(w) && (w.Matcher.Duration == nil || awaited):
		s.take(f, stage, w)
	case w != nil && f.mayMatchLater(w.matcher) && s.groups.admits(w):
		if s.waiting == nil {
			s.waiting = make(map[uint64]struct{})
		}
		s.waiting[f.number] = struct{}{}
	case stage.sync != nil && f.matches(stage.sync.matcher):
		s.advance()
	case stage.nextSync != nil && f.matches(stage.nextSync.matcher):
		s.problem = &problem{text: stage.expected[0].shortfall(s.got, stage.nextSync), at: s.nearest.excerpt}
	case listened:
		s.passOver(f, stage, w, awaited)
	}
}

// checkOrder keeps the order in which files are read from passing for that of time.
func (s *sequence) checkOrder(f *feed) {
	isFinal := s.problem == nil && s.at == len(s.stages)-1 && s.isOnlyExpectations
	if s.disorder != nil || isFinal || !slices.ContainsFunc(s.all, f.matches) {
		return
	}
	if isEarlier := s.process != nil && f.time < s.latest; isEarlier && s.process.Ended {
		const text = "the steps match events of several files, which are read one after another; record the job into one file, or check the rule per rank"
		s.disorder = &problem{text, f.excerpt(nil), undecided}
	}
	s.latest = f.time
	s.process = f.track.Process
}

func (s *sequence) advance() { s.at, s.got, s.nearest = s.at+1, 0, nearest{} }

func (s *sequence) take(f *feed, stage *stage, w *want) {
	if w.binds {
		s.groups.bind(w.Group, f)
	}
	if stage.keep {
		s.kept = append(s.kept, f.live.Clone())
	}
	if s.got++; s.got < w.Times {
		return
	}
	if s.advance(); stage.verify != nil {
		if err := stage.verify.Check(s.kept); err != nil {
			s.problem = &problem{text: fmt.Sprintf("the events up to %v: %v", w, err), at: f.excerpt(nil)}
		}
		s.kept = nil
	}
}

// passOver handles an event that no step takes. w is the one that waits, or nil.
func (s *sequence) passOver(f *feed, stage *stage, w *want, awaited bool) {
	switch {
	case stage.suspended || !s.mustPlace(f) && (!awaited || !s.exact):
		if w != nil {
			s.nearest.consider(f, w.matcher, s.groups.whyNot(w))
		}
	case w != nil:
		s.problem = &problem{text: fmt.Sprintf("another event came in place of %v", w), at: f.excerpt(w.matcher)}
		s.problem.at.whyNotUsed = s.groups.whyNot(w)
	case stage.sync != nil:
		s.problem = &problem{text: fmt.Sprintf("another event came before the mark of %v", stage.sync), at: f.excerpt(nil)}
	default:
		s.problem = &problem{text: "another event came after the last step", at: f.excerpt(nil)}
	}
}

func (s *sequence) verdict() *problem {
	switch stage := &s.stages[s.at]; {
	case s.disorder != nil:
		return s.disorder
	case s.problem != nil:
		return s.problem
	case len(stage.expected) > 0:
		return &problem{text: stage.expected[0].shortfall(s.got, nil), at: s.nearest.excerpt}
	case stage.sync != nil:
		return &problem{text: fmt.Sprintf("the mark of %v did not come", stage.sync)}
	case len(s.waiting) > 0 && s.exact && !stage.suspended:
		return &problem{text: "a span began that no step is left for"}
	default:
		return nil
	}
}
