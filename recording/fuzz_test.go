package recording_test

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/cespare/xxhash/v2"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/export"
	"github.com/weft/weft/internal/format/record"
	"github.com/weft/weft/internal/format/tracefile"
	"github.com/weft/weft/recording"
	"github.com/weft/weft/report"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/subscriber"
	"github.com/weft/weft/xpti"
	"github.com/weft/weft/xptitest"
)

// pairing counts the spans that are open, and the ends that had none.
type pairing struct {
	open   map[pairKey]int
	strays int
}

type pairKey struct {
	process   *stream.Process
	end       stream.Type
	id, track uint64
}

func (p *pairing) Notify(n stream.Notification) {
	key := pairKey{process: n.Track().Process, end: n.Type() | 1, id: n.ID()}
	if key.id == 0 {
		key.track = n.Track().ID
	}
	switch {
	case n.Type().IsBegin():
		p.open[key]++
	case !n.Type().IsEnd():
	case p.open[key] == 0:
		p.strays++
	default:
		if p.open[key]--; p.open[key] == 0 {
			delete(p.open, key)
		}
	}
}

// readEveryWay replays files into the report and, if thorough, into every other built-in subscriber,
// which takes ten times as long. Unless one is refused, none may fail, and every begin must get its end.
func readEveryWay(t *testing.T, content []byte, thorough bool, more ...[]byte) (recording.Summary, error) {
	paths := writeFiles(t, append([][]byte{content}, more...)...)
	var all subscriber.Selection
	var chrome bytes.Buffer
	var exports []*export.Export
	if thorough {
		parquet := stream.Must(export.NewParquet(t.TempDir(), all))
		otf2 := stream.Must(export.NewOTF2(t.TempDir(), all))
		exports = []*export.Export{export.NewChrome(&chrome, all), export.NewPerfetto(io.Discard, all), export.NewPprof(io.Discard, all), parquet, otf2}
	}
	pairs, whole := &pairing{open: make(map[pairKey]int)}, report.New(report.ForHTML())
	window := report.New(report.Narrow(subscriber.Selection{From: time.Millisecond, To: time.Second, Names: []string{"*e*"}}))
	subscribers := []subscriber.Subscriber{pairs, whole, window, export.NewTextLines(io.Discard), export.NewJSONLines(io.Discard)}
	for _, e := range exports {
		defer e.Abandon()
		subscribers = append(subscribers, e)
	}
	f := xpti.New()
	for _, s := range subscribers {
		subscription := f.Subscribe(s, subscriber.Options{})
		defer func() { require.NoError(t, subscription.Err()) }()
	}
	summary, err := recording.Replay(f, paths...)
	if err != nil {
		return summary, err
	}
	require.Empty(t, pairs.open)
	require.Zero(t, pairs.strays)
	for _, r := range []*report.Report{whole, window} {
		result := r.Result(summary)
		require.NoError(t, json.NewEncoder(io.Discard).Encode(result))
		require.NoError(t, result.WriteText(io.Discard, 3))
		require.NoError(t, result.WriteText(io.Discard, 0, report.Views()...))
		require.NoError(t, json.NewEncoder(io.Discard).Encode(report.Diff(whole.Result(summary), result)))
	}
	if !thorough {
		return summary, nil
	}
	require.NoError(t, whole.WriteHTML(io.Discard, "trace", summary, 0))
	for _, e := range exports {
		_, err := e.Finish(summary)
		require.NoError(t, err)
	}
	require.True(t, json.Valid(chrome.Bytes()))

	begins := xptitest.Matcher{}.Type(stream.RegionBegin, stream.TaskBegin)
	checked, err := xptitest.Check([]xptitest.Rule{
		xptitest.Never(xptitest.Region("there is none")),
		xptitest.Sequence(xptitest.Group("g", begins, begins.Lasting(0, time.Second))).Relaxed().Inside(begins).PerThread(),
	}, paths...)
	require.NoError(t, err)
	if !summary.Complete || summary.Skipped > 0 || summary.Unfinished {
		require.NotEqual(t, xptitest.Holds, checked.Outcomes[0].Verdict)
	}
	return summary, nil
}

const thoroughEvery = 8

// mendChecksums lets a change reach what lies behind them.
func mendChecksums(file []byte) {
	const headerSize = 52
	le := binary.LittleEndian
	for rest := file[min(len(file), tracefile.HeaderSize):]; len(rest) >= headerSize; {
		end := min(headerSize+int(le.Uint32(rest[40:])), len(rest))
		le.PutUint32(rest[44:], uint32(xxhash.Sum64(rest[headerSize:end])))
		le.PutUint32(rest[48:], uint32(xxhash.Sum64(rest[:48])))
		rest = rest[end:]
	}
}

