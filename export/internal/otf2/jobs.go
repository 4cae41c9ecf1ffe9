package otf2

// An archive has one list of MPI's locations. Several jobs follow each other in it, each with communicators of its own.

import (
	"fmt"

	"github.com/weft/weft/export/internal/otf2/wire"
	"github.com/weft/weft/export/internal/traffic"
	"github.com/weft/weft/internal/trace/messages"
)

// job is the ranks of one world.
type job struct {
	jobKey
	number int // from 0
	first  int // where its ranks start in the list
	ranks  map[int32]*process
	groups map[string]*group // by their text; nil for one that is not of this world
}

// jobKey tells a job from all others.
type jobKey struct {
	name, unique uint64 // the launcher's, and that of package traffic
	size         int32
}

// group is some ranks of a job.
type group struct {
	job   *job
	ranks messages.Ranks
	index uint32
}

// comm is a communicator as all its ranks see it. Only one between two groups has b. One
// that is just the rank which uses it has no group at all.
type comm struct {
	job  *job
	id   uint64
	a, b *group
}

// commView is a communicator as one rank sees it. Its id is wire.Undefined if it makes no sense.
type commView struct {
	id            uint32
	local, remote *group
	isSelf        bool
}

type jobs struct {
	list    []*job
	byKey   map[jobKey]*job
	sorter  traffic.Jobs
	ranks   int // of all
	groups  []*group
	comms   table[comm]
	standIn *process // for the ranks that have no process, if any is left
}

func newJobs() jobs { return jobs{byKey: make(map[jobKey]*job)} }

// add takes a process with the communicators that it has used, if any.
func (js *jobs) add(p *process, member *traffic.Member, used []communicator) error {
	if len(used) == 0 {
		return nil
	}
	js.sorter.Add(member)
	key := jobKey{used[0].Job, member.Job, used[0].WorldSize}
	j := js.byKey[key]
	if j == nil {
		if js.ranks+int(key.size) > wire.MostMembers {
			return fmt.Errorf("a group of OTF2 cannot hold more than %d ranks", wire.MostMembers)
		}
		j = &job{jobKey: key, number: len(js.list), first: js.ranks, ranks: make(map[int32]*process), groups: make(map[string]*group)}
		js.list = append(js.list, j)
		js.byKey[key] = j
		js.ranks += int(key.size)
	}
	j.join(p, member.Rank)
	for i := range used {
		p.comms = append(p.comms, js.view(p, &used[i]))
	}
	return nil
}

// suffix is for the names of its ranks and its world.
func (j *job) suffix() string {
	if j.number == 0 {
		return ""
	}
	return fmt.Sprint(" of job ", j.number+1)
}

func (j *job) join(p *process, rank int32) {
	j.ranks[rank] = p
	p.job = j
	p.rank = rank
}

// admit goes by the launcher's word for a process that called MPI, but got to no communicator.
func (js *jobs) admit(p *process) {
	if p.job != nil || !p.usesMPI || !p.identity.Ranked {
		return
	}
	for _, j := range js.list {
		fits := p.identity.Ranks == int(j.size) || p.identity.Ranks == 0
		if rank := int32(p.identity.Rank); fits && rank < j.size && j.ranks[rank] == nil {
			j.join(p, rank)
			return
		}
	}
}

func (js *jobs) view(p *process, c *communicator) commView {
	v := commView{id: wire.Undefined}
	if c.Members.Index(p.rank) < 0 {
		return v
	}
	key := comm{job: p.job, id: c.ID}
	v.isSelf = c.Size() == 1 && c.ID != messages.World
	if v.isSelf {
		v.local = &group{job: p.job, ranks: c.Members}
		v.id = js.comms.id(key)
		return v
	}

	v.local = js.group(p.job, c.membersText, c.Members)
	key.a = v.local
	isInter := c.remoteText != ""
	if isInter {
		v.remote = js.group(p.job, c.remoteText, c.Remote)
		key.b = v.remote
	}
	if v.local == nil || isInter && v.remote == nil {
		return v
	}
	if isInter && key.b.index < key.a.index { // both sides must have the same key
		key.a, key.b = key.b, key.a
	}
	v.id = js.comms.id(key)
	return v
}

// group returns nil if the ranks are not all of the job.
func (js *jobs) group(j *job, text string, ranks messages.Ranks) *group {
	g, isKnown := j.groups[text]
	if !isKnown {
		if j.has(ranks) {
			g = &group{j, ranks, uint32(len(js.groups))}
			js.groups = append(js.groups, g)
		}
		j.groups[text] = g
	}
	return g
}

func (j *job) has(ranks messages.Ranks) bool {
	if ranks.Len() > int(j.size) {
		return false
	}
	for rank := range ranks.All() {
		if rank >= j.size {
			return false
		}
	}
	return true
}

// routeOf returns false if the channel's communicator makes no sense.
func (p *process) routeOf(c channel) (r route, isKnown bool) {
	v, own := &p.comms[c.comm], uint32(p.rank)
	switch {
	case c.op == opSend:
		r = route{comm: v.id, from: own, to: c.peer, tag: c.tag}
	case c.op == opReceive:
		r = route{comm: v.id, from: c.peer, to: own, tag: c.tag}
	case v.isSelf:
		r = route{isCollective: true, comm: v.id, from: own}
	default:
		r = route{isCollective: true, comm: v.id}
	}
	return r, v.id != wire.Undefined
}

// peers returns the group that the ranks in its messages count in.
func (v *commView) peers() messages.Ranks {
	if v.remote != nil {
		return v.remote.ranks
	}
	return v.local.ranks
}

// root translates that of a collective, which is a rank of the world or messages.Any.
func (v *commView) root(operation wire.Operation, root, own int32) uint32 {
	if !operation.HasRoot() {
		return wire.NoRoot
	}
	switch index := v.peers().Index(root); {
	case index >= 0:
		return uint32(index)
	case v.remote == nil:
		return wire.NoRoot
	case root == own:
		return wire.RootIsSelf
	default:
		return wire.RootInThisGroup
	}
}
