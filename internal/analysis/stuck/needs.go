package stuck

// What a call needed is set against what the other ranks had done.

import (
	"fmt"
	"maps"
	"slices"

	"github.com/weft/weft/internal/analysis/words"
	"github.com/weft/weft/internal/trace/messages"
	"github.com/weft/weft/internal/trace/traits"
)

// job is the ranks of a summary, by number.
type job struct {
	*Summary
	byNumber map[int32]*rank
	numbers  []int32 // in order
	// absentees saves working out again who is missing from the same collective.
	absentees map[meeting]*blockers
	// lacksEnd says that the traces stop before the job did, each at a time of its own.
	lacksEnd bool
}

// meeting is a collective. The zero value is that of leaving the job.
type meeting struct {
	comm uint64
	collective
}

// blockers are the ranks that a call was waiting for. The calls of one collective share them.
type blockers struct {
	ranks []int32 // in order
	// waitingFor and detail are as in [model.Stuck].
	waitingFor, detail string
	// mayBeServed says that the call could return with nothing more from those ranks.
	mayBeServed bool
}

func newBlockers(ranks []int32, detail string) *blockers {
	slices.Sort(ranks)
	ranks = slices.Compact(ranks)
	return &blockers{ranks: ranks, waitingFor: words.RankList(ranks), detail: detail}
}

// newJob takes, of the processes that have the same rank, the last that was in a call.
func newJob(s *Summary) *job {
	j := &job{Summary: s, byNumber: make(map[int32]*rank), absentees: make(map[meeting]*blockers)}
	for _, r := range s.ranks {
		if known := j.byNumber[r.number]; known == nil || known.hasLeft || len(r.calls) > 0 {
			j.byNumber[r.number] = r
		}
	}
	j.numbers = slices.Sorted(maps.Keys(j.byNumber))
	return j
}

func (j *job) blockersOf(r *rank, c *call) *blockers {
	if c.leaves {
		return j.stayers()
	}
	// A small send completes with no receive, so sends explain a wait only if nothing else does.
	unmet := j.unmet(r, c)
	for _, role := range []traits.Role{traits.ReceivePosted, traits.CollectiveEntered, traits.MessageSent} {
		needs := slices.DeleteFunc(slices.Clone(unmet), func(n need) bool { return n.role != role })
		switch {
		case len(needs) == 0:
		case role == traits.CollectiveEntered:
			return j.missingFrom(&needs[0], c)
		default:
			return peersOf(needs)
		}
	}
	if len(c.needs) == 0 || c.needs[0].role == traits.CollectiveEntered {
		return new(blockers)
	}
	underWay := peersOf(slices.DeleteFunc(slices.Clone(c.needs), func(n need) bool { return n.role != c.needs[0].role }))
	underWay.detail = "a message that was under way"
	underWay.mayBeServed = true
	return underWay
}

// unmet returns the needs of a call that the other side had not yet done its part of.
func (j *job) unmet(r *rank, c *call) (unmet []need) {
	earlier := make(map[messages.Envelope]uint64) // receives of the call
	for _, n := range c.needs {
		peer, seenByPeer := j.byNumber[n.Peer], messages.Envelope{Comm: n.Comm, Peer: r.number, Tag: n.Tag}
		isMet := false
		switch {
		case n.role == traits.CollectiveEntered:
			isMet = j.missingFrom(&n, c).mayBeServed
		case peer == nil:
		case n.role == traits.ReceivePosted:
			isMet = peer.sent[seenByPeer] > r.received[n.Envelope]+earlier[n.Envelope]
			earlier[n.Envelope]++
		default:
			isMet = n.sequence != 0 && peer.received[seenByPeer] >= n.sequence || peer.hasPosted(seenByPeer)
		}
		if !isMet {
			unmet = append(unmet, n)
		}
	}
	return unmet
}

func (r *rank) hasPosted(message messages.Envelope) bool {
	for _, peer := range []int32{message.Peer, messages.Any} {
		for _, tag := range []int32{message.Tag, messages.Any} {
			if r.posted[messages.Envelope{Comm: message.Comm, Peer: peer, Tag: tag}] {
				return true
			}
		}
	}
	return false
}

// peersOf takes sends, or receives.
func peersOf(needs []need) *blockers {
	detail := "a message"
	if len(needs) > 1 {
		detail = fmt.Sprint(len(needs), " messages")
	}
	if needs[0].role == traits.MessageSent {
		detail = "a receive for " + detail
	}
	tag := needs[0].Tag
	if tag != messages.Any && !slices.ContainsFunc(needs, func(n need) bool { return n.Tag != tag }) {
		detail += fmt.Sprint(" with tag ", tag)
	}
	var peers []int32
	for _, n := range needs {
		if n.Peer != messages.Any {
			peers = append(peers, n.Peer)
		}
	}
	if len(peers) == 0 {
		return &blockers{waitingFor: "any", detail: detail}
	}
	return newBlockers(peers, detail)
}

// stayers returns the ranks that had not begun to leave the job.
func (j *job) stayers() *blockers {
	if j.absentees[meeting{}] == nil {
		staying := slices.DeleteFunc(slices.Clone(j.numbers), func(number int32) bool { return j.byNumber[number].isLeaving })
		j.absentees[meeting{}] = absent(staying, "the same call")
	}
	return j.absentees[meeting{}]
}

// missingFrom returns the ranks that a collective needed, and that had not entered it.
func (j *job) missingFrom(n *need, c *call) *blockers {
	at, detail := meeting{n.Comm, collective{n.sequence, n.operation}}, "the same "+n.operation
	group, isKnown := j.groups[n.Comm]
	switch {
	case !isKnown || n.sequence == 0:
		return &blockers{mayBeServed: true}
	case n.pattern == messages.Neighbours:
		return absent(j.notIn(at, c.sources[n.Comm]), detail)
	case n.pattern == messages.FromRoot && j.isKnownAbsent(n.root, at):
		return absent([]int32{n.root}, detail)
	case j.absentees[at] == nil:
		j.absentees[at] = absent(append(j.notIn(at, group.Members), j.notIn(at, group.Remote)...), detail)
	}
	return j.absentees[at]
}

func absent(ranks []int32, detail string) *blockers {
	if len(ranks) == 0 {
		return &blockers{mayBeServed: true}
	}
	return newBlockers(ranks, detail)
}

// notIn walks the shorter of the two lists, since a file may claim any number of members.
func (j *job) notIn(at meeting, members messages.Ranks) []int32 {
	var present []int32
	if members.Len() <= len(j.numbers) {
		present = slices.Collect(members.All())
	} else {
		present = slices.DeleteFunc(slices.Clone(j.numbers), func(number int32) bool { return members.Index(number) < 0 })
	}
	return slices.DeleteFunc(present, func(number int32) bool { return !j.isKnownAbsent(number, at) })
}

// isKnownAbsent also holds for a rank that entered another operation in its place.
func (j *job) isKnownAbsent(number int32, at meeting) bool {
	r := j.byNumber[number]
	if r == nil {
		return false
	}
	last := r.entered[at.comm]
	if last.sequence == at.sequence {
		return last.operation != at.operation
	}
	return last.sequence < at.sequence && (last.sequence > 0 || !r.hasForgotten)
}
