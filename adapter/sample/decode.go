package sample

import (
	"cmp"
	"strings"
	"time"

	"github.com/weft/weft/internal/format/record"
	"github.com/weft/weft/internal/format/sampled"
	"github.com/weft/weft/internal/source/adapter"
	"github.com/weft/weft/metadata"
	"github.com/weft/weft/payload"
	"github.com/weft/weft/stream"
)

// These keep the sums of a damaged trace from overflowing.
const (
	longestPeriod = uint64(time.Minute)
	mostCount     = 1 << 32
)

// decoder takes the one track that has the records of all of a process's threads.
type decoder struct {
	thread adapter.Track // that of the record in hand
	stacks *stacks
	attrs  metadata.Set
}

func newDecoder(p *adapter.Process) func(*adapter.Track) adapter.Decoder {
	defined := &stacks{process: p}
	p.OwnDefinitions[record.Sampler] = defined.define
	return func(*adapter.Track) adapter.Decoder {
		thread := adapter.Track{Process: p, Track: stream.Track{Process: p.Identity, Kind: stream.SystemTrack}}
		return &decoder{thread: thread, stacks: defined}
	}
}

func (*decoder) Gap() {}
func (*decoder) End() {}

func (d *decoder) Record(r *record.Record) {
	d.thread.Track.ID = r.Arg(sampled.ArgThread)
	d.attrs = d.attrs[:0]
	if track := r.Arg(sampled.ArgTrack); track != 0 {
		d.addUint(KeyTrack, track)
	}
	first, second, third := r.Arg(sampled.ArgOwn), r.Arg(sampled.ArgOwn+1), r.Arg(sampled.ArgOwn+2)
	switch r.Kind() {
	case sampled.Sample:
		d.addUint(KeyPeriod, min(second, longestPeriod))
		d.sample(CPU, first, third == 1)
	case sampled.Faults:
		d.addUint(KeyCount, min(second, mostCount))
		d.sample(Faults, first, third == 1)
	case sampled.Missed:
		d.addUint(KeyCount, min(first, mostCount))
		d.notify(Stream, stream.Metadata, Missed, "")
	case sampled.OffCPU:
		d.addUint(KeyDuration, min(first, uint64(r.Time)))
		d.addBool(KeyPreempted, second == 1)
		d.notify(SchedStream, stream.Signal, OffCPU, "")
	case sampled.Usage:
		d.usage(r)
	case sampled.Thread:
		name, cpus, _ := strings.Cut(string(r.Blob), "\x00")
		d.attrs = append(d.attrs, metadata.Attr{Key: KeyCPUs, Value: metadata.StringValue(cpus)})
		d.addUint(KeyHostCPUs, min(first, mostCount))
		d.notify(SchedStream, stream.Metadata, Thread, name)
	case sampled.ThreadEnd:
		d.notify(SchedStream, stream.Metadata, ThreadEnd, "")
	case sampled.Quota:
		d.addUint(KeyQuota, first)
		d.addUint(KeyPeriod, min(second, longestPeriod))
		d.addUint(KeyThrottled, min(third, uint64(r.Time)))
		d.notify(SchedStream, stream.Metadata, Quota, "")
	}
}

func (d *decoder) addUint(key metadata.Key, n uint64) {
	d.attrs = append(d.attrs, metadata.Attr{Key: key, Value: metadata.UintValue(n)})
}

func (d *decoder) addBool(key metadata.Key, b bool) {
	d.attrs = append(d.attrs, metadata.Attr{Key: key, Value: metadata.BoolValue(b)})
}

func (d *decoder) sample(kind stream.Kind, frameID uint64, lacksRoot bool) {
	stack := d.stacks.get(frameID)
	if lacksRoot || stack.lacksRoot {
		d.addBool(KeyPartial, true)
	}
	d.thread.NotifyStack(d.point(Stream, stream.Signal, kind, stack.Place), stack.Frame, d.attrs)
}

func (d *decoder) usage(r *record.Record) {
	interval := min(r.Arg(sampled.ArgInterval), uint64(r.Time))
	running := min(r.Arg(sampled.ArgRunning), interval)
	flags := r.Arg(sampled.ArgFlags)
	d.addUint(KeyDuration, interval)
	d.addUint(KeyRunning, running)
	d.addUint(KeyQueued, min(r.Arg(sampled.ArgQueued), interval-running))
	d.addUint(KeySystem, min(r.Arg(sampled.ArgSystem), running))
	d.addUint(KeyMinorFaults, min(r.Arg(sampled.ArgMinorFaults), mostCount))
	d.addUint(KeyMajorFaults, min(r.Arg(sampled.ArgMajorFaults), mostCount))
	d.addUint(KeySwitches, min(r.Arg(sampled.ArgSwitches), mostCount))
	d.addBool(KeyHasSamples, flags&sampled.HasSamples != 0)
	d.addBool(KeyHasSwitches, flags&sampled.HasSwitches != 0)
	d.notify(SchedStream, stream.Metadata, Usage, "")
}

// notify takes the name of the kind for an empty one.
func (d *decoder) notify(streamName string, t stream.Type, kind stream.Kind, name string) {
	place := d.thread.Named(cmp.Or(name, kind.String()))
	d.thread.NotifyStack(d.point(streamName, t, kind, place), nil, d.attrs)
}

func (d *decoder) point(streamName string, t stream.Type, kind stream.Kind, place *payload.Interned) *stream.Point {
	return d.thread.Stream(streamName, "1").Point(stream.Origin{Type: t, Kind: kind, Activity: stream.Background, Payload: place})
}
