package otf2

import (
	"cmp"
	"fmt"
	"math"
	"time"

	"github.com/weft/weft/export/internal/otf2/wire"
	"github.com/weft/weft/stream"
)

// process is one from the end of its log to the end of the export.
type process struct {
	identity    stream.Process
	log, texts  *file // nil in a stand-in for missing ranks
	hasEvents   bool
	first, last time.Duration
	usesMPI     bool
	locations   []*location // by their indexes
	logged      []int       // those indexes, by the ones that the log has
	teams       [][]*location
	textCount   uint64
	tally       tally

	// These give the global IDs of those in its log.
	regions, sites, attributes []uint32
	frames, triggers           []uint32
	comms                      []commView
	firstText, firstTeam       uint32

	job  *job // nil unless it is a rank
	rank int32

	// id is that of its location group, and name is the ID of a string.
	id, name uint32
	title    string // of its location group
	suffix   string // of the names of its locations
}

// locationID is as Score-P has it. So that of a rank's main thread is the rank.
func (p *process) locationID(l *location) uint64 { return l.number<<32 | uint64(p.id) }

// catalog holds what the processes define, under global IDs.
type catalog struct {
	regions    table[region]
	sites      table[site]
	attributes table[attribute]
	programs   table[string]
	contexts   contexts
	jobs       jobs
	gaps       allGaps

	// processes are in the order of the files, and after arrange in that of their IDs.
	processes []*process
	tally     tally
	err       error
}

func newCatalog() *catalog {
	c := &catalog{jobs: newJobs(), gaps: allGaps{byRoute: make(map[route][]interval)}}
	c.attributes.adopt(ownAttributeList[:])
	return c
}

func (c *catalog) add(from *collected) {
	c.err = cmp.Or(c.err, from.err)
	p := from.process
	if !p.hasEvents && !p.usesMPI {
		return
	}
	p.regions = c.regions.adopt(from.regions)
	p.sites = c.sites.adopt(from.sites)
	p.attributes = c.attributes.adopt(from.attributes)
	p.frames = c.adoptFrames(from.frames)
	p.triggers = c.contexts.triggers.adopt(from.triggers)
	c.err = cmp.Or(c.err, c.jobs.add(p, from.member, from.communicators))
	c.processes = append(c.processes, p)
	if c.err != nil || c.gaps.count >= mostGapsInAll { // all of a process or none, since a map has no order
		return
	}
	for channel, gaps := range from.gaps {
		if r, isKnown := p.routeOf(channel); isKnown {
			c.gaps.add(r, gaps)
		}
	}
}

// mostStandIns is how many missing ranks get an empty location each. More of them share one.
const mostStandIns = 256

// The strings of an archive are those of leadingStrings, the names of the programs, the texts of each process, and then the rest.
var leadingStrings = [...]string{"", signature}

// arrange numbers the processes: the ranks of each job in their order, as readers expect, and then the others.
func (c *catalog) arrange() error {
	for _, p := range c.processes {
		c.jobs.admit(p)
	}
	ordered := c.ranksInOrder()
	for _, p := range c.processes {
		if p.job == nil {
			p.nameAsProcess()
			ordered = append(ordered, p)
		}
	}
	if len(ordered) == 0 { // readers refuse an archive with no location
		ordered = append(ordered, newStandIn("no process"))
	}
	c.processes = ordered

	for _, p := range c.processes {
		p.name = uint32(len(leadingStrings)) + c.programs.id(p.identity.Name)
	}
	strings, comms := uint64(len(leadingStrings)+len(c.programs.list)), len(c.jobs.comms.list)
	for id, p := range c.processes {
		p.id = uint32(id)
		p.firstText = uint32(strings)
		strings += p.textCount
		p.firstTeam = uint32(comms)
		comms += len(p.teams)
	}
	switch {
	case strings > math.MaxInt32: // which leaves room for the rest
		return fmt.Errorf("the attributes have %d texts, which is more than OTF2 can number; export a window", strings)
	case c.threadsInTeams() > wire.MostMembers:
		return fmt.Errorf("a group of OTF2 cannot hold more than %d threads; choose some ranks", wire.MostMembers)
	}
	return nil
}

// ranksInOrder returns the processes of the jobs. OTF2 needs a location for each rank, so it adds stand-ins.
func (c *catalog) ranksInOrder() (ordered []*process) {
	c.tally.jobs = len(c.jobs.list)
	for _, j := range c.jobs.list {
		c.tally.missingRanks += int(j.size) - len(j.ranks)
	}
	isShared := c.tally.missingRanks > mostStandIns
	for _, j := range c.jobs.list {
		for rank := range j.size {
			switch p := j.ranks[rank]; {
			case p != nil:
				p.nameAsRank()
				ordered = append(ordered, p)
			case !isShared:
				j.ranks[rank] = newStandIn(fmt.Sprint("MPI Rank ", rank, j.suffix(), " (not exported)"))
				ordered = append(ordered, j.ranks[rank])
			}
		}
	}
	if isShared {
		c.jobs.standIn = newStandIn("MPI ranks that are not exported")
		ordered = append(ordered, c.jobs.standIn)
	}
	return ordered
}

func newStandIn(title string) *process {
	return &process{title: title, suffix: " of " + title, locations: []*location{{name: "no thread"}}}
}

func (p *process) nameAsRank() {
	p.title = fmt.Sprint("MPI Rank ", p.rank, p.job.suffix())
	p.suffix = fmt.Sprint(" of rank ", p.rank, p.job.suffix())
}

func (p *process) nameAsProcess() {
	p.title = fmt.Sprint(p.identity.Name, " ", p.identity.PID)
	if p.identity.Ranked {
		p.title += fmt.Sprint(" in rank ", p.identity.Rank)
	}
	p.suffix = " of " + p.title
}

// threadsInTeams counts the locations that are in any team.
func (c *catalog) threadsInTeams() (count int) {
	for _, p := range c.processes {
		count += len(p.teamThreads())
	}
	return count
}
