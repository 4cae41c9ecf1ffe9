package report_test

import (
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/weft/weft/adapter/kokkos"
	"github.com/weft/weft/metadata"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/subscriber"
)

func (s *script) block(of sort, label string, at time.Duration, address, bytes uint64, attrs ...metadata.Attr) {
	s.span(of, label, 1, at, at, append(attrs, stream.KeySpace.String("Host"), stream.KeyAddress.Uint(address), stream.KeyBytes.Uint(bytes))...)
}

func (s *script) copy(label string, at, length time.Duration, src, dst, bytes uint64, attrs ...metadata.Attr) {
	s.span(deepCopy, label, 1, at, at+length, append([]metadata.Attr{
		stream.KeySrcLabel.String("from"), stream.KeySrcSpace.String("Host"), stream.KeySrcAddress.Uint(src),
		stream.KeyDstLabel.String(label), stream.KeyDstSpace.String("Cuda"), stream.KeyDstAddress.Uint(dst), stream.KeyBytes.Uint(bytes),
	}, attrs...)...)
}

func TestWhatWasLiveAtThePeak(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		from := time.Duration(rapid.IntRange(0, 20).Draw(t, "from"))
		to := from + time.Duration(rapid.IntRange(1, 40).Draw(t, "length"))
		type block struct {
			label string
			bytes uint64
		}
		s, blocks, live, atPeak := threads(), make(map[uint64]block), make(map[string]uint64), make(map[string]uint64)
		var level, peak uint64
		for at := range time.Duration(60) {
			address := rapid.Uint64Range(1, 8).Draw(t, "address")
			if b, known := blocks[address]; known {
				s.block(deallocate, "a label that was cut", at, address, b.bytes)
				live[b.label], level = live[b.label]-b.bytes, level-b.bytes
				delete(blocks, address)
			} else {
				b = block{rapid.SampledFrom([]string{"a", "b", "c"}).Draw(t, "label"), rapid.Uint64Range(1, 100).Draw(t, "bytes")}
				s.block(allocate, b.label, at, address, b.bytes)
				blocks[address], live[b.label], level = b, live[b.label]+b.bytes, level+b.bytes
			}
			if at < from || at <= to && level > peak {
				peak, atPeak = level, maps.Clone(live)
			}
		}
		space := s.result(subscriber.Selection{From: from, To: to}).Memory[0]
		require.Equal(t, peak, space.Peak)
		for _, l := range space.Labels {
			require.Equal(t, atPeak[l.Name], l.AtPeak)
		}
	})
}

func TestOnlyWhatIsKnownToHaveLeakedIsALeak(t *testing.T) {
	end := func(s *script) { s.add(finalize, "Kokkos", 1, 100, 0, 0) }
	for title, test := range map[string]struct {
		then      func(s *script)
		selection subscriber.Selection
		want      []found
	}{
		"finalized":          {then: end, want: []found{{"leak", "grid", 3000}}},
		"killed":             {then: func(*script) {}},
		"a free may be lost": {then: func(s *script) { s.add(lost, "lost", 1, 50, 0, 0); end(s) }},
		"not by then":        {then: end, selection: subscriber.Selection{To: 50}},
		"another process":    {then: func(s *script) { s.process = new(stream.Process); end(s) }},
		"another runtime":    {then: func(s *script) { s.add(sort{"app", finalize.Origin}, "app", 1, 100, 0, 0) }},
		"freed after the end": {then: func(s *script) {
			end(s)
			s.block(deallocate, "grid", 200, 1, 0)
			s.block(deallocate, "grid", 200, 2, 0)
		}},
	} {
		t.Run(title, func(t *testing.T) {
			s := threads()
			s.block(deallocate, "never allocated", 0, 9, 64)
			s.block(allocate, "grid", 1, 1, 1000)
			s.block(allocate, "grid", 2, 2, 2000)
			s.block(allocate, "Kokkos::Serial::scratch_mem", 3, 3, 500, stream.KeyScratch.Bool(true))
			test.then(s)
			r := s.result(test.selection)
			assert.Equal(t, test.want, findingsOf(r))
			assert.Equal(t, uint64(3500), r.Memory[0].Peak)
		})
	}
}

