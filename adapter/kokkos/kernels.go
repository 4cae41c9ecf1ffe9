package kokkos

import (
	"github.com/weft/weft/internal/record"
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

var backends = enumeration{KeyBackend, []string{"Serial", "OpenMP", "Cuda", "HIP", "OpenMPTarget", "HPX", "Threads", "SYCL", "OpenACC"}}

// devicesNumbered is the interface version, that of Kokkos 3.6, from which a device
// ID says which device of its backend is meant.
const devicesNumbered = 20211015

// typesNamed is that of Kokkos 4.5, which names a kernel with no label readably where it can.
const typesNamed = 20240906

// device holds the attributes of the last launch, since the next has mostly the same.
type device struct {
	word    uint64
	ofFence bool
	attrs   []metadata.Attr
}

func (t *thread) launch(r *record.Record) {
	key, at := keyOf(r.Kind(), r.Arg(0)), t.place(r)
	if at.toolFence { // it is no part of the program, and would take its kernel's time
		t.closedEarly[key]++
		return
	}
	d, ofFence := &t.device, r.Kind() == fenceBegin
	if d.attrs == nil || d.word != r.Arg(1) || d.ofFence != ofFence {
		d.word, d.ofFence = r.Arg(1), ofFence
		d.attrs = appendDevice(d.attrs[:0], uint32(d.word), d.word>>34, ofFence)
		d.attrs = t.appendTiming(d.attrs, d.word>>32, "kernels")
	}
	if at.mangled == "" {
		t.begin(key, at.point, d.attrs...)
	} else {
		t.attrs = append(append(t.attrs[:0], d.attrs...), KeyMangled.String(at.mangled))
		t.begin(key, at.point, t.attrs...)
	}
}

func appendDevice(attrs []metadata.Attr, id uint32, version uint64, ofFence bool) []metadata.Attr {
	const instanceBits, lowBits = 17, 24
	backend, low := uint64(id>>lowBits), int64(id&(1<<lowBits-1))
	if version < devicesNumbered && backend >= uint64(len(backends.names)-1) { // OpenACC's number meant an unknown one
		attrs = append(attrs, KeyBackend.Int(int64(backend)))
	} else {
		attrs = append(attrs, backends.attr(backend))
	}
	attrs = append(attrs, KeyDeviceID.Uint(uint64(id)))
	switch {
	case ofFence && low == 0:
		return append(attrs, KeyScope.String("backend"))
	case ofFence && low == 1<<lowBits-1:
		return append(attrs, KeyScope.String("deep_copy"))
	case ofFence:
		attrs = append(attrs, KeyScope.String("instance"))
	}
	if version < devicesNumbered {
		return append(attrs, KeySpaceInstance.Int(low))
	}
	return append(attrs, KeyDevice.Int(low>>instanceBits), KeySpaceInstance.Int(low&(1<<instanceBits-1)))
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
