// Command stacks prints each sampled call stack of some traces, with its CPU time in
// microseconds. That is the folded form, which flame graph tools read.
//
//	stacks app.weft
package main

import (
	"fmt"
	"log"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/weft/weft/adapter/sample"
	"github.com/weft/weft/payload"
	"github.com/weft/weft/recording"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/subscriber"
	"github.com/weft/weft/xpti"
)

func main() {
	times := make(map[string]time.Duration)
	add := func(n stream.Notification) {
		times[fold(n.Stack())] += time.Duration(n.Attrs().Get(sample.KeyPeriod).Unsigned())
	}
	f := xpti.New()
	f.Subscribe(subscriber.Func(add), subscriber.Options{Kinds: []stream.Kind{sample.CPU}})
	if _, err := recording.Replay(f, os.Args[1:]...); err != nil {
		log.Fatal(err)
	}
	for _, stack := range slices.Sorted(maps.Keys(times)) {
		fmt.Println(stack, times[stack].Microseconds())
	}
}

// fold joins the names of the functions, the outermost first.
func fold(innermost *payload.Frame) string {
	var names []string
	for frame := innermost; frame != nil; frame = frame.Caller {
		names = append(names, escape(frame.Place.Name()))
	}
	slices.Reverse(names)
	return strings.Join(names, ";")
}

// escape is needed since a name is whatever the traced program's files say.
func escape(name string) string {
	quoted := strconv.Quote(name)
	return strings.ReplaceAll(quoted[1:len(quoted)-1], ";", `\x3b`)
}
