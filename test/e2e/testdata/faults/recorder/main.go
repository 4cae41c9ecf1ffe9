//go:build linux

// Command recorder records the command in its arguments into trace.weft, by the CPU's
// counter and with small rings. It is as little of weft as has to be built for another CPU.
package main

import (
	"log"
	"os"
	"os/exec"
	"sync"

	"github.com/weft/weft/internal/capture/clock"
	"github.com/weft/weft/internal/capture/recorder"
	"github.com/weft/weft/internal/capture/ring"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func main() {
	out, err := os.Create("trace.weft")
	check(err)
	server, err := recorder.Listen(ring.Settings{Clock: clock.Counter, Bytes: 16 << 10})
	check(err)
	r := recorder.New(out, clock.Counter, clock.Counter.Sample())
	var serving sync.WaitGroup
	serving.Go(func() { server.Serve(r, func(note string) { log.Print(note) }) })
	cmd := exec.Command(os.Args[1], os.Args[2:]...)
	cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), server.Variable()), os.Stdout, os.Stderr
	check(cmd.Start())
	_ = cmd.Wait() // the status is passed on
	server.Stop()
	serving.Wait()
	check(r.Close())
	os.Exit(cmd.ProcessState.ExitCode())
}
