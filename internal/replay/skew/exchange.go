package skew

// Scan gives visit all exchanges, in the same order at every call. visit may change what it is given.
type Scan func(visit func(*Exchange))

// Exchange is a message or a collective: none of its Ends came before any of its Starts. It has some of each.
type Exchange struct {
	Starts, Ends []Event
	// Ordered binds an end only to the starts at earlier places. Both lists are then in the order of their
	// places, and there is a start before the first end.
	Ordered bool
	// Together says that the ends come at about the same moment, as those of a barrier do.
	Together bool
}

// Event is a reading of a host's clock, from 0 to [MostTime].
type Event struct {
	Host, Place int32
	Time        int64

	// These are of an end.
	Took  int64 // the call that it came in
	Bytes uint32
	Alone bool // that call can have waited for nothing but this exchange's only start
}

// rivals is how many of the latest starts an end is held against. One would show all that is early;
// more let a push see what it would make early.
const rivals = 3

// latestStarts pairs each end with the latest starts that bind it, unless they are of its own host. most is at most rivals.
func (x *Exchange) latestStarts(most int, visit func(start, end *Event)) {
	var room [rivals]*Event
	latest := room[:most]
	next := 0
	for i := range x.Ends {
		end := &x.Ends[i]
		for ; next < len(x.Starts) && x.binds(next, end); next++ {
			start := &x.Starts[next]
			for j := 0; j < most && start != nil; j++ {
				if latest[j] == nil || start.Time > latest[j].Time {
					latest[j], start = start, latest[j]
				}
			}
		}
		for _, start := range latest {
			if start != nil && start.Host != end.Host {
				visit(start, end)
			}
		}
	}
}

func (x *Exchange) binds(start int, end *Event) bool {
	return !x.Ordered || x.Starts[start].Place < end.Place
}

// pairs gives enough starts and ends that bind each other to join all the hosts, and not every one
// with every other. Like exchanges give the same pairs of hosts.
func (x *Exchange) pairs(visit func(start, end *Event)) {
	pair := func(start, end *Event) {
		if start.Host != end.Host {
			visit(start, end)
		}
	}
	for i := range x.Ends {
		pair(&x.Starts[0], &x.Ends[i])
	}
	hub := &x.Ends[0]
	if x.Ordered {
		hub = &x.Ends[len(x.Ends)-1]
	}
	for i := 1; i < len(x.Starts) && x.binds(i, hub); i++ {
		pair(&x.Starts[i], hub)
	}
}

// The usual time that a message is under way, in nanoseconds. A call that takes
// leeway times as long has waited, and so has ended when its message came.
const (
	usualLatency       = 2000
	usualBytesPerNanos = 10
	leeway             = 10
)

func (e *Event) usualTransit() float64 { return usualLatency + float64(e.Bytes)/usualBytesPerNanos }

// waiting says how sure it is that an end came as soon after its start as it could.
type waiting uint8

const (
	didNotWait waiting = iota
	mayHaveWaited
	waited
)

func (e *Event) waiting() waiting {
	switch {
	case float64(e.Took) < leeway*e.usualTransit():
		return didNotWait
	case e.Alone:
		return waited
	default:
		return mayHaveWaited
	}
}
