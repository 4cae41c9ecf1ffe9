package otf2

// The definitions of communicators and teams. Each has a group, which lists places in its paradigm's list of locations.

import (
	"cmp"
	"fmt"
	"iter"
	"slices"

	"github.com/weft/weft/export/internal/otf2/wire"
	"github.com/weft/weft/internal/trace/messages"
)

// group defines one, and returns its ID.
func (d *definer) group(of wire.GroupType, p wire.Paradigm, count int, members iter.Seq[uint64]) uint32 {
	d.out.Group(d.groups, d.text(""), of, p, count, members)
	d.groups++
	return d.groups - 1
}

func (d *definer) communicators() {
	if len(d.jobs.list) == 0 {
		return
	}
	d.group(wire.AllLocations, wire.MPI, d.jobs.ranks, d.jobs.mainThreads)
	self := d.group(wire.Self, wire.MPI, 0, slices.Values([]uint64{}))
	first := d.groups
	for _, g := range d.jobs.groups {
		d.group(wire.Ranks, wire.MPI, g.ranks.Len(), g.places)
	}
	for i, c := range d.jobs.comms.list {
		id, name := uint32(i), d.text(d.commName(i))
		switch {
		case c.a == nil:
			d.out.Comm(id, name, self)
		case c.b == nil:
			d.out.Comm(id, name, first+c.a.index)
		default:
			d.out.InterComm(id, name, first+c.a.index, first+c.b.index)
		}
	}
}

func (d *definer) commName(id int) string {
	switch c := d.jobs.comms.list[id]; {
	case c.id == messages.World:
		return "MPI_COMM_WORLD" + c.job.suffix()
	case c.a == nil:
		return fmt.Sprint("Comm ", id, " (self)")
	default:
		return fmt.Sprint("Comm ", id)
	}
}

// mainThreads yields the location that stands for each rank. Its ID is that of its process.
func (js *jobs) mainThreads(yield func(uint64) bool) {
	for _, j := range js.list {
		for rank := range j.size {
			if !yield(uint64(cmp.Or(j.ranks[rank], js.standIn).id)) {
				return
			}
		}
	}
}

// places yields where its ranks are among mainThreads.
func (g *group) places(yield func(uint64) bool) {
	for rank := range g.ranks.All() {
		if !yield(uint64(g.job.first) + uint64(rank)) {
			return
		}
	}
}

// teamThreads returns the locations that are in any team of a process, by their numbers.
func (p *process) teamThreads() []*location {
	threads := slices.Concat(p.teams...)
	slices.SortFunc(threads, byNumber)
	return slices.Compact(threads)
}

func (d *definer) teams() {
	var all []uint64
	for _, p := range d.processes {
		for _, l := range p.teamThreads() {
			all = append(all, p.locationID(l))
		}
	}
	if len(all) == 0 {
		return
	}
	d.group(wire.AllLocations, wire.OpenMP, len(all), slices.Values(all))
	first := 0
	for _, p := range d.processes {
		threads := p.teamThreads()
		for i, members := range p.teams {
			var places []uint64
			for _, l := range members {
				place, _ := slices.BinarySearchFunc(threads, l, byNumber)
				places = append(places, uint64(first+place))
			}
			group := d.group(wire.Ranks, wire.OpenMP, len(places), slices.Values(places))
			d.out.Comm(p.firstTeam+uint32(i), d.text(fmt.Sprint("Thread team ", i+1, p.suffix)), group)
		}
		first += len(threads)
	}
}
