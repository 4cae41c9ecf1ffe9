package report_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/metadata"
	"github.com/weft/weft/report"
	"github.com/weft/weft/stream"
)

// call is a span of a made-up service. It lasts for its own time and then its children's, one after another.
type call struct {
	name     string
	own      time.Duration
	attrs    metadata.Set
	children []call
}

// serve writes a call on a track, and its children on the next.
func (s *script) serve(c call, track uint64, at time.Duration, parent uint64) time.Duration {
	id := s.newID()
	end := s.open(region, c.name, track, at, id, parent, c.attrs...)
	at += c.own
	for _, child := range c.children {
		at = s.serve(child, track+1, at, id)
	}
	end(at)
	return at
}

func service(requests int, request func(i int) call) *script {
	s, at := goroutines(), time.Duration(0)
	for i := range requests {
		at = s.serve(request(i), 1, at, 0)
	}
	return s
}

func tenant(name string) metadata.Set { return metadata.Set{keyTenant.String(name)} }

func TestATailNamesWhatSetsItApart(t *testing.T) {
	const head = "50 of 1000 (5%) took about 40.0 ms, against a median of 1.00 ms"
	// Each is given the number of a request, and how much longer it must take than 1 ms.
	for want, request := range map[string]func(i int, extra time.Duration) call{
		"": func(_ int, extra time.Duration) call { return call{name: "request", own: ms + extra} },
		"; 100% of them have tenant=7, against 0% of the rest; 100% of the extra time is in query > disk": func(i int, extra time.Duration) call {
			query := call{name: "query", own: 300 * us, children: []call{{name: "disk", own: 100*us + extra}}}
			attrs := metadata.Set{keyStatus.Int(200), keyRows.Int(int64(i)), keyTenant.Int(int64(i % 20))}
			return call{"request", 100 * us, attrs, []call{{name: "render", own: 500 * us}, query}}
		},
		"; about 100% of them have tenant=7 or 27, against 0% of the rest; most of the extra time is in no child span": func(i int, extra time.Duration) call {
			return call{"request", extra, tenant(fmt.Sprint(i % 40)), []call{{name: "query", own: ms}}}
		},
		"; 100% of them have tenant=true in query, against 0% of the rest; 100% of the extra time is in query": func(_ int, extra time.Duration) call {
			return call{name: "request", children: []call{{name: "query", own: ms + extra, attrs: tenant(fmt.Sprint(extra > 0))}}}
		},
		"; their rows averages 4497, against 599.6": func(i int, extra time.Duration) call {
			return call{name: "request", own: ms + extra, attrs: metadata.Set{keyRows.Int(int64(i) + int64((ms+extra)/(10*us)))}}
		},
		"; 100% of the extra time is in query, which runs 40 times in each, against 1": func(_ int, extra time.Duration) call {
			c := call{name: "request"}
			for range 1 + extra/ms {
				c.children = append(c.children, call{name: "query", own: ms})
			}
			return c
		},
	} {
		r := service(1000, func(i int) call {
			if i%20 == 7 {
				return request(i, 39*ms)
			}
			return request(i, 0)
		}).result()
		require.Len(t, r.Findings, 1, want)
		f := r.Findings[0]
		assert.Equal(t, []string{"tail", "request"}, []string{f.Kind, f.Name})
		assert.Regexp(t, "^"+want+"$", f.Message[min(len(head), len(f.Message)):])
		assert.Regexp(t, `^50 of 1000 \(5%\) took about (39|40)\.\d ms, against a median of 1.0\d ms`, f.Message)
		assert.InEpsilon(t, 50*39*ms, f.Cost, 0.01)
	}
}

func TestATailNamesTheWorkAndNotTheWaitForIt(t *testing.T) {
	s, at := goroutines(), time.Duration(0)
	for i := range time.Duration(100) {
		id, end := s.newID(), at+ms+i%20/19*39*ms
		finish := s.open(region, "request", 1, at, id, 0)
		s.open(awaiting, "await", 1, at, s.newID(), id)(end)
		s.open(job, "job", 2, at+us, s.newID(), id)(end)
		finish(end)
		at = end
	}
	require.Len(t, tailsOf(s.result()), 1)
	assert.Regexp(t, "is in job$", tailsOf(s.result())[0])
}

// skewed returns a length whose logarithm is normal.
func skewed(random *rand.Rand, median time.Duration, sigma float64) time.Duration {
	return time.Duration(float64(median) * math.Exp(sigma*random.NormFloat64()))
}

