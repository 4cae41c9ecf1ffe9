package export_test

import (
	"io"
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/export"
	"github.com/weft/weft/metadata"
	"github.com/weft/weft/payload"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/subscriber"
	"github.com/weft/weft/xpti"
)

func write(t *testing.T, format func(io.Writer) *export.Lines) string {
	var out strings.Builder
	f, lines := xpti.New(), format(&out)
	f.Subscribe(lines, subscriber.Options{})
	f.NewStream("db", "1").Point(stream.Origin{
		Type: stream.Region, Kind: stream.KindAlgorithm,
		Payload: stream.Must(f.Payloads().Intern(payload.Payload{Name: "a \"b\"\n\xff", File: "x/y.go", Line: 3})),
	}).Replay(&stream.Occurrence{
		ID: 5, Parent: 4, Time: 1_000_000_002, Track: stream.Track{Process: &stream.Process{PID: 9}, ID: 2},
		Attrs: metadata.Set{
			metadata.NewKey("n").Int(-1), metadata.NewKey("s").String("\x1b"), metadata.NewKey("ok").Bool(true),
			metadata.NewKey("f").Float(math.Inf(1)),
		},
		Inferred: true, Truncated: true,
	})
	require.NoError(t, lines.Flush())
	return out.String()
}

func TestText(t *testing.T) {
	assert.Equal(t, `1.000000002 9/2 db region_begin  algorithm     "a \"b\"\n\xff" at y.go:3 n=-1 s="\x1b" ok=true f=+Inf (truncated)`+"\n",
		write(t, export.NewTextLines))
}

func TestJSONLines(t *testing.T) {
	assert.JSONEq(t, `{"time_ns": 1000000002, "pid": 9, "track": 2, "stream": "db", "type": "region_begin", "kind": "algorithm",
		"name": "a \"b\"\n\ufffd", "file": "x/y.go", "line": 3, "attrs": {"n": -1, "s": "\u001b", "ok": true, "f": "+Inf"},
		"id": 5, "parent": 4, "inferred": true, "truncated": true}`, write(t, export.NewJSONLines))
}
