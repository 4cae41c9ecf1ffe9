package recording_test

import (
	"fmt"
	"log"
	"os"

	"github.com/weft/weft/recording"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/subscriber"
	"github.com/weft/weft/xpti"
)

// A program records itself, and another framework hears it from the file.
func ExampleSelf() {
	file, err := os.CreateTemp("", "*.weft")
	if err != nil {
		log.Panic(err)
	}
	defer os.Remove(file.Name())
	defer file.Close()

	program := xpti.New()
	stop, err := recording.Self(program, file, recording.Options{})
	if err != nil {
		log.Panic(err)
	}
	program.NewStream("mydb", "1.0").Tracepoint(stream.Region, "query").Begin().End()
	if err := stop(); err != nil {
		log.Panic(err)
	}

	reader := xpti.New()
	reader.Subscribe(subscriber.Func(func(n stream.Notification) { fmt.Println(n.Type(), n.Name()) }), subscriber.Options{})
	summary, err := recording.Replay(reader, file.Name())
	fmt.Println(summary.Complete, summary.Lost, err)
	// Output:
	// region_begin query
	// region_end query
	// true 0 <nil>
}

// Each file has a subscriber of its own, so nothing needs a lock.
func ExampleReplayEach() {
	var regions int
	_, err := recording.ReplayEach(recording.ReplayOptions{}, func(file *recording.File) (merge func() error, err error) {
		var inFile int
		f := xpti.New()
		f.Subscribe(subscriber.Func(func(n stream.Notification) {
			if n.Type() == stream.RegionBegin {
				inFile++
			}
		}), subscriber.Options{})
		merge = func() error {
			regions += inFile
			return nil
		}
		return merge, file.Replay(f)
	}, "traces")
	fmt.Println(regions, err)
}