func tailsOf(r *report.Result) (messages []string) {
	for _, f := range r.Findings {
		if f.Kind == "tail" {
			messages = append(messages, f.Message)
		}
	}
	return messages
}

func TestATailIsFoundAmongNoiseAndManyValues(t *testing.T) {
	for _, requests := range []int{300, 30_000} {
		random := rand.New(rand.NewPCG(1, 2))
		r := service(requests, func(int) call {
			if random.IntN(20) == 0 {
				return call{name: "request", own: skewed(random, 40*ms, 0.3), attrs: tenant("big $(co)")}
			}
			return call{name: "request", own: skewed(random, ms, 0.6), attrs: tenant(fmt.Sprint(random.IntN(5000)))}
		}).result()
		require.Len(t, r.Findings, 1, requests)
		assert.Regexp(t, `\([3-7]%\) took .* about (9\d|100)% of them have tenant=big \$\(co\), against 0`, r.Findings[0].Message)
		assert.Contains(t, r.Findings[0].Remedy, "--where 'tenant=big $(co)'")
	}
}

func TestOrdinaryLengthsHaveNoTail(t *testing.T) {
	for name, length := range map[string]func(random *rand.Rand, i int) time.Duration{
		"exponential": func(r *rand.Rand, _ int) time.Duration { return time.Duration(r.ExpFloat64() * float64(ms)) },
		"skewed":      func(r *rand.Rand, _ int) time.Duration { return skewed(r, ms, 1) },
		"very skewed": func(r *rand.Rand, _ int) time.Duration { return skewed(r, ms, 1.5) },
		"Pareto's": func(r *rand.Rand, _ int) time.Duration {
			return time.Duration(float64(ms) * math.Pow(r.Float64(), -1/1.5))
		},
		"hit or miss":  func(_ *rand.Rand, i int) time.Duration { return ms + time.Duration(i%3/2)*40*ms },
		"a grid level": func(_ *rand.Rand, i int) time.Duration { return 100 * us << (2 * (i % 5)) },
		"brief":        func(_ *rand.Rand, i int) time.Duration { return us + time.Duration(i%20/19)*100*us },
	} {
		for seed := range uint64(20) {
			random := rand.New(rand.NewPCG(seed, 0))
			s := service(100<<(seed%6), func(i int) call {
				return call{name: "request", own: length(random, i), attrs: tenant(fmt.Sprint(i % 5))}
			})
			assert.Empty(t, tailsOf(s.result()), "%s, seed %d", name, seed)
		}
	}
}

func TestKernelsAndTheSpansOfParallelProgramsHaveNoTail(t *testing.T) {
	steps := func(of sort) *script {
		s, at := newScript(stream.ThreadTrack), time.Duration(0)
		for i := range time.Duration(200) {
			end := at + ms + i%20/19*39*ms
			s.span(of, "step", 1, at, end)
			at = end
		}
		return s
	}
	assert.Len(t, tailsOf(steps(region).result()), 1)
	assert.Empty(t, tailsOf(steps(kernel).result()))
	assert.Empty(t, tailsOf(steps(region).openMP(func() time.Duration { return time.Second }).result()))
}

func TestRareSlowSpansAreOutliersUnlessAnAttributeExplainsThem(t *testing.T) {
	for kind, slowTenant := range map[string]string{"outlier": "a", "tail": "b"} {
		r := service(1000, func(i int) call {
			if i%100 == 7 {
				return call{"request", 0, tenant(slowTenant), []call{{name: "query", own: 200 * ms}}}
			}
			return call{"request", 0, tenant("a"), []call{{name: "query", own: ms}}}
		}).result()
		require.Len(t, r.Findings, 1, kind)
		assert.Equal(t, kind, r.Findings[0].Kind)
	}
}

func TestATailIsOfAllProcessesAndOfTheSpansAskedFor(t *testing.T) {
	s := goroutines()
	for pid := range 2 {
		s.process = &stream.Process{PID: pid + 1}
		at := time.Duration(0)
		for i := range time.Duration(100) {
			isSlow := i % 20 / 19
			at = s.serve(call{"request", 0, tenant(fmt.Sprint(int(isSlow))), []call{{name: "query", own: ms + isSlow*39*ms}}}, 1, at, 0)
		}
	}
	require.Len(t, tailsOf(s.result()), 1)
	assert.Regexp(t, `^10 of 200 .* 100% of them have tenant=1, .* is in query$`, tailsOf(s.result())[0])
	assert.Empty(t, tailsOf(s.resultWith(report.Where("tenant", "0"))))
	assert.Len(t, tailsOf(s.resultWith(report.Where("tenant", "*"))), 1)
}
