// Command counter is a plugin that counts the nodes and edges of a task graph.
//
//	go build -buildmode=plugin -o counter.so ./examples/counter
//	WEFT_PLUGINS=./counter.so WEFT_SUBSCRIBERS=counter=tasks go run ./examples/tasks
package main

import (
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/weft/weft/stream"
	"github.com/weft/weft/subscriber"
)

type counter struct{ nodes, edges atomic.Int64 }

// New is what makes this a subscriber plugin.
func New(streamName string) (subscriber.Subscriber, subscriber.Options, error) {
	if streamName == "" {
		return nil, subscriber.Options{}, errors.New("name a stream, as in counter=tasks")
	}
	return new(counter), subscriber.Options{
		Streams: []string{streamName},
		Types:   []stream.Type{stream.NodeCreate, stream.EdgeCreate},
	}, nil
}

func (c *counter) Notify(n stream.Notification) {
	if n.Type() == stream.NodeCreate {
		c.nodes.Add(1)
	} else {
		c.edges.Add(1)
	}
}

func (c *counter) Close() error {
	_, err := fmt.Println(c.nodes.Load(), "nodes,", c.edges.Load(), "edges")
	return err
}

// main is never run. It lets `go build ./...` accept the package.
func main() {}
