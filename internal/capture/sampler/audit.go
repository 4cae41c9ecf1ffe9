package sampler

import (
	"time"

	"github.com/weft/weft/internal/capture/clock"
)

// audit makes up for the mappings and exits that a full buffer has lost, or that happened on a CPU with none.
type audit struct {
	isDue     bool
	notBefore int64

	// These threads were gone at missingAt. Their exits may yet be among the records from before that.
	missing   []threadOf
	missingAt int64
}

type threadOf struct {
	process *Process
	tid     int
}

const (
	auditGap      = time.Second
	blindAuditGap = 10 * time.Second

	// auditShare is the most of the time that audits take, inverted.
	auditShare = 200
)

// checkProcesses is for when all events up to now have been taken.
func (s *Sampler) checkProcesses(now int64) {
	s.endMissing(now)
	a := &s.audit
	isRoutine := s.events.IsBlind() && now >= a.notBefore+int64(blindAuditGap)
	isPossible := now >= a.notBefore && len(a.missing) == 0 && hasOwnProc()
	if !isPossible || !a.isDue && !isRoutine {
		return
	}
	began := clock.Monotonic()
	for _, p := range s.live {
		for tid := range p.threads {
			if !isAlive(p.PID, tid) {
				a.missing = append(a.missing, threadOf{p, tid})
			}
		}
		if a.isDue {
			s.readMappings(p)
		}
	}
	a.isDue = false
	a.missingAt = clock.Monotonic()
	a.notBefore = now + max(int64(auditGap), auditShare*(a.missingAt-began))
}

func (s *Sampler) endMissing(now int64) {
	a := &s.audit
	if len(a.missing) == 0 || now < a.missingAt {
		return
	}
	for _, t := range a.missing {
		if !t.process.HasEnded {
			s.exit(now, t.process.PID, t.tid)
		}
	}
	a.missing = nil
}
