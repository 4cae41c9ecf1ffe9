// Command profiler counts the regions and tasks that begin. PROFILER says how it misbehaves at the first.
package main

import (
	"fmt"
	"log"
	"os"
	"time"

	"github.com/weft/weft/recording"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/subscriber"
)

type counter struct{ regions int }

func (c *counter) Notify(stream.Notification) {
	c.regions++
	if c.regions > 1 {
		return
	}
	switch os.Getenv("PROFILER") {
	case "speaks":
		fmt.Println("first")
	case "panics":
		panic("on purpose")
	case "exits":
		os.Exit(0)
	case "stalls":
		time.Sleep(time.Hour)
	}
}

func (c *counter) Close() error {
	fmt.Println(c.regions, "regions")
	return nil
}

func main() {
	if err := recording.Serve(new(counter), subscriber.Options{Types: []stream.Type{stream.RegionBegin, stream.TaskBegin}}); err != nil {
		log.Fatal(err)
	}
}
