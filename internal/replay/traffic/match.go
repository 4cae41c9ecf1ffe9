package traffic

import (
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/weft/weft/internal/replay/groups"
	"github.com/weft/weft/internal/replay/skew"
	"github.com/weft/weft/internal/trace/spill"
)

// Cluster is the hosts of one job, or of several that share files. A host may be in many,
// since its clock on another day is another clock.
type Cluster struct {
	// Hosts has the files of each host.
	Hosts [][]*File

	numbers   map[string]int32 // of the hosts
	exchanges *spill.Stream
	written   int64 // the time that was written last
}

// Match takes closed files, in an order that their contents decide. It reports whether
// some are of runs that cannot be told apart. Those are in no cluster.
func Match(store *spill.Store, files []*File) (clusters []*Cluster, isAmbiguous bool) {
	m := matcher{byFile: make([][]*member, len(files))}
	for i, f := range files {
		for _, p := range f.processes {
			m.byFile[i] = append(m.byFile[i], &member{process: p, file: f})
		}
	}
	members := slices.Concat(m.byFile...)
	jobs, isAmbiguous := assignJobs(members)
	clusters = formClusters(store, jobs, m.byFile)

	m.most = 2 * len(members)
	merge(files, m.add)
	m.finish()
	for _, c := range clusters {
		c.exchanges.Close()
	}
	return clusters, isAmbiguous
}

func formClusters(store *spill.Store, jobs int32, byFile [][]*member) (clusters []*Cluster) {
	joined := groups.New(int(jobs) + 1)
	known := make([][]*member, len(byFile))
	for i, members := range byFile {
		known[i] = slices.DeleteFunc(slices.Clone(members), func(m *member) bool { return m.job == 0 })
		for _, m := range known[i] {
			joined.Join(m.job, known[i][0].job)
		}
	}
	byJob := make([]*Cluster, jobs+1)
	for _, members := range known {
		if len(members) == 0 {
			continue
		}
		job := joined.Of(members[0].job)
		if byJob[job] == nil {
			byJob[job] = &Cluster{numbers: make(map[string]int32), exchanges: store.Create()}
			clusters = append(clusters, byJob[job])
		}
		host := byJob[job].add(members[0].file)
		for _, m := range members {
			m.cluster = byJob[job]
			m.host = host
		}
	}
	return clusters
}

func (c *Cluster) add(f *File) (host int32) {
	host, isKnown := c.numbers[f.Host]
	if !isKnown {
		host = int32(len(c.Hosts))
		c.numbers[f.Host] = host
		c.Hosts = append(c.Hosts, nil)
	}
	c.Hosts[host] = append(c.Hosts[host], f)
	return host
}

// matcher gathers the entries of one key and sequence after another.
type matcher struct {
	byFile [][]*member
	most   int // how many parts they can rightly have

	key, sequence uint64
	parts         []part
	exchange      skew.Exchange
	encoded       []byte
}

type part struct {
	skew.Event
	of    *member
	flags uint8
}

func (m *matcher) add(c *cursor) {
	if c.key != m.key || c.sequence != m.sequence {
		m.finish()
		m.key = c.key
		m.sequence = c.sequence
	}
	members := m.byFile[c.file]
	if uint(c.process) >= uint(len(members)) || len(m.parts) > m.most {
		return
	}
	if of := members[c.process]; of.job != 0 && of.original == nil {
		event := skew.Event{Host: of.host, Place: c.place, Time: int64(of.file.Start + c.time)}
		if c.flags&isEnd != 0 {
			event.Took = int64(c.took)
			event.Bytes = c.bytes
			event.Alone = c.flags&isAlone != 0
		}
		m.parts = append(m.parts, part{event, of, c.flags})
	}
}

func compareParts(a, b part) int {
	switch {
	case a.of.job != b.of.job:
		return cmp.Compare(a.of.job, b.of.job)
	case a.flags&isEnd != b.flags&isEnd:
		return cmp.Compare(a.flags&isEnd, b.flags&isEnd)
	default:
		return cmp.Or(cmp.Compare(a.Place, b.Place), cmp.Compare(a.Host, b.Host), cmp.Compare(a.of.rank, b.of.rank))
	}
}

// finish writes the exchange that each job has under the present key.
func (m *matcher) finish() {
	parts := m.parts
	m.parts = m.parts[:0]
	if len(parts) > m.most {
		return
	}
	slices.SortFunc(parts, compareParts)
	for len(parts) > 0 {
		n := 1
		for n < len(parts) && parts[n].of.job == parts[0].of.job {
			n++
		}
		if m.assemble(parts[:n]) {
			m.write(parts[0].of.cluster)
		}
		parts = parts[n:]
	}
}

