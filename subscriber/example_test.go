package subscriber_test

import (
	"fmt"

	"github.com/weft/weft/stream"
	"github.com/weft/weft/subscriber"
	"github.com/weft/weft/xpti"
)

func ExampleOptions() {
	f := xpti.New()
	subscription := f.Subscribe(subscriber.Func(func(n stream.Notification) { fmt.Println(n.Type(), n.Name()) }),
		subscriber.Options{Streams: []string{"mydb"}, Types: []stream.Type{stream.RegionEnd}, Names: []string{"scan *"}})
	defer subscription.Detach()

	db := f.NewStream("mydb", "1.0")
	db.Tracepoint(stream.Region, "scan users").Begin().End()
	db.Tracepoint(stream.Region, "sort users").Begin().End()
	// Output: region_end scan users
}
