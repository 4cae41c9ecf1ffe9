package runtimetrace_test

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime/trace"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/examples/runtimetrace"
	"github.com/weft/weft/internal/native"
	"github.com/weft/weft/metadata"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/subscriber"
	"github.com/weft/weft/xpti"
)

func TestGosOwnToolReadsWhatWasBridged(t *testing.T) {
	native.Slow(t) // the first use compiles Go's trace tool
	f := xpti.New()
	f.Subscribe(new(runtimetrace.Bridge), subscriber.Options{})
	db := f.NewStream("db", "1")
	var recorded bytes.Buffer
	require.NoError(t, trace.Start(&recorded))
	ctx, query := db.Tracepoint(stream.Region, "query").Start(t.Context())
	db.Tracepoint(stream.Region, "scan").BeginContext(ctx, metadata.NewKey("rows").Int(3)).End()
	db.Tracepoint(stream.Signal, "miss").NotifyContext(ctx)
	query.End()
	trace.Stop()

	path := filepath.Join(t.TempDir(), "trace.out")
	require.NoError(t, os.WriteFile(path, recorded.Bytes(), 0o644))
	parsed, err := exec.Command("go", "tool", "trace", "-d=parsed", path).Output()
	require.NoError(t, err)
	var events []string
	for _, match := range regexp.MustCompile(`(?m) (Task\w+|Log) Time=\d+ (.*)$`).FindAllSubmatch(parsed, -1) {
		events = append(events, string(match[1])+" "+string(match[2]))
	}
	assert.Regexp(t, `^\[TaskBegin ID=1 .*"db/query" TaskBegin ID=2 Parent=1 .*"db/scan" Log Task=2 Category="rows" Message="3" `+
		`TaskEnd ID=2 .* Log Task=1 Category="signal" Message="db/miss" TaskEnd ID=1 `, events)
}
