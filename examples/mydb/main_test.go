package main

import (
	"testing"

	"github.com/weft/weft/xpti"
	"github.com/weft/weft/xptitest"
)

func TestScan(t *testing.T) {
	trace := xptitest.Capture(t, xpti.Default(), func() { Scan(100) })
	queries := xptitest.On("mydb").Name("query")
	trace.Assert(xptitest.Count(queries.With(rows.Int(100)), xptitest.Exactly(1)))
}
