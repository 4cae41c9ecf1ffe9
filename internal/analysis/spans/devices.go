package spans

import (
	"fmt"

	"github.com/weft/weft/internal/trace/traits"
	"github.com/weft/weft/metadata"
)

// NameDevice takes an instant that tells what a device of some runtime is called.
func (t *Table) NameDevice(of *traits.Devices, attrs metadata.Set) {
	number, isKnown := attrs.Get(of.Number).Int()
	name := attrs.Get(of.Name).String()
	if !isKnown || name == "" || len(t.tracks.devices) == maxTracks {
		return
	}
	if t.tracks.devices == nil {
		t.tracks.devices = make(map[uint64]string)
	}
	t.tracks.devices[of.First+uint64(number)] = name
}

// deviceName returns "" for a track that is none of a known runtime's.
func (t *Table) deviceName(track uint64) string {
	device, lane := track/traits.LanesPerDevice, track%traits.LanesPerDevice
	of := traits.DevicesOf(device)
	if of == nil {
		return ""
	}
	name := fmt.Sprint(of.Title, " device ", device-of.First)
	if own := t.tracks.devices[device]; own != "" {
		name += " (" + own + ")"
	}
	if lane > 0 {
		name += fmt.Sprint(", lane ", lane)
	}
	return name
}

func numberedDevice(track uint64) string { return fmt.Sprint("device track ", track) }
