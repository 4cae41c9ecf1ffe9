//go:build linux

package export_test

import (
	"bytes"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/adapter/nvtx"
	"github.com/weft/weft/internal/native/perfetto"
	"github.com/weft/weft/payload"
	"github.com/weft/weft/recording"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/subscriber"
	"github.com/weft/weft/xpti"
)

func TestPerfettoTakesANameThatAThreadGetsLate(t *testing.T) {
	t.Parallel()
	const marks = 70_000 // more than a timeline holds back
	for name, format := range timelines {
		if strings.Contains(name, "parallel") {
			continue
		}
		var out bytes.Buffer
		f, e := xpti.New(), format.format(&out, subscriber.Selection{})
		subscription := f.Subscribe(e, subscriber.Options{})
		s := stream.Must(f.Streams().Register(nvtx.Stream))
		track := stream.Track{Process: &stream.Process{PID: 1, Name: "app"}, ID: 1, Kind: stream.ThreadTrack}
		point := func(of stream.Type, kind stream.Kind, text string) *stream.Point {
			return s.Point(stream.Origin{Type: of, Kind: kind, Payload: stream.Must(f.Payloads().Intern(payload.Payload{Name: text}))})
		}
		mark := point(stream.Signal, nvtx.Mark, "mark")
		for now := range time.Duration(marks) {
			mark.Replay(&stream.Occurrence{Time: now, Track: track})
		}
		point(stream.Metadata, nvtx.ThreadName, "loader").Replay(&stream.Occurrence{Time: marks, Track: track})
		require.NoError(t, subscription.Err())
		_, err := e.Finish(recording.Summary{Wall: marks})
		require.NoError(t, err)

		answers := perfetto.Ask(t, out.Bytes(), errorsQuery, `select thread.name, count(*) from slice
			join thread_track on thread_track.id = slice.track_id join thread using (utid) where slice.name = 'mark' group by 1`)
		assert.Empty(t, answers[0], name)
		assert.Equal(t, []string{"loader 1|70000"}, answers[1], name)
	}
}
