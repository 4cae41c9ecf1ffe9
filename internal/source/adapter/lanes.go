package adapter

import (
	"slices"
	"time"

	"github.com/weft/weft/internal/trace/traits"
	"github.com/weft/weft/stream"
)

// Devices lays out the work of a process's devices on tracks. A device does several things
// at once, and reports them late and in any order. So it has lanes, each a track, and an
// operation goes on the first lane that is free when it begins. That keeps each lane in
// order. The zero value is empty.
type Devices struct {
	lanes map[uint64][]lane // by device
}

type lane struct {
	track     *Track
	busyUntil time.Duration
}

// The numbers of each runtime's first device, which keep their tracks apart.
const (
	FirstOpenMPDevice = 1
	FirstSYCLDevice   = 101
)

// Reserve returns the track for an operation that kept a device of p busy from begin to end.
// It ends the replay if that exceeds [Lanes].
func (d *Devices) Reserve(p *Process, device uint64, begin, end time.Duration) *Track {
	lanes := d.lanes[device]
	i := slices.IndexFunc(lanes, func(l lane) bool { return l.busyUntil <= begin })
	if i < 0 {
		i = len(lanes)
		lanes = d.addLane(p, device)
	}
	lanes[i].busyUntil = end
	return lanes[i].track
}

// addLane returns all of the device's.
func (d *Devices) addLane(p *Process, device uint64) []lane {
	if d.lanes == nil {
		d.lanes = make(map[uint64][]lane)
	}
	number := len(d.lanes[device])
	Lanes.Admit(number)
	track := stream.Track{Process: p.Identity, ID: device*traits.LanesPerDevice + uint64(number), Kind: stream.DeviceTrack}
	d.lanes[device] = append(d.lanes[device], lane{track: &Track{Process: p, Track: track}})
	return d.lanes[device]
}
