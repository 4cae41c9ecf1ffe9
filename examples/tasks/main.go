// Command tasks sums squares in a tree of tasks, on an instrumented runtime.
//
//	weft run -- go run ./examples/tasks
//	WEFT_SUBSCRIBERS=profiler go run ./examples/tasks
package main

import (
	"fmt"
	"log"

	_ "github.com/weft/weft/examples/profiler" // registers "profiler"
	"github.com/weft/weft/subscriber/plugin"
	"github.com/weft/weft/xpti"
)

var leaf, merge = xpti.Here("leaf"), xpti.Here("merge")

// sumSquares stores the sum over [from, to) in sum, once the result has run.
func sumSquares(p *pool, from, to int64, sum *int64) *task {
	if to-from <= 1<<14 {
		return p.submit(leaf, func() {
			for i := from; i < to; i++ {
				*sum += i * i
			}
		})
	}
	var left, right int64
	middle := (from + to) / 2
	return p.submit(merge, func() { *sum = left + right }, sumSquares(p, from, middle, &left), sumSquares(p, middle, to, &right))
}

func main() {
	if err := plugin.LoadEnv(); err != nil {
		log.Fatal(err)
	}
	stop, err := xpti.Default().SubscribeEnv()
	if err != nil {
		log.Fatal(err)
	}

	var sum int64
	p := newPool(4)
	sumSquares(p, 0, 1<<20, &sum)
	p.close()
	fmt.Println(sum)

	if err := stop(); err != nil {
		log.Fatal(err)
	}
}
