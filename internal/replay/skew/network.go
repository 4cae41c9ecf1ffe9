package skew

import "math"

const (
	// mostLinks is how many one scan gathers, but for those of a host that has fewer than fewestLinks.
	mostLinks   = 1 << 17
	fewestLinks = 4
	// linksPerHost is how many a network should have before it does without those that are only helpful.
	linksPerHost = 6
)

// network is the links of one interval.
type network struct {
	begin   int64
	reach   float64 // how wrong the clocks can still be in it
	links   []*link // in the order of their first exchanges
	byHosts map[uint64]*link
	degrees []int32 // by host
	recent  *link
}

func newNetwork(hosts int, begin int64) *network {
	return &network{begin: begin, reach: math.Inf(1), byHosts: make(map[uint64]*link), degrees: make([]int32, hosts)}
}

// link returns nil if there is no room for another.
func (n *network) link(a, b int32, room int) *link {
	first, second := min(a, b), max(a, b)
	if l := n.recent; l != nil && l.first == first && l.second == second {
		return l
	}
	key := uint64(first)<<32 | uint64(second)
	l := n.byHosts[key]
	if l == nil && (len(n.links) < room || min(n.degrees[a], n.degrees[b]) < fewestLinks) {
		l = &link{first: first, second: second}
		n.byHosts[key] = l
		n.links = append(n.links, l)
		n.degrees[a]++
		n.degrees[b]++
	}
	n.recent = l
	return l
}

func (n *network) addMessage(start, end *Event, room int) {
	l := n.link(start.Host, end.Host, room)
	if l == nil {
		return
	}
	p := point{slack: float64(end.Time - start.Time), took: float32(end.Took), transit: float32(end.usualTransit()), waiting: end.waiting()}
	if end.Host == l.second {
		p.at = float64(end.Time - n.begin)
		l.toSecond.add(p)
	} else {
		p.at = float64(start.Time - n.begin)
		l.toFirst.add(p)
	}
}

func (n *network) addExits(a, b *Event) {
	if a.Host > b.Host {
		a, b = b, a
	}
	if l := n.link(a.Host, b.Host, mostLinks); l != nil {
		l.exits.add(point{at: float64(b.Time - n.begin), slack: float64(b.Time - a.Time), transit: float32(max(a.usualTransit(), b.usualTransit()))})
	}
}

// findLeads settles who waits for whom where each of two hosts may have waited for the other, as in an exchange
// with several neighbours. Waits spread from the hosts that never wait, so it is the one further from those.
func (n *network) findLeads() {
	const unreached = math.MaxInt32
	const muchShorter = 8
	var longest float64
	for _, l := range n.links {
		longest = max(longest, l.toSecond.meanTook(), l.toFirst.meanTook())
	}
	waiters := make([][]int32, len(n.degrees))
	hops := make([]int32, len(n.degrees))
	waits := func(d *direction) bool { return d.usualWaiting() != didNotWait && d.meanTook() > longest/muchShorter }
	var partlyLate []int32 // each keeps some host waiting and does not wait for it, as one with a slow rank among others
	follow := func(there, back *direction, sender, receiver int32) {
		if !waits(there) {
			return
		}
		waiters[sender] = append(waiters[sender], receiver)
		hops[receiver] = unreached
		if back.exists() && !waits(back) {
			partlyLate = append(partlyLate, sender)
		}
	}
	for _, l := range n.links {
		follow(&l.toSecond, &l.toFirst, l.first, l.second)
		follow(&l.toFirst, &l.toSecond, l.second, l.first)
	}
	var todo []int32
	for host := range int32(len(hops)) {
		if hops[host] == 0 && len(waiters[host]) > 0 {
			todo = append(todo, host)
		}
	}
	if len(todo) == 0 {
		todo = partlyLate
	}
	for _, host := range todo {
		hops[host] = 0
	}
	for ; len(todo) > 0; todo = todo[1:] {
		for _, waiter := range waiters[todo[0]] {
			if hops[waiter] == unreached {
				hops[waiter] = hops[todo[0]] + 1
				todo = append(todo, waiter)
			}
		}
	}
	for _, l := range n.links {
		l.lead = hops[l.second] - hops[l.first]
	}
}
