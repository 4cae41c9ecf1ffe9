package otf2

// A team of threads is a communicator in OTF2. A region has a fork and a join, and its members
// their team, only if all of it is in the export. Otherwise they are regions like any other.

import (
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/weft/weft/export/internal/spans"
	"github.com/weft/weft/internal/trace/traits"
	"github.com/weft/weft/metadata"
)

// OpenMP's attributes of a region, and of a member.
var (
	keyRequested = metadata.NewKey("requested")
	keyTeamSize  = metadata.NewKey("team_size")
	keyIndex     = metadata.NewKey("index")
)

// team is that of a region which is open.
type team struct {
	members []member // that have ended on their own locations
	open    int
}

type member struct {
	index, teamSize int64
	at              int64 // of its begin in the log
	location        *location
}

// teams holds those of one process.
type teams struct {
	open  map[uint64]*team // by the ID of the region
	ids   map[string]uint64
	list  [][]*location // by ID
	spare []*team
	key   []byte
}

func newTeams() teams { return teams{open: make(map[uint64]*team), ids: make(map[string]uint64)} }

func requestedThreads(attrs metadata.Set) uint64 {
	n, _ := attrs.Get(keyRequested).Int()
	return uint64(max(n, 0))
}

func (t *teams) begin(s *spans.Span[span]) {
	switch s.Class.Role {
	case traits.Region:
		s.Data.team = t.newTeam()
		t.open[s.ID] = s.Data.team
	case traits.Member:
		if of := t.open[s.Parent]; of != nil {
			of.open++
			s.Data.team = of
		}
	default:
	}
}

func (t *teams) newTeam() *team {
	last := len(t.spare) - 1
	if last < 0 {
		return new(team)
	}
	spare := t.spare[last]
	t.spare = t.spare[:last]
	spare.members = spare.members[:0]
	return spare
}

// endInTeam takes the end of any span.
func (r *recorder) endInTeam(s *spans.Span[span]) {
	of := s.Data.team
	if of == nil {
		return
	}
	isLogged := s.Data.number != 0
	isInPlace := isLogged && !s.Data.isAside && !s.Data.location.shared
	if s.Class.Role == traits.Member {
		of.open--
		if isInPlace {
			index, _ := s.Attrs.Get(keyIndex).Int()
			size, _ := s.Attrs.Get(keyTeamSize).Int()
			of.members = append(of.members, member{index, size, s.Data.at, s.Data.location})
		}
		return
	}

	switch {
	case isInPlace && of.isWhole(s.Data.location):
		verdict := firstTeam + r.teams.id(of)
		r.log.revise(s.Data.at, verdict)
		for _, m := range of.members {
			r.log.revise(m.at, verdict)
		}
	case isLogged:
		r.result.tally.partialTeams++
	}
	delete(r.teams.open, s.ID)
	if of.open == 0 {
		r.teams.spare = append(r.teams.spare, of)
	}
}

// isWhole reports whether each place in the team has a thread of its own, and the first is the
// one that forked. It leaves the members in the order of their places.
func (t *team) isWhole(forker *location) bool {
	if t.open > 0 || len(t.members) == 0 {
		return false
	}
	slices.SortFunc(t.members, func(a, b member) int { return cmp.Compare(a.location.index, b.location.index) })
	for i := 1; i < len(t.members); i++ {
		if t.members[i].location == t.members[i-1].location {
			return false
		}
	}
	slices.SortFunc(t.members, func(a, b member) int { return cmp.Compare(a.index, b.index) })
	for i, m := range t.members {
		if m.index != int64(i) || m.teamSize != int64(len(t.members)) {
			return false
		}
	}
	return t.members[0].location == forker
}

// id is the same for teams that have the same threads in the same places.
func (t *teams) id(of *team) uint64 {
	t.key = t.key[:0]
	for _, m := range of.members {
		t.key = binary.AppendUvarint(t.key, m.location.index)
	}
	if id, isKnown := t.ids[string(t.key)]; isKnown {
		return id
	}
	var locations []*location
	for _, m := range of.members {
		locations = append(locations, m.location)
	}
	id := uint64(len(t.list))
	t.ids[string(t.key)] = id
	t.list = append(t.list, locations)
	return id
}
