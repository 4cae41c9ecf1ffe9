// Package samples reads what is notified on a [stream.SystemTrack], for every reader of
// samples and of scheduling. The roles of package traits tell the notifications apart.
package samples

import (
	"time"

	"github.com/weft/weft/metadata"
	"github.com/weft/weft/stream"
)

// The keys of attributes. The adapter that uses them exports and describes them.
var (
	KeyTrack     = ownKey("thread_track")
	KeyPeriod    = ownKey("period_ns")
	KeyPartial   = ownKey("partial")
	KeyCount     = metadata.NewKey("count")
	KeyDuration  = metadata.NewKey("duration_ns")
	KeyPreempted = ownKey("preempted")

	KeyRunning     = ownKey("running_ns")
	KeyQueued      = ownKey("queued_ns")
	KeySystem      = ownKey("system_ns")
	KeyMinorFaults = ownKey("minor_faults")
	KeyMajorFaults = ownKey("major_faults")
	KeySwitches    = ownKey("switches")
	KeyHasSamples  = ownKey("has_samples")
	KeyHasSwitches = ownKey("has_switches")

	KeyCPUs      = ownKey("cpus")
	KeyHostCPUs  = ownKey("host_cpus")
	KeyQuota     = ownKey("quota_ns")
	KeyThrottled = ownKey("throttled_ns")
)

var ownKeys = make(map[string]bool)

func ownKey(name string) metadata.Key {
	ownKeys[name] = true
	return metadata.NewKey(name)
}

// IsOwnKey reports whether a name is that of a key which no other stream of weft's has.
func IsOwnKey(name string) bool { return ownKeys[name] }

// ThreadTrack returns the track that has the spans of the same thread, if it has had any by now.
func ThreadTrack(o *stream.Occurrence) (track stream.Track, exists bool) {
	id := o.Attrs.Get(KeyTrack).Unsigned()
	return stream.Track{Process: o.Track.Process, ID: id, Kind: stream.ThreadTrack}, id != 0
}

// Duration returns an attribute that holds a time.
func Duration(attrs metadata.Set, key metadata.Key) time.Duration {
	return time.Duration(attrs.Get(key).Unsigned())
}

// IsSet reports whether an attribute is true.
func IsSet(attrs metadata.Set, key metadata.Key) bool {
	isSet, _ := attrs.Get(key).Bool()
	return isSet
}

// Usage is what a thread did in the interval that ends with the notification.
type Usage struct {
	Interval time.Duration
	// Running and Queued add up to no more than Interval. System is part of Running.
	Running, Queued, System  time.Duration
	MinorFaults, MajorFaults uint64
	Switches                 uint64
	HasSamples, HasSwitches  bool
}

// Blocked returns the time in which the thread neither ran nor waited for a CPU.
func (u *Usage) Blocked() time.Duration { return u.Interval - u.Running - u.Queued }

// ReadUsage takes the attributes of an instant whose role is ThreadUsage.
func ReadUsage(attrs metadata.Set) Usage {
	return Usage{
		Interval:    Duration(attrs, KeyDuration),
		Running:     Duration(attrs, KeyRunning),
		Queued:      Duration(attrs, KeyQueued),
		System:      Duration(attrs, KeySystem),
		MinorFaults: attrs.Get(KeyMinorFaults).Unsigned(),
		MajorFaults: attrs.Get(KeyMajorFaults).Unsigned(),
		Switches:    attrs.Get(KeySwitches).Unsigned(),
		HasSamples:  IsSet(attrs, KeyHasSamples),
		HasSwitches: IsSet(attrs, KeyHasSwitches),
	}
}
