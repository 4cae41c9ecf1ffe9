package export_test

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weft/weft/export"
	"github.com/weft/weft/metadata"
	"github.com/weft/weft/recording"
	"github.com/weft/weft/report"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/subscriber"
	"github.com/weft/weft/xpti"
)

const awkward, awkwardAsText = "say \"hi\",\n<b>\xff\xfe\x1b[1m", "say \"hi\",\n<b>\ufffd\ufffd\x1b[1m"

// traceOf records what a program does on the stream "app", in a file of that name.
func traceOf(t *testing.T, name string, program func(*xpti.Stream)) string {
	file, err := os.Create(filepath.Join(t.TempDir(), name))
	require.NoError(t, err)
	defer file.Close()
	f := xpti.New()
	stop, err := recording.Self(f, file, recording.Options{})
	require.NoError(t, err)
	program(f.NewStream("app", "1"))
	require.NoError(t, stop())
	return file.Name()
}

// goTrace records goroutines, spans that overlap, memory, and awkward text.
func goTrace(t *testing.T) string { return traceOf(t, "go.weft", goProgram) }

func goProgram(s *xpti.Stream) {
	request, odd := s.Tracepoint(stream.Region, "request"), s.Tracepoint(stream.Task, awkward)
	allocate, release := s.Tracepoint(stream.MemAllocBegin, "buffer"), s.Tracepoint(stream.MemReleaseBegin, "buffer")
	var group sync.WaitGroup
	for range 3 {
		group.Go(func() {
			first := request.Begin()
			second := odd.Begin(metadata.NewKey("text").String(awkward), metadata.NewKey("big").Uint(1<<63+1),
				metadata.NewKey("less").Int(-5), metadata.NewKey("half").Float(0.5), metadata.NewKey("yes").Bool(true))
			first.End()
			second.End()
		})
	}
	group.Wait()
	outer := request.Begin()
	for address := range uint64(2) {
		allocate.Begin().End(stream.KeySpace.String("heap"), stream.KeyAddress.Uint(address+1), stream.KeyBytes.Uint(100))
	}
	release.Begin(stream.KeySpace.String("heap"), stream.KeyAddress.Uint(1)).End()
	outer.End()
}

// traces returns one of each sort. All but the first were recorded from real runtimes, or a fake device.
func traces(t *testing.T) []string {
	const ompt = "../adapter/ompt/testdata/"
	return []string{
		goTrace(t), ompt + "constructs.weft", ompt + "graph.weft", ompt + "fake_device.weft", "../adapter/kokkos/testdata/tuned.weft",
		"../test/e2e/testdata/released/v1.0.0/sycl.weft",
	}
}

// reading is a way to give traces to an export.
type reading func(t *testing.T, e *export.Export, paths []string) recording.Summary

func subscribed(t *testing.T, e *export.Export, paths []string) recording.Summary {
	return replay(t, e, paths)
}

func inParallel(t *testing.T, e *export.Export, paths []string) recording.Summary {
	summary, err := e.Replay(recording.ReplayOptions{}, paths...)
	require.NoError(t, err)
	return summary
}

func replay(t *testing.T, into subscriber.Subscriber, paths []string) recording.Summary {
	f := xpti.New()
	subscription := f.Subscribe(into, subscriber.Options{})
	summary, err := recording.Replay(f, paths...)
	require.NoError(t, err)
	require.NoError(t, subscription.Err())
	return summary
}

// run replays traces into an export and a report.
func run(t *testing.T, read reading, e *export.Export, selection subscriber.Selection, paths ...string) *report.Result {
	_, err := e.Finish(read(t, e, paths))
	require.NoError(t, err)
	r := report.New(report.Narrow(selection))
	result := r.Result(replay(t, r, paths))
	require.NotEmpty(t, result.Spans)
	return result
}

type format func(io.Writer, subscriber.Selection) *export.Export

func exported(t *testing.T, read reading, as format, selection subscriber.Selection, paths ...string) ([]byte, *report.Result) {
	var out bytes.Buffer
	result := run(t, read, as(&out, selection), selection, paths...)
	return out.Bytes(), result
}
