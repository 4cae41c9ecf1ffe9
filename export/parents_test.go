package export_test

import (
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/pprof/profile"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/export"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/subscriber"
	"github.com/weft/weft/xpti"
)

func TestAProfilePutsSpansUnderTheirParents(t *testing.T) {
	path := traceOf(t, "parents.weft", func(s *xpti.Stream) {
		var others sync.WaitGroup
		ctx, request := s.Tracepoint(stream.Region, "request").Start(t.Context())
		queued := s.Tracepoint(stream.Function, "queued").BeginContext(ctx)
		render := s.Tracepoint(stream.Function, "render").BeginContext(ctx)
		others.Go(func() { queued.End() })
		others.Go(func() { s.Tracepoint(stream.Function, "fetch").BeginContext(ctx).End() })
		others.Wait()
		render.End()
		render.End()
		request.End()
		s.Tracepoint(stream.Function, "audit").BeginContext(ctx).End()
	})
	written, _ := exported(t, inParallel, export.NewPprof, subscriber.Selection{}, path)
	p, err := profile.ParseData(written)
	require.NoError(t, err)
	counts := make(map[string]int64)
	for _, s := range p.Sample {
		var stack []string
		for _, at := range slices.Backward(s.Location) {
			stack = append(stack, at.Line[0].Function.Name)
		}
		counts[strings.Join(stack, " > ")] += s.Value[0]
	}
	assert.Equal(t, map[string]int64{"request": 1, "request > queued": 1, "request > render": 1, "request > fetch": 1, "request > audit": 1}, counts)
}
