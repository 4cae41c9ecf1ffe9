package engine

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	_ "github.com/weft/weft/internal/seeded"
	"github.com/weft/weft/metadata"
	"github.com/weft/weft/payload"
	"github.com/weft/weft/recording"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/subscriber"
	"github.com/weft/weft/xpti"
)

// sample is an instant, or a span of some length.
type sample struct {
	name          string
	bytes, length uint64
}

// wish is a step, in a form that needs no engine.
type wish struct {
	pattern string
	bytes   int // or -1 for any
	atLeast uint64
	times   int
}

func (w wish) takes(s sample) bool {
	pattern := regexp.MustCompile("^" + strings.ReplaceAll(w.pattern, "*", ".*") + "$")
	return pattern.MatchString(s.name) && (w.bytes < 0 || uint64(w.bytes) == s.bytes) && s.length >= w.atLeast
}

func (w wish) matcher() *Matcher {
	m := &Matcher{Conditions: []Condition{Is(Name, w.pattern)}}
	if w.bytes >= 0 {
		m.Conditions = append(m.Conditions, Condition{Field: Attr, Attr: "bytes", Tests: []Test{Equal(metadata.IntValue(int64(w.bytes)))}})
	}
	if w.atLeast > 0 {
		m.Duration = &Bounds{w.atLeast, Unbounded}
	}
	return m
}

// tryAll tries every way to give each wish a sample of its own.
func tryAll(wishes []wish, samples []sample, ordered, exact bool) bool {
	if len(wishes) == 0 {
		return !exact || len(samples) == 0
	}
	for i, s := range samples {
		rest := slices.Concat(samples[:i], samples[i+1:])
		if ordered {
			rest = samples[i+1:]
		}
		if wishes[0].takes(s) && (i == 0 || !ordered || !exact) && tryAll(wishes[1:], rest, ordered, exact) {
			return true
		}
	}
	return false
}

func verdicts(t *rapid.T, samples []sample, rules ...*Rule) (holds []bool) {
	f, checker := xpti.New(), NewChecker(rules)
	subscription := f.Subscribe(checker, subscriber.Options{})
	s, now := stream.Must(f.Streams().Register("made up")), time.Duration(0)
	checker.Listening(s.Name())
	track := stream.Track{Process: new(stream.Process), ID: 1, Kind: stream.ThreadTrack}
	for i, sample := range samples {
		origin := stream.Origin{Type: stream.Signal, Payload: stream.Must(f.Payloads().Intern(payload.Payload{Name: sample.name}))}
		if sample.length > 0 {
			origin.Type = stream.Region
		}
		point := s.Point(origin)
		point.Replay(&stream.Occurrence{ID: uint64(i), Time: now, Track: track, Attrs: metadata.Set{stream.KeyBytes.Uint(sample.bytes)}})
		if now += time.Duration(sample.length); sample.length > 0 {
			point.End().Replay(&stream.Occurrence{ID: uint64(i), Time: now, Track: track})
		}
	}
	require.NoError(t, subscription.Err())
	for _, r := range checker.plain.runs { // not Finish, whose check of the names takes most of the time
		r.settleAll()
		verdict := checker.plain.outcome(r, &recording.Summary{Complete: true}).Verdict
		require.NotEqual(t, Unknown, verdict)
		holds = append(holds, verdict == Holds)
	}
	return holds
}

func TestAgainstBruteForce(t *testing.T) {
	names := rapid.SampledFrom([]string{"a", "ab", "b", "ba"})
	patterns := rapid.SampledFrom([]string{"*", "a*", "*a", "*b", "b*", "a", "ab", "*a*"})
	held := make([]int, 4)
	rapid.Check(t, func(t *rapid.T) {
		samples := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) sample {
			return sample{names.Draw(t, "name"), rapid.Uint64Range(0, 1).Draw(t, "bytes"), rapid.Uint64Range(0, 2).Draw(t, "length")}
		}), 0, 6).Draw(t, "samples")
		// Most steps are made to fit some sample, or nearly every rule would fail.
		var steps []Step
		var wishes []wish
		for _, model := range append(rapid.Permutation(samples).Draw(t, "order"), sample{name: "a"})[:max(1, len(samples)-rapid.IntRange(-1, 1).Draw(t, "fewer"))] {
			w := wish{times: rapid.SampledFrom([]int{1, 1, 1, 1, 1, 1, 1, 2}).Draw(t, "times"), bytes: -1}
			w.pattern = patterns.Filter(func(p string) bool { return wish{pattern: p, bytes: -1}.takes(model) }).Draw(t, "pattern")
			if rapid.Bool().Draw(t, "asks for bytes") {
				w.bytes = int(model.bytes)
			}
			w.atLeast = rapid.Uint64Range(0, model.length).Draw(t, "at least")
			steps, wishes = append(steps, Step{Matcher: w.matcher(), Times: w.times}), append(wishes, slices.Repeat([]wish{w}, w.times)...)
		}
		matching := len(slices.DeleteFunc(slices.Clone(samples), func(s sample) bool { return !wishes[0].takes(s) }))
		want := []bool{
			tryAll(wishes, samples, true, true), tryAll(wishes, samples, true, false),
			tryAll(wishes, samples, false, true), tryAll(wishes, samples, false, false), matching == 2,
		}
		require.Equal(t, want, verdicts(t, samples,
			&Rule{Sequence: steps}, &Rule{Sequence: steps, Relaxed: true}, &Rule{Set: steps}, &Rule{Set: steps, Relaxed: true},
			&Rule{Budgets: []Budget{{Matcher: steps[0].Matcher, Bounds: Bounds{2, 2}}}}))
		for i := range held {
			if want[i] {
				held[i]++
			}
		}
	})
	for _, n := range held {
		require.Greater(t, n, 20, "too few of the cases hold to tell anything")
	}
}
