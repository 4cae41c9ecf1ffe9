package recording_test

import (
	"io"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/native"
	"github.com/weft/weft/metadata"
	"github.com/weft/weft/recording"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/xpti"
)

// needsRace passes over a test that only the race detector can fail.
func needsRace(t *testing.T) {
	if !native.Race() {
		t.Skip("needs the race detector")
	}
}

var keyText = metadata.NewKey("text")

// Goroutines that never meet take turns on each ring, define points at once, and find rings full.
func TestRecordingMakesNoRace(t *testing.T) {
	needsRace(t)
	procs := runtime.GOMAXPROCS(0)
	defer runtime.GOMAXPROCS(procs)
	for _, options := range []recording.Options{{}, {BufferSize: 4096}, {BufferSize: 4096, DropWhenFull: true}} {
		runtime.GOMAXPROCS(1)
		f := xpti.New()
		app := f.NewStream("app", "1")
		replayed, summary := roundTrip(t, f, options, func() {
			runtime.GOMAXPROCS(4) // so that rings are made while recording too
			var group sync.WaitGroup
			for i := range 8 {
				tick := app.Tracepoint(stream.Signal, strings.Repeat("a", i+1))
				group.Go(func() {
					for n := range 200 {
						tick.Notify(keyText.String(strings.Repeat("x", n)))
						if n%10 == 0 {
							time.Sleep(time.Millisecond)
						}
					}
				})
			}
			group.Wait()
		})
		assert.Equal(t, 1600, len(replayed)+int(summary.Lost))
	}
}

const racerVariable = "RECORDING_TEST_RACER"

func TestRecordingHidesNoRace(t *testing.T) {
	needsRace(t)
	if os.Getenv(racerVariable) != "" {
		raceAcrossSpans(t)
		return
	}
	for _, procs := range []string{"1", "4"} {
		racer := exec.Command(os.Args[0], "-test.run", "^"+t.Name()+"$")
		racer.Env = append(os.Environ(), racerVariable+"=1", "GOMAXPROCS="+procs, "GORACE=atexit_sleep_ms=0")
		output, _ := racer.CombinedOutput() // it fails
		assert.Equal(t, 1, strings.Count(string(output), "DATA RACE"), "%s", output)
		assert.Contains(t, string(output), "raceAcrossSpans")
	}
}

// raceAcrossSpans writes a variable before one goroutine's spans, and again after another's.
func raceAcrossSpans(t *testing.T) {
	f := xpti.New()
	region := f.NewStream("app", "1").Tracepoint(stream.Region, "r")
	stop, err := recording.Self(f, io.Discard, recording.Options{BufferSize: 4096})
	require.NoError(t, err)
	overfillTheRing := func() {
		for range 100 {
			region.Begin(keyText.String("text")).End()
		}
	}
	var shared int
	var group sync.WaitGroup
	group.Go(func() {
		shared++
		overfillTheRing()
	})
	group.Go(func() {
		time.Sleep(100 * time.Millisecond)
		overfillTheRing()
		shared++
	})
	group.Wait()
	require.NoError(t, stop())
}
