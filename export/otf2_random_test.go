//go:build linux

package export_test

import (
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/weft/weft/adapter/mpi"
	"github.com/weft/weft/adapter/ompt"
	"github.com/weft/weft/metadata"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/subscriber"
)

var (
	anySpan = rapid.SampledFrom([]stream.Origin{
		{Type: stream.Function, Kind: mpi.Collective}, {Type: stream.Function, Kind: mpi.Init}, {Type: stream.Region, Kind: mpi.Paused, Activity: stream.Background},
		{Type: stream.Region, Kind: ompt.Parallel}, {Type: stream.Task, Kind: ompt.ImplicitTask}, {Type: stream.Lock},
	})
	anyInstant = rapid.SampledFrom([]stream.Origin{
		{Type: stream.Metadata, Kind: mpi.CommunicatorDefined}, {Type: stream.Signal, Kind: mpi.MessageSent}, {Type: stream.Signal, Kind: mpi.MessageReceived},
		{Type: stream.Signal, Kind: mpi.ReceivePosted}, {Type: stream.Signal, Kind: mpi.MessageFound}, {Type: stream.Signal, Kind: mpi.CollectiveEntered},
		{Type: stream.Signal, Kind: mpi.RequestCompleted}, {Type: stream.Signal, Kind: mpi.RequestCancelled}, {Type: stream.Signal},
	})
)

func anyAttrs(t *rapid.T) []metadata.Attr {
	small, list := rapid.Int64Range(-1, 2), rapid.SampledFrom([]string{"0-1", "0", "1", "", "1,1", "0-9"})
	return []metadata.Attr{
		mpi.KeyComm.Uint(rapid.Uint64Range(1, 2).Draw(t, "comm")), mpi.KeyRequest.Uint(rapid.Uint64Range(0, 2).Draw(t, "request")),
		mpi.KeySequence.Uint(rapid.Uint64().Draw(t, "sequence")), mpi.KeyPeer.Int(small.Draw(t, "peer")), mpi.KeyRoot.Int(small.Draw(t, "root")),
		mpi.KeyOperation.String("bcast"), mpi.KeyWorldRank.Int(small.Draw(t, "rank")), mpi.KeyWorldSize.Int(2),
		mpi.KeyMembers.String(list.Draw(t, "members")), mpi.KeyRemote.String(list.Draw(t, "remote")),
		ompt.KeyIndex.Int(0), ompt.KeyTeamSize.Int(1),
	}
}

// The reader requires all that makes an archive valid.
func TestOTF2IsValidWhateverItIsTold(t *testing.T) {
	dir := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		selection := subscriber.Selection{From: time.Duration(rapid.IntRange(0, 9).Draw(t, "from")), To: 40}
		scriptedOTF2(t, dir, selection, func(s *script) {
			tracks := []stream.Track{threadOf(appProcess(), 1), threadOf(appProcess(), 1)}
			tracks = append(tracks, threadOf(tracks[0].Process, 2))
			var open []scriptedSpan
			for _, on := range tracks[:rapid.IntRange(0, 2).Draw(t, "ranks")] {
				(&rankScript{script: s, track: on, rank: int64(s.lastID / 2)}).define(1, 2, "0-1", "")
			}
			for step := range rapid.IntRange(0, 50).Draw(t, "steps") {
				now := time.Duration(step + rapid.IntRange(-3, 3).Draw(t, "skew"))
				around := scriptedSpan{track: rapid.SampledFrom(tracks).Draw(t, "track")}
				i := len(open) - 1 - rapid.IntRange(0, len(open)).Draw(t, "in")
				if i >= 0 {
					around = open[i]
				}
				switch action := rapid.IntRange(0, 3).Draw(t, "action"); {
				case action == 0:
					open = append(open, s.beginIn(around.id, s.point(mpi.Stream, "f", anySpan.Draw(t, "span")), around.track, now, anyAttrs(t)...))
				case action == 1 && i >= 0:
					around.end(now)
				default:
					s.beginIn(around.id, s.point(mpi.Stream, "f", anyInstant.Draw(t, "instant")), around.track, now, anyAttrs(t)...)
				}
			}
		})
	})
}
