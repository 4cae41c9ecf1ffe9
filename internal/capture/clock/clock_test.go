package clock

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestScale(t *testing.T) {
	scale := Between(Sample{Ticks: 1000, Nanos: 50}, Sample{Ticks: 1000 + 4e12, Nanos: 50 + 1e12})
	assert.Equal(t, []int64{50, 50, 75, 50 + 1e12}, []int64{scale.Nanos(3), scale.Nanos(1000), scale.Nanos(1100), scale.Nanos(1000 + 4e12)})
	assert.Equal(t, int64(50), Between(Sample{1, 50}, Sample{1, 50}).Nanos(9))
}

func TestNowFollowsTheSystemThroughCalibration(t *testing.T) {
	for range 30 {
		before := Monotonic() - start
		now := Now()
		assert.True(t, before-1e6 < now && now < Monotonic()-start+1e6)
		time.Sleep(calibration / 10)
	}
	assert.Equal(t, Best() == Counter, calibrated.Load() != nil)
}

func TestWallTimeIsThatOfItsMoment(t *testing.T) {
	before := time.Now()
	at := Monotonic()
	after := time.Now()
	time.Sleep(20 * time.Millisecond)
	assert.WithinRange(t, WallTime(at).Round(0), before.Add(-time.Millisecond), after.Add(time.Millisecond))
}
