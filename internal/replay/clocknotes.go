package replay

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/weft/weft/internal/replay/skew"
	"github.com/weft/weft/internal/replay/traffic"
)

// clockFindings adds up what was learnt of the clocks of all jobs.
type clockFindings struct {
	corrected    texts // names of hosts, as are the next
	oneWay       texts
	untied       texts
	unheard      texts // none of their files has a message from or to another host
	shift, doubt time.Duration
	drift        float64
	early        uint64
	worst        time.Duration
	slowest      time.Duration
	wasEarly     bool
	isAmbiguous  bool
}

func (f *clockFindings) add(cluster *traffic.Cluster, result skew.Result) {
	for host, files := range cluster.Hosts {
		name := files[0].Host
		if clock := result.Clocks[host]; clock != nil {
			f.corrected.add(name)
			f.shift = max(f.shift, time.Duration(clock.Shift()))
			f.drift = max(f.drift, math.Abs(clock.Drift()))
		}
		switch result.Ties[host] {
		case skew.OneWay:
			f.oneWay.add(name)
		case skew.Untied:
			f.untied.add(name)
		default:
		}
	}
	f.doubt = max(f.doubt, result.Doubt)
	f.slowest = max(f.slowest, result.Slowest)
	f.wasEarly = f.wasEarly || result.WasEarly
	f.early += result.Early
	f.worst = max(f.worst, result.Worst)
}

func (f *clockFindings) notes() (notes []string) {
	if len(f.corrected.list) > 0 {
		notes = append(notes, f.correction())
		f.untied.add(f.unheard.list...)
		if len(f.oneWay.list) > 0 {
			notes = append(notes, fmt.Sprintf("messages pass only one way between %s and the other hosts, so waits between them may be off", someOf(f.oneWay.list)))
		}
	}
	if len(f.untied.list) > 0 {
		notes = append(notes, fmt.Sprintf("no message ties %s to the other hosts, so their times agree only as well as their clocks do", someOf(f.untied.list)))
	}
	if f.early > 0 {
		notes = append(notes, fmt.Sprintf("no steady clocks explain all the messages between hosts: %d still seem to arrive before they were sent, by up to %v",
			f.early, roughly(f.worst)))
	}
	if f.slowest > 0 {
		notes = append(notes, fmt.Sprintf("every awaited message from one host to another seems to take %v or more; "+
			"if that is the difference of their clocks, those waits are as much longer than they seem", roughly(f.slowest)))
	}
	if f.isAmbiguous {
		notes = append(notes, "the clocks of some hosts are not corrected, since their runs cannot be told apart; give each run a folder of its own")
	}
	return notes
}

func (f *clockFindings) correction() string {
	const perMillion = 1e6
	note := fmt.Sprintf("the times of %s were corrected by up to %v", someOf(f.corrected.list), roughly(f.shift))
	if ppm := math.Round(f.drift * perMillion); ppm > 0 {
		note += fmt.Sprintf(" and %.0f ppm", ppm)
	}
	if f.wasEarly {
		note += ", since messages arrived before they were sent"
	} else {
		note += ", since their ranks always seemed to leave collectives apart"
	}
	if f.doubt > 0 {
		note += fmt.Sprintf("; clocks now agree to about %v", roughly(f.doubt))
	}
	return note
}

// someOf names a few hosts, and counts the rest.
func someOf(hosts []string) string {
	const mostNamed = 3
	hosts = slices.Sorted(slices.Values(hosts))
	switch {
	case len(hosts) == 1:
		return "host " + hosts[0]
	case len(hosts) <= mostNamed:
		return "hosts " + strings.Join(hosts, ", ")
	default:
		return fmt.Sprintf("hosts %s and %d more", strings.Join(hosts[:mostNamed], ", "), len(hosts)-mostNamed)
	}
}

// roughly keeps three digits, or whole seconds.
func roughly(d time.Duration) time.Duration {
	unit := time.Nanosecond
	for unit < time.Second && d >= 1000*unit {
		unit *= 10
	}
	return d.Round(unit)
}
