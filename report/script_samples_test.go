package report_test

// What a script says the system saw. A thread is given by the number of the track that has its spans, if it has any.

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/weft/weft/adapter/sample"
	"github.com/weft/weft/internal/trace/samples"
	"github.com/weft/weft/metadata"
	"github.com/weft/weft/payload"
	"github.com/weft/weft/stream"
)

var (
	cpuSample     = sortOf(sample.Stream, stream.Signal, sample.CPU, stream.Background)
	faultSample   = sortOf(sample.Stream, stream.Signal, sample.Faults, stream.Background)
	missedSamples = sortOf(sample.Stream, stream.Metadata, sample.Missed, stream.Background)
	threadInfo    = sortOf(sample.SchedStream, stream.Metadata, sample.Thread, stream.Background)
	threadExit    = sortOf(sample.SchedStream, stream.Metadata, sample.ThreadEnd, stream.Background)
	offCPU        = sortOf(sample.SchedStream, stream.Signal, sample.OffCPU, stream.Background)
	cpuUsage      = sortOf(sample.SchedStream, stream.Metadata, sample.Usage, stream.Background)
)

const (
	period = ms // of a script's samples
	// firstTID is added to the number of a thread.
	firstTID = 100
)

var framePlaces = payload.NewTable()

// stackOf reads frames from the outermost in, as in "main:3 solve:20 +dot:7 libm.so.6!exp". A plus marks an inlined
// function. One with a line is in src/app.c, and one with no module in app. One like "app+0x40" has no symbol.
func stackOf(frames string) (innermost *payload.Frame) {
	for frame := range strings.FieldsSeq(frames) {
		frame, isInlined := strings.CutPrefix(frame, "+")
		place := payload.Payload{Name: frame, Module: "app"}
		if module, name, hasModule := strings.Cut(frame, "!"); hasModule {
			place.Module, place.Name = module, name
		}
		if colon := strings.LastIndex(place.Name, ":"); colon >= 0 {
			if line, err := strconv.Atoi(place.Name[colon+1:]); err == nil {
				place.Name, place.File, place.Line = place.Name[:colon], "src/app.c", line
			}
		}
		if _, offset, isNameless := strings.Cut(place.Name, "+0x"); isNameless {
			place.Address, _ = strconv.ParseUint(offset, 16, 64)
		}
		innermost = &payload.Frame{Place: stream.Must(framePlaces.Intern(place)), Caller: innermost, Inlined: isInlined}
	}
	return innermost
}

func number[N time.Duration | uint64 | int](key metadata.Key, n N) metadata.Attr {
	return metadata.Attr{Key: key, Value: metadata.UintValue(uint64(n))}
}

func truth(key metadata.Key, is bool) metadata.Attr {
	return metadata.Attr{Key: key, Value: metadata.BoolValue(is)}
}

// observe adds an instant to the system's track of a thread. Only a stack that is not nil changes its name.
func (s *script) observe(of sort, name string, thread uint64, at time.Duration, stack *payload.Frame, attrs ...metadata.Attr) {
	place := payload.Payload{Name: name}
	if stack != nil {
		place = stack.Place.Payload()
	}
	s.events = append(s.events, event{of, place, stream.Occurrence{
		Time: at, Track: stream.Track{Process: s.process, ID: firstTID + thread, Kind: stream.SystemTrack}, Stack: stack, Attrs: attrs,
	}})
}

// linkTracks says, on what the system saw, which track has the thread's spans once it has had one. The events are in order.
func (s *script) linkTracks() {
	seen := make(map[stream.Track]bool)
	for i := range s.events {
		e := &s.events[i]
		seen[e.Track] = true
		own := stream.Track{Process: e.Track.Process, ID: e.Track.ID - firstTID, Kind: stream.ThreadTrack}
		if e.Track.Kind == stream.SystemTrack && seen[own] && e.Attrs.Get(sample.KeyTrack).Unsigned() == 0 {
			e.Attrs = append(slices.Clone(e.Attrs), number(sample.KeyTrack, own.ID))
		}
	}
}

// runs samples a thread in the middle of each period, with a stack as [stackOf] reads it.
func (s *script) runs(thread uint64, from, to time.Duration, frames string, attrs ...metadata.Attr) {
	stack := stackOf(frames)
	attrs = append(attrs, number(sample.KeyPeriod, period))
	for at := from + period/2; at < to; at += period {
		s.observe(cpuSample, "", thread, at, stack, attrs...)
	}
}

// faults is the last of so many page faults.
func (s *script) faults(thread uint64, at time.Duration, count int, frames string) {
	s.observe(faultSample, "", thread, at, stackOf(frames), number(sample.KeyCount, count))
}

func (s *script) misses(thread uint64, at time.Duration, count int) {
	s.observe(missedSamples, "missed_samples", thread, at, nil, number(sample.KeyCount, count))
}

// uses gives a thread's totals for the interval that ends at a time.
func (s *script) uses(thread uint64, at time.Duration, u samples.Usage) {
	s.observe(cpuUsage, "cpu_usage", thread, at, nil,
		number(sample.KeyDuration, u.Interval), number(sample.KeyRunning, u.Running), number(sample.KeyQueued, u.Queued),
		number(sample.KeySystem, u.System), number(sample.KeyMinorFaults, u.MinorFaults), number(sample.KeyMajorFaults, u.MajorFaults),
		number(sample.KeySwitches, u.Switches), truth(sample.KeyHasSamples, u.HasSamples), truth(sample.KeyHasSwitches, u.HasSwitches))
}

// off has a thread off the CPU, preempted or else blocked.
func (s *script) off(thread uint64, from, to time.Duration, preempted bool) {
	s.observe(offCPU, "off_cpu", thread, to, nil, number(sample.KeyDuration, to-from), truth(sample.KeyPreempted, preempted))
}

// describe lists the CPUs that a thread may run on.
func (s *script) describe(thread uint64, cpus string, hostCPUs int) {
	allowed := metadata.Attr{Key: sample.KeyCPUs, Value: metadata.StringValue(cpus)}
	s.observe(threadInfo, "app", thread, 0, nil, allowed, number(sample.KeyHostCPUs, hostCPUs))
}

func (s *script) exits(thread uint64, at time.Duration) {
	s.observe(threadExit, "thread_exit", thread, at, nil)
}
