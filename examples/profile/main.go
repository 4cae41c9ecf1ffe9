// Command profile runs the example profiler over a trace, or beside a program.
//
//	profile app.weft
//	profile -- ./app
package main

import (
	"context"
	"errors"
	"log"
	"os"
	"os/exec"

	_ "github.com/weft/weft/examples/profiler" // registers "profiler"
	"github.com/weft/weft/recording"
	"github.com/weft/weft/subscriber"
	"github.com/weft/weft/xpti"
)

func main() {
	f := xpti.New()
	stop, err := subscriber.AttachNamed(f.Streams(), "profiler")
	if err != nil {
		log.Fatal(err)
	}
	var summary recording.Summary
	if args := os.Args[1:]; len(args) > 1 && args[0] == "--" {
		program := exec.Command(args[1], args[2:]...)
		program.Stdin, program.Stdout, program.Stderr = os.Stdin, os.Stdout, os.Stderr
		summary, err = recording.Live(context.Background(), f, program, recording.Options{})
	} else {
		summary, err = recording.Replay(f, args...)
	}
	for _, note := range summary.Notes {
		log.Printf("%q", note)
	}
	if err := errors.Join(err, stop()); err != nil {
		log.Fatal(err)
	}
}
