package kokkos

import (
	"github.com/weft/weft/internal/format/record"
	"github.com/weft/weft/internal/source/adapter"
	"github.com/weft/weft/metadata"
	"github.com/weft/weft/stream"
)

// enumeration names the numbers of one of Kokkos's, from 0.
type enumeration struct {
	key   metadata.Key
	names []string
}

func (e enumeration) attr(number uint64) metadata.Attr {
	if number < uint64(len(e.names)) {
		return e.key.String(e.names[number])
	}
	return e.key.Int(int64(number))
}

// typesNamed is that of Kokkos 4.5, which names a kernel with no label readably where it can.
const typesNamed = 20240906

// The second argument of a launch has the device ID, then 2 bits of timing, then the interface version.
const (
	timingShift  = 32
	versionShift = 34
)

// device holds the attributes of the last launch, since the next has mostly the same.
type device struct {
	word    uint64
	ofFence bool
	attrs   []metadata.Attr
}

func (t *thread) launch(r *record.Record) {
	key, at := keyOf(r.Kind(), r.Arg(0)), t.place(r)
	if at.toolFence { // it is no part of the program, and would take its kernel's time
		t.spans.ExpectLateEnd(key)
		return
	}
	d, ofFence := &t.device, r.Kind() == fenceBegin
	if d.attrs == nil || d.word != r.Arg(1) || d.ofFence != ofFence {
		t.describeLaunch(r.Arg(1), ofFence)
	}
	attrs := d.attrs
	if at.demangled {
		t.attrs = append(t.attrs[:0], d.attrs...)
		t.attrs = append(t.attrs, KeyMangled.String(t.text(uint64(r.Site()))))
		attrs = t.attrs
	}
	s := t.spans.Add(&t.stack, key, at.point, t.NewID())
	t.track.NotifyWith(at.point, s.ID, 0, adapter.Signalled, attrs)
}

// describeLaunch renews p.device from the second argument of a launch.
func (p *process) describeLaunch(word uint64, ofFence bool) {
	id, timing := readDeviceID(uint32(word), word>>versionShift), word>>timingShift
	if !ofFence && id.backendShifted && !id.backend.isSynchronous() { // the probe of weft 1.0 took these for Serial
		timing |= asynchronous
	}
	attrs := p.device.attrs[:0]
	if ofFence {
		attrs = p.appendFence(attrs, id)
	} else {
		attrs = p.appendKernel(attrs, id)
	}
	p.device = device{word: word, ofFence: ofFence, attrs: p.appendTiming(attrs, timing, "kernels")}
}

const fencedOnTheHost = "Kokkos was fenced on the host too: its times include those fences"

// appendTiming says what the time of some work covers, on the span and to the reader.
func (p *process) appendTiming(attrs []metadata.Attr, timing uint64, what string) []metadata.Attr {
	switch timing & (asynchronous | fenced) {
	case asynchronous:
		p.Note("Kokkos's " + what + " on a device were not fenced: their times are launch times, not execution times")
		return append(attrs, stream.KeyLaunchOnly.Bool(true))
	case asynchronous | fenced:
		p.Note("Kokkos's " + what + " on a device were fenced: their times are execution times, and they did not overlap")
	case fenced:
		p.Note(fencedOnTheHost)
	default:
		return attrs
	}
	return append(attrs, KeyFenced.Bool(true))
}
