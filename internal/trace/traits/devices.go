package traits

import "github.com/weft/weft/metadata"

// LanesPerDevice numbers the tracks of devices: lane L of device D is the track D*LanesPerDevice + L.
const LanesPerDevice = 1_000_000

// Devices says what a runtime's devices are called.
type Devices struct {
	// Title is the runtime's name for people.
	Title string
	// First is the number that its device 0 has among those of all runtimes.
	First uint64
	// Number and Name are the attributes of an instant whose role is DeviceName.
	Number, Name metadata.Key
}

// DevicesOf returns those that a device is one of, or nil.
func DevicesOf(device uint64) (found *Devices) {
	for _, r := range declared {
		if d := r.Devices; d != nil && d.First <= device && (found == nil || d.First > found.First) {
			found = d
		}
	}
	return found
}
