// Command mydb is the least that an instrumented program needs. Trace it with
//
//	weft run -- go run ./examples/mydb
package main

import (
	"github.com/weft/weft/metadata"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/xpti"
)

var (
	db    = xpti.NewStream("mydb", "1.0")
	query = db.Tracepoint(stream.Region, "query") // file and line are the caller's
	rows  = metadata.NewKey("rows")
)

// Query is traced from its start to its return.
func Query() {
	defer query.Begin().End()
}

// Scan gives its span an attribute.
func Scan(n int64) {
	s := query.Begin(rows.Int(n))
	s.End()
}

func main() {
	Query()
	Scan(42)
}
