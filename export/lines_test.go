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

func write(t *testing.T, format func(io.Writer) *export.Lines, processes ...stream.Process) string {
	var out strings.Builder
	f, lines := xpti.New(), format(&out)
	f.Subscribe(lines, subscriber.Options{})
	point := f.NewStream("db", "1").Point(stream.Origin{
		Type: stream.Region, Kind: stream.KindAlgorithm,
		Payload: stream.Must(f.Payloads().Intern(payload.Payload{Name: "a \"b\"\n\xff", File: "x/y.go", Line: 3})),
	})
	for _, process := range processes {
		point.Replay(&stream.Occurrence{
			ID: 5, Parent: 4, Time: 1_000_000_002, Track: stream.Track{Process: &process, ID: 2},
			Attrs: metadata.Set{
				metadata.NewKey("n").Int(-1), metadata.NewKey("s").String("\x1b"), metadata.NewKey("ok").Bool(true),
				metadata.NewKey("f").Float(math.Inf(1)),
			},
			Inferred: true, Truncated: true,
		})
	}
	require.NoError(t, lines.Flush())
	return out.String()
}

func TestText(t *testing.T) {
	assert.Equal(t, `1.000000002 9/2 db region_begin  algorithm     "a \"b\"\n\xff" at y.go:3 n=-1 s="\x1b" ok=true f=+Inf (truncated)`+"\n",
		write(t, export.NewTextLines, stream.Process{PID: 9, Host: "home"}))
}

func TestJSONLines(t *testing.T) {
	assert.JSONEq(t, `{"time_ns": 1000000002, "pid": 9, "host": "home", "track": 2, "stream": "db", "type": "region_begin", "kind": "algorithm",
		"name": "a \"b\"\n\ufffd", "file": "x/y.go", "line": 3, "attrs": {"n": -1, "s": "\u001b", "ok": true, "f": "+Inf"},
		"id": 5, "parent": 4, "inferred": true, "truncated": true}`, write(t, export.NewJSONLines, stream.Process{PID: 9, Host: "home"}))
}

func TestLinesNameRanksAndHosts(t *testing.T) {
	processes := []stream.Process{
		{PID: 1, Host: "home"}, {PID: 2, Host: "home", Ranked: true}, {PID: 3, Host: "a\x1bway"}, {PID: 4, Ranked: true, Rank: 5},
	}
	var tracks, fields []string
	for line := range strings.Lines(write(t, export.NewTextLines, processes...)) {
		tracks = append(tracks, strings.Fields(line)[1])
	}
	assert.Equal(t, []string{"1/2", "r0:2/2@home", `3/2@"a\x1bway"`, "r5:4/2"}, tracks)

	for line := range strings.Lines(write(t, export.NewJSONLines, processes...)) {
		fields = append(fields, line[strings.Index(line, `"pid"`):strings.Index(line, `,"track"`)])
	}
	assert.Equal(t, []string{
		`"pid":1,"host":"home"`, `"pid":2,"rank":0,"host":"home"`, `"pid":3,"host":"a\u001bway"`, `"pid":4,"rank":5,"host":""`,
	}, fields)
}