// assemble makes the exchange of one job's sorted parts. It reports whether that is sound, and is between hosts.
func (m *matcher) assemble(parts []part) bool {
	x := &m.exchange
	*x = skew.Exchange{Starts: x.Starts[:0], Ends: x.Ends[:0], Ordered: parts[0].flags&isOrdered != 0, Together: true}
	for i := range parts {
		p := &parts[i]
		if isRepeated := i > 0 && p.of == parts[i-1].of && p.flags&isEnd == parts[i-1].flags&isEnd; isRepeated {
			return false
		}
		switch {
		case p.flags&isEnd == 0:
			x.Starts = m.withTightest(x.Starts, p)
		case len(x.Starts) > 0 && (!x.Ordered || x.Starts[0].Place < p.Place):
			x.Ends = m.withTightest(x.Ends, p)
			x.Together = x.Together && p.flags&isTogether != 0
		}
	}
	if len(x.Ends) == 0 {
		return false
	}
	shortenWaits(x)
	isElsewhere := func(e skew.Event) bool { return e.Host != x.Starts[0].Host }
	return slices.ContainsFunc(x.Ends, isElsewhere) || slices.ContainsFunc(x.Starts, isElsewhere)
}

// shortenWaits has a host wait for others only from when the last of its own ranks came.
// In a chain of ranks, a wait says nothing of whom it was for.
func shortenWaits(x *skew.Exchange) {
	starts := x.Starts
	for i := range x.Ends {
		end := &x.Ends[i]
		for len(starts) > 1 && starts[0].Host < end.Host {
			starts = starts[1:]
		}
		if x.Ordered {
			end.Took = 0
		} else if starts[0].Host == end.Host {
			end.Took = min(end.Took, max(end.Time-starts[0].Time, 0))
		}
	}
}

// withTightest keeps only the last start and the first end of a host, unless places matter.
func (m *matcher) withTightest(events []skew.Event, p *part) []skew.Event {
	if len(events) == 0 || m.exchange.Ordered || events[len(events)-1].Host != p.Host {
		return append(events, p.Event)
	}
	if last := &events[len(events)-1]; (p.flags&isEnd != 0) == (p.Time < last.Time) {
		*last = p.Event
	}
	return events
}

func flagIf(condition bool, flag uint8) uint8 {
	if condition {
		return flag
	}
	return 0
}

func (m *matcher) write(c *Cluster) {
	x := &m.exchange
	out := m.encoded[:0]
	out = append(out, flagIf(x.Ordered, isOrdered)|flagIf(x.Together, isTogether))
	for side, events := range [...][]skew.Event{x.Starts, x.Ends} {
		out = binary.AppendUvarint(out, uint64(len(events)))
		for i := range events {
			e := &events[i]
			out = binary.AppendUvarint(out, uint64(e.Host))
			out = binary.AppendVarint(out, e.Time-c.written)
			c.written = e.Time
			if x.Ordered {
				out = binary.AppendUvarint(out, uint64(e.Place))
			}
			if side == isEnd {
				out = binary.AppendUvarint(out, uint64(e.Took))
				out = binary.AppendUvarint(out, uint64(e.Bytes))
				out = append(out, flagIf(e.Alone, isAlone))
			}
		}
	}
	c.exchanges.Append(out)
	m.encoded = out
}

// HasTraffic reports whether any exchange passes between its hosts.
func (c *Cluster) HasTraffic() bool { return c.exchanges.Len() > 0 }

// Scan is a [skew.Scan]. It ends early if the store fails.
func (c *Cluster) Scan(visit func(*skew.Exchange)) {
	r := c.exchanges.Open(spill.BufferFor(1))
	var x skew.Exchange
	var time int64
	read := func(events []skew.Event, areEnds bool) []skew.Event {
		for n := r.Uvarint(); n > 0 && r.More(); n-- {
			e := skew.Event{Host: int32(r.Uvarint())}
			time += r.Varint()
			e.Time = time
			if x.Ordered {
				e.Place = int32(r.Uvarint())
			}
			if areEnds {
				e.Took = int64(r.Uvarint())
				e.Bytes = uint32(r.Uvarint())
				e.Alone = r.Byte() != 0
			}
			events = append(events, e)
		}
		return events
	}
	for r.More() {
		flags := r.Byte()
		x.Ordered = flags&isOrdered != 0
		x.Together = flags&isTogether != 0
		x.Starts = read(x.Starts[:0], false)
		x.Ends = read(x.Ends[:0], true)
		if len(x.Starts) > 0 && len(x.Ends) > 0 {
			visit(&x)
		}
	}
}