func FuzzFile(f *testing.F) {
	paths, err := filepath.Glob("../adapter/*/testdata/*.weft")
	require.NoError(f, err)
	require.NotEmpty(f, paths)
	for _, path := range paths {
		f.Add(stream.Must(os.ReadFile(path)), true)
	}
	for source := range uint8(4) {
		f.Add(newScript(randomBytes(source, 300)).file(record.Source(source+1), source%2 == 0), false)
	}
	f.Fuzz(func(t *testing.T, file []byte, fix bool) {
		if file = bytes.Clone(file); fix {
			mendChecksums(file)
		}
		_, _ = readEveryWay(t, file, xxhash.Sum64(file)%thoroughEvery == 0)
	})
}

func randomBytes(seed uint8, n int) []byte {
	data := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(data)
	return data
}

func fuzzDecoder(f *testing.F, source record.Source) {
	for seed := range uint8(16) {
		f.Add(randomBytes(seed, 200<<(seed%5)), seed%4 == 0)
	}
	f.Fuzz(func(t *testing.T, data []byte, tail bool) {
		_, err := readEveryWay(t, newScript(data).file(source, tail), xxhash.Sum64(data)%thoroughEvery == 0)
		require.NoError(t, err)
	})
}

func FuzzOpenMP(f *testing.F) { fuzzDecoder(f, record.OMPT) }
func FuzzGo(f *testing.F)     { fuzzDecoder(f, record.Go) }
func FuzzKokkos(f *testing.F) { fuzzDecoder(f, record.Kokkos) }
func FuzzXPTI(f *testing.F)   { fuzzDecoder(f, record.XPTI) }
func FuzzNVTX(f *testing.F)   { fuzzDecoder(f, record.NVTX) }
func FuzzMPI(f *testing.F)    { fuzzDecoder(f, record.MPI) }

func FuzzSamples(f *testing.F) { fuzzDecoder(f, record.Sampler) }

// filesOfHosts has three hosts, whose clocks may be anything, tell of each other's messages.
func filesOfHosts(data []byte, second, third int64) (files [][]byte) {
	starts := []int64{0, second, third}
	for host, start := range starts {
		s := newScript(data[host*len(data)/len(starts) : (host+1)*len(data)/len(starts)])
		s.host, s.ranks, s.start = host, 2*len(starts), time.Unix(0, start)
		files = append(files, s.file(record.MPI, false))
	}
	return files
}

func FuzzClocks(f *testing.F) {
	for seed, start := range []int64{0, 1e3, -1e9, 1e13, 1 << 60, -1 << 60, math.MaxInt64, math.MinInt64} {
		f.Add(randomBytes(uint8(seed), 3000<<(seed%3)), start, start/3)
	}
	f.Fuzz(func(t *testing.T, data []byte, second, third int64) {
		files := filesOfHosts(data, second, third)
		_, err := readEveryWay(t, files[0], xxhash.Sum64(data)%thoroughEvery == 0, files[1:]...)
		require.NoError(t, err)

		paths := writeFiles(t, files...)
		var own []time.Duration // on each host's own clock
		var isFirst []bool      // of its file
		for _, path := range paths {
			for i, at := range timesHeard(t, path) {
				own = append(own, at)
				isFirst = append(isFirst, i == 0)
			}
		}
		corrected := timesHeard(t, paths...)
		require.Len(t, corrected, len(own))
		for i, at := range corrected {
			require.GreaterOrEqual(t, at, time.Duration(0))
			if !isFirst[i] {
				require.NotEqual(t, -1, cmp.Compare(own[i-1], own[i])*cmp.Compare(corrected[i-1], at), "the order has changed")
			}
		}
	})
}

func timesHeard(t *testing.T, paths ...string) (times []time.Duration) {
	f := xpti.New()
	f.Subscribe(subscriber.Func(func(n stream.Notification) { times = append(times, n.Time()) }), subscriber.Options{})
	_, err := recording.Replay(f, paths...)
	require.NoError(t, err)
	return times
}

func TestScriptsReachMessagesAndTheirClocks(t *testing.T) {
	l := timelineOf(t, everything, writeFiles(t, filesOfHosts(randomBytes(1, 12_000), 1e13, -1e13)...)...)
	matched := 0
	for message := range l.received {
		if _, wasSent := l.sent[message]; wasSent {
			matched++
		}
	}
	require.Greater(t, matched, 10)
	require.Contains(t, l.Notes[0], "were corrected")
}

// FuzzMixed has the runtimes share their tracks.
func FuzzMixed(f *testing.F) { fuzzDecoder(f, record.Sources) }
