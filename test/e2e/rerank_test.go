//go:build linux

package e2e

import (
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/format/record"
	"github.com/weft/weft/internal/format/tracefile"
	"github.com/weft/weft/internal/native"
)

// reranker copies a short trace of one process as one generation.
type reranker struct {
	rank        int
	definitions [2]tracefile.Encoder // the recorder's and the process's
	tracks      map[uint32]*tracefile.Encoder
}

func (r *reranker) Define(process uint32, definition *record.Record) {
	changed := *definition
	if changed.Kind() == record.Process {
		changed.Args = []uint64{changed.Arg(0), uint64(r.rank) + 1, changed.Arg(2)}
	}
	r.definitions[process].Add(&changed)
}

func (r *reranker) Records(_, track uint32, run []record.Record) {
	if r.tracks[track] == nil {
		r.tracks[track] = new(tracefile.Encoder)
	}
	for i := range run {
		r.tracks[track].Add(&run[i])
	}
}

// withRank returns a trace as another rank would have recorded it. Running thousands would take minutes.
func withRank(t *testing.T, path string, rank int) []byte {
	file, err := os.Open(path)
	require.NoError(t, err)
	defer file.Close()
	reader, err := tracefile.NewReader(file)
	require.NoError(t, err)
	r := &reranker{rank: rank, tracks: make(map[uint32]*tracefile.Encoder)}
	require.NoError(t, reader.Read(r))
	blocks := []tracefile.Block{r.definitions[1].Finish(tracefile.Block{Type: tracefile.Definitions, Process: 1})}
	for _, track := range slices.Sorted(maps.Keys(r.tracks)) {
		blocks = append(blocks, r.tracks[track].Finish(tracefile.Block{Type: tracefile.Records, Process: 1, Track: track}))
	}
	out := tracefile.AppendHeader(nil, reader.Start)
	for _, b := range append(blocks, tracefile.Block{Type: tracefile.FinalSeal, Sequence: uint32(len(blocks)), Last: reader.End()}) {
		out = b.Append(out)
	}
	return out
}

// peakMemory runs a command that must succeed. A child of this process would report
// this one's peak, if that is higher, so Python stands between them.
func (s *shell) peakMemory(command ...string) (stdout string, kiB int) {
	s.Helper()
	native.Require(s, "python3")
	const measure = "import os, resource, sys; status = os.spawnvp(os.P_WAIT, sys.argv[1], sys.argv[1:]);" +
		"print('', resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, end=''); sys.exit(status)"
	out := s.run("python3", append([]string{"-c", measure}, command...)...)
	require.Zero(s, out.status, out)
	last := strings.LastIndex(out.stdout, " ")
	kiB, err := strconv.Atoi(out.stdout[last+1:])
	require.NoError(s, err)
	return out.stdout[:last], kiB
}
