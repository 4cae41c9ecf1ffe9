package otf2

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/weft/weft/export/internal/spans"
	"github.com/weft/weft/export/internal/stacks"
	"github.com/weft/weft/export/internal/traffic"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/subscriber"
)

// collector is the first pass: a subscriber that logs each process, and hands it on when it has ended.
type collector struct {
	*spans.Reader[span]
	folder    *folder
	selection subscriber.Selection
	part      int // its number, or 0 for the whole
	deliver   func(*collected)

	started    int
	live       []*recorder
	byIdentity map[*stream.Process]*recorder
	current    *recorder // of the notification that is being taken in
}

func newCollector(folder *folder, selection subscriber.Selection, part int, deliver func(*collected)) *collector {
	c := &collector{folder: folder, selection: selection, part: part, deliver: deliver, byIdentity: make(map[*stream.Process]*recorder)}
	c.Reader = spans.NewReader(c, selection)
	return c
}

// Notify takes in one notification.
func (c *collector) Notify(n stream.Notification) {
	if identity := n.Track().Process; c.current == nil || c.current.identity != identity {
		c.current = c.recorderOf(identity)
	}
	from, to := c.selection.Window()
	now := n.Time()
	c.current.now = moment{Notification: n, isEarly: now < from, isLate: now > to}
	if now >= from && len(c.current.messaging.early) > 0 {
		c.current.postEarly(from)
	}
	c.Reader.Notify(n)
}

func (c *collector) recorderOf(identity *stream.Process) *recorder {
	if known := c.byIdentity[identity]; known != nil {
		return known
	}
	c.closeThose(func(r *recorder) bool { return r.identity.Ended })
	r := newRecorder(identity, c.folder, fmt.Sprint(c.part, "-", c.started))
	c.started++
	c.live = append(c.live, r)
	c.byIdentity[identity] = r
	return r
}

func (c *collector) closeThose(chosen func(*recorder) bool) {
	c.current = nil
	c.live = slices.DeleteFunc(c.live, func(r *recorder) bool {
		if !chosen(r) {
			return false
		}
		c.deliver(r.close())
		delete(c.byIdentity, r.identity)
		return true
	})
}

func (c *collector) closeAll() { c.closeThose(func(*recorder) bool { return true }) }

// Begin is for the reader.
func (c *collector) Begin(s, _ *spans.Span[span]) { c.current.begin(s) }

// End is for the reader.
func (c *collector) End(s *spans.Span[span]) { c.current.end(s) }

// Instant is for the reader.
func (c *collector) Instant(e *spans.Event) { c.current.instant(e) }

// moment is the notification that is being taken in, and where it lies beside the window.
type moment struct {
	stream.Notification
	isEarly, isLate bool
}

// recorder logs one process.
type recorder struct {
	identity *stream.Process
	result   *process
	now      moment
	log      logWriter
	spans    uint64 // that have been logged

	tracks     tracks
	regions    regions
	attributes attributes
	teams      teams
	messaging  messaging
	sampling   sampling
}

// collected is a process that has ended, with what the IDs in its log stand for.
type collected struct {
	*process
	regions       []region
	sites         []site
	attributes    []attribute
	frames        []*stacks.Frame
	triggers      []trigger
	member        *traffic.Member // nil if it has no communicators
	communicators []communicator
	gaps          map[channel][]interval
	err           error
}

// newRecorder takes a tag that tells its files from those of other processes.
func newRecorder(identity *stream.Process, folder *folder, tag string) *recorder {
	p := &process{log: folder.create("log-" + tag), texts: folder.create("texts-" + tag)}
	r := &recorder{
		identity: identity, result: p, log: logWriter{file: p.log},
		tracks: newTracks(), regions: newRegions(), attributes: newAttributes(p.texts), teams: newTeams(),
	}
	r.messaging = newMessaging(r.settle)
	return r
}

// add logs an entry, and returns where it is.
func (r *recorder) add(e *entry, on *location, now time.Duration) (at int64) {
	if p := r.result; p.hasEvents {
		p.first = min(p.first, now)
		p.last = max(p.last, now)
	} else {
		p.first, p.last = now, now
		p.hasEvents = true
	}
	on.last = max(on.last, now)
	e.location = on.index
	e.time = uint64(now)
	return r.log.add(e)
}

func (r *recorder) close() *collected {
	r.messaging.close()
	p := r.result
	p.identity = *r.identity
	p.logged = r.tracks.joinThreads()
	p.locations = r.tracks.close()
	p.usesMPI = r.tracks.hasMain
	p.teams = r.teams.list
	p.textCount = r.attributes.textCount
	p.tally.sharesLocations = r.tracks.anyShared
	p.tally.lostAttributes = r.attributes.lost
	return &collected{
		process: p, regions: r.regions.table.list, sites: r.regions.sites.list, attributes: r.attributes.table.list,
		member: r.messaging.member(), communicators: r.messaging.communicators, gaps: r.messaging.sequences.gaps,
		frames: r.sampling.frames, triggers: r.sampling.triggers,
		err: cmp.Or(p.log.close(), p.texts.close()),
	}
}
