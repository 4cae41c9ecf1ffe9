// Command goprogram runs 50 goroutines of 1000 spans inside one more span, and
// ends in the way that its argument names.
package main

import (
	"bufio"
	"fmt"
	"os"
	"runtime"
	"sync"
	"syscall"

	"github.com/weft/weft/stream"
	"github.com/weft/weft/xpti"
)

var (
	app   = xpti.NewStream("app", "1")
	outer = app.Tracepoint(stream.Region, "outer")
	inner = app.Tracepoint(stream.Task, "inner")
)

func main() {
	how := os.Args[1]
	scope := outer.Begin()
	if how == "paced" {
		fmt.Println("ready")
		_, _ = bufio.NewReader(os.Stdin).ReadByte()
		defer fmt.Println("done")
	}
	var group sync.WaitGroup
	for g := range 50 {
		group.Go(func() {
			for i := range 1000 {
				s := inner.Begin()
				if i%100 == 0 {
					runtime.Gosched() // so that spans end on other Ps
				}
				s.End()
			}
		})
		if g%10 == 0 {
			runtime.GOMAXPROCS(1 + g/10)
			runtime.GC()
		}
	}
	group.Wait()
	switch how {
	case "panic":
		panic("as asked")
	case "exit":
		os.Exit(7)
	case "kill":
		_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
		select {}
	}
	scope.End()
}
