package msglog

// Time in which calls went unrecorded.

import (
	"github.com/weft/weft/internal/analysis/spans"
	"github.com/weft/weft/internal/trace/traits"
	"github.com/weft/weft/stream"
)

// BeginPause takes a span in which the program has the recording of some stream turned off.
func (r *Recorder) BeginPause(o *stream.Occurrence, s *spans.Span) {
	if !passesMessages(s.Class.Runtime) {
		return
	}
	if r.hasCalls() {
		r.setTime(o.Time)
		r.lostTime = r.lostTime || s.BeginMissing
		r.describeToNow(r.find(s.Track))
		r.forgetOperations()
	}
	r.hasGap = true
	r.pause = s
}

func passesMessages(runtime *traits.Runtime) bool {
	for _, kind := range runtime.Kinds {
		if kind.Role == traits.Communication {
			return true
		}
	}
	return false
}

// EndPause takes its end.
func (r *Recorder) EndPause(o *stream.Occurrence, s *spans.Span) {
	if s != r.pause {
		return
	}
	if r.hasCalls() {
		r.setTime(o.Time)
		r.describeToNow(nil)
		for _, t := range r.threads {
			t.restart(r.now)
		}
	}
	r.pause = nil
}

// Gap says that notifications are missing before this one. The track is nil if it is not known.
func (r *Recorder) Gap(o *stream.Occurrence, k *spans.Track) {
	if r.hasCalls() && r.find(k) != nil {
		r.setTime(o.Time)
		r.lostTime = true
		r.forgetOperations()
	}
	r.hasGap = true
}
