package ompt

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/weft/weft/internal/source/adapter"
	"github.com/weft/weft/stream"
)

const firstLane = 1_000_000

func TestWhenADevicesRecordHappened(t *testing.T) {
	const device, launched, unknown, uptime = 0, 7, 8, 1 << 50
	for name, c := range map[string]struct {
		resumed           bool
		age, duration, op uint64
		want              string
	}{
		"timed":                  {false, 80, 30, launched, "kernel R 20-50"},
		"no times":               {false, untimed, untimed, launched, "kernel R 11-11 inferred"},
		"no end":                 {false, 80, untimed, launched, "kernel R 20-20 inferred"},
		"no times and no launch": {false, untimed, untimed, unknown, "kernel device 0 100-100 inferred"},
		"no times, in weft 1.0":  {false, uptime, 0, launched, "kernel R 11-11 inferred"},
		"no times, in a tail":    {true, untimed, untimed, launched, "kernel R 11-11 inferred"},
		"begun before a tail":    {true, 120, 50, unknown, "kernel device 0 0-30"},
	} {
		s := newScript(t)
		s.Resumed = c.resumed
		s.at(1, 0, deviceInitialize, 0, 0, device, 1)
		s.at(10, 0, targetBegin, regionSite, launched, 1, device) // the older callbacks number targets apart
		s.at(11, 0, submitBegin, 0, launched, 1)
		s.at(12, 0, submitEnd, 0, 0)
		s.at(13, 0, targetEnd, 0)
		s.at(100, 1, deviceKernel, 0, device, c.age, c.duration, launched, c.op, 1, 1)
		assert.Equal(t, []string{c.want}, s.spans[firstLane], name)
		assert.True(t, s.ReportsLate, name)
	}
}

func TestOnlyADeviceThatIsTracedReportsLate(t *testing.T) {
	const device = 0
	s := newScript(t)
	s.at(1, 0, deviceInitialize, 0, 0, device, 0)
	s.at(2, 0, targetBegin, regionSite, 1, 1, device)
	assert.False(t, s.ReportsLate)
	s.at(3, 0, deviceInitialize, 0, 0, device+1, 1)
	assert.True(t, s.ReportsLate)
}

func TestATailThatOffloadsMayReportLate(t *testing.T) {
	s := newScript(t)
	s.Resumed = true
	s.threads[0] = newDecoder(s.Process)(&adapter.Track{Process: s.Process, Track: stream.Track{Process: s.Identity}})
	s.at(1, 0, maskedBegin, regionSite)
	assert.False(t, s.ReportsLate)
	s.at(2, 0, targetBegin, regionSite, 1, 1, 0)
	assert.True(t, s.ReportsLate)
}
