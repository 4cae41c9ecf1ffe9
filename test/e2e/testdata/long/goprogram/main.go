// Command goprogram runs an early span, so many steps of a millisecond and a late span,
// all inside another.
package main

import (
	"os"
	"strconv"
	"time"

	"github.com/weft/weft/stream"
	"github.com/weft/weft/xpti"
)

func main() {
	app := xpti.NewStream("app", "1")
	defer app.Tracepoint(stream.Region, "whole").Begin().End()
	app.Tracepoint(stream.Region, "early").Begin().End()
	step := app.Tracepoint(stream.Region, "step")
	for steps, _ := strconv.Atoi(os.Args[1]); steps > 0; steps-- {
		s := step.Begin()
		time.Sleep(time.Millisecond)
		s.End()
	}
	app.Tracepoint(stream.Region, "late").Begin().End()
}