func TestChurn(t *testing.T) {
	for title, test := range map[string]struct {
		rounds, together int
		bytes            uint64
		want             []found
	}{
		"over and over":  {20, 1, mib, []found{{"churn", "work", 20 * mib}}},
		"too seldom":     {19, 1, mib, nil},
		"too little":     {20, 1, mib / 2, nil},
		"many at a time": {9, 10, mib, nil},
	} {
		s := threads()
		for round := range time.Duration(test.rounds) {
			for i := range uint64(test.together) {
				s.block(allocate, "work", 2*round, i+1, test.bytes)
				s.block(deallocate, "work", 2*round+1, i+1, test.bytes)
			}
		}
		assert.Equal(t, test.want, findingsOf(s.result()), title)
	}
}

func TestTransfers(t *testing.T) {
	s := threads()
	for i := range time.Duration(10) {
		at := i * 10 * ms
		s.copy("again", at, 2*ms, 1, 100+uint64(i), 4*mib)
		s.copy("slices", at+2*ms, 2*ms, 200+uint64(i), 2, mib)
		s.copy("filled", at+4*ms, 2*ms, 3, 4, mib, kokkos.KeyFill.Bool(true))
		s.copy("itself", at+6*ms, 2*ms, 5, 5, mib, stream.KeyDstSpace.String("Host"))
	}
	r := s.result()
	assert.Equal(t, []found{{"repeated_copy", "again", 18 * ms}}, findingsOf(r))
	assert.Equal(t, uint64(36*mib), r.Findings[0].Bytes)
	assert.Zero(t, rowOf(t, r, "deep_copy", "itself").Bytes)
	_, text, _ := strings.Cut(textOf(t, r, 0, "transfers"), "\n\n")
	assert.Equal(t, `Transfers by label
   BYTES     TIME       RATE  COUNT  REPEATS  FROM         TO             KIND              WHERE  NAME
  40 MiB  20.0 ms  2.0 GiB/s     10        9  from (Host)  again (Cuda)   kokkos/deep_copy         again
  10 MiB  20.0 ms  500 MiB/s     10        0  from (Host)  slices (Cuda)  kokkos/deep_copy         slices
  10 MiB  20.0 ms  500 MiB/s     10        0  (fill)       filled (Cuda)  kokkos/deep_copy         filled

Copies by pair of spaces
   BYTES     TIME       RATE  COUNT  FROM  TO
  50 MiB  40.0 ms  1.2 GiB/s     20  Host  Cuda
`, text)
	assert.Empty(t, s.result(subscriber.Selection{From: 10 * ms}).Findings, "eight repeats are too few")
}

func TestOffloadedDataIsInTheCommonVocabulary(t *testing.T) {
	r := read(t, subscriber.Selection{}, "../adapter/ompt/testdata/offload.weft")
	require.Len(t, r.Memory, 1)
	assert.Equal(t, "device 0", r.Memory[0].Name)
	assert.Equal(t, []uint64{4000, 8123, 0}, []uint64{r.Memory[0].Peak, r.Memory[0].Allocated, r.Memory[0].Live})
	moved := make(map[string]uint64)
	for _, route := range r.Routes {
		moved[route.From+" to "+route.To] = route.Bytes
	}
	assert.Equal(t, map[string]uint64{"host to device 0": 8000, "device 0 to host": 8000}, moved)

	r = read(t, subscriber.Selection{}, "../adapter/ompt/testdata/fake_device.weft")
	require.Len(t, r.Routes, 1)
	assert.Equal(t, uint64(4096), r.Routes[0].Bytes, "the device's own record of a copy is no second copy")
}
