package nvtx

import (
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/weft/weft/internal/format/record"
	_ "github.com/weft/weft/internal/seeded"
	"github.com/weft/weft/internal/source/adapter"
	"github.com/weft/weft/internal/source/adapter/adaptertest"
)

// The IDs of the strings that every script has.
const (
	a = 1 + iota
	b
	io
	empty
	undefined
)

// systemID is the system's ID of a track's thread.
func systemID(track uint64) uint64 { return 100 + track }

// script feeds written records to a decoder. Time passes by 1 before each step.
type script struct {
	*adaptertest.Process
	newThread func(*adapter.Track) adapter.Decoder
	threads   map[uint64]adapter.Decoder
}

func newScript(t *testing.T) *script {
	s := &script{Process: adaptertest.New(t), threads: make(map[uint64]adapter.Decoder)}
	for id, text := range map[uint32]string{a: "a", b: "b", io: "io", empty: ""} {
		s.Strings.Define(id, []byte(text))
	}
	s.newThread = newDecoder(s.Process.Process)
	return s
}

func (s *script) on(track uint64) adapter.Decoder {
	s.Now++
	if s.threads[track] == nil {
		t := s.NewTrack(track)
		t.ThreadID = systemID(track)
		s.threads[track] = s.newThread(t)
	}
	return s.threads[track]
}

func (s *script) write(track uint64, kind record.Kind, message uint32, args ...uint64) {
	s.on(track).Record(&record.Record{Header: record.NewHeader(kind, len(args), message), Args: args})
}

func (s *script) push(track uint64, message uint32, domain, level uint64) {
	s.write(track, push, message, domain, 0, level)
}

func (s *script) pop(track, domain, level uint64) { s.write(track, pop, 0, domain, level) }

func (s *script) exit(track uint64) {
	s.on(track).End()
	delete(s.threads, track)
}

// finish ends the process as a replay does, and returns all notifications.
func (s *script) finish() []string {
	s.Now++
	for _, end := range s.AtEnd {
		end()
	}
	for _, track := range slices.Sorted(maps.Keys(s.threads)) {
		s.threads[track].End()
	}
	return s.Take()
}

func TestEachThreadHasAStackInEachDomain(t *testing.T) {
	s := newScript(t)
	s.push(1, a, 0, 0)
	s.push(1, b, io, 0)
	s.push(2, b, 0, 0)
	s.pop(1, 0, 0)
	s.pop(2, 0, 0)
	s.pop(1, io, 0)
	assert.Equal(t, []string{
		"1 on 1: nvtx region_begin a #1",
		"2 on 1: nvtx region_begin b #2 domain=io",
		"3 on 2: nvtx region_begin b #3",
		"4 on 1: nvtx region_end a #1",
		"5 on 2: nvtx region_end b #3",
		"6 on 1: nvtx region_end b #2",
	}, s.finish())
}

func TestOnlyAStartedRangeOutlivesItsThread(t *testing.T) {
	s := newScript(t)
	s.write(1, start, a, 0, 0, 7)
	s.push(1, b, 0, 0)
	s.exit(1)
	s.write(2, end, 0, 0, 7)
	assert.Equal(t, []string{
		"1 on 1: nvtx region_begin a #1",
		"2 on 1: nvtx region_begin b #2",
		"3 on 1: nvtx region_end b #2 truncated",
		"4 on 1: nvtx region_end a #1",
	}, s.finish())
}

func TestATraceThatIsCutAtBothEnds(t *testing.T) {
	s := newScript(t)
	s.pop(1, io, 3)
	s.write(1, end, 0, 0, 7)
	s.push(1, a, io, 3)
	s.write(1, start, b, 0, 0, 8)
	assert.Equal(t, []string{
		"1 on 1: nvtx region_begin (unknown) #1 truncated",
		"1 on 1: nvtx region_end (unknown) #1 domain=io truncated",
		"2 on 1: nvtx region_begin (unknown) #2 truncated",
		"2 on 1: nvtx region_end (unknown) #2 truncated",
		"3 on 1: nvtx region_begin a #3 domain=io",
		"4 on 1: nvtx region_begin b #4",
		"5 on 1: nvtx region_end b #4 truncated",
		"5 on 1: nvtx region_end a #3 truncated",
	}, s.finish())
	assert.Empty(t, s.Notes)
}

func TestAfterAGapNoRangeEndsTwiceOrByAnothersPop(t *testing.T) {
	s := newScript(t)
	s.push(1, a, 0, 0)
	s.push(1, b, 0, 1)
	s.write(1, start, a, 0, 0, 7)
	s.on(1).Gap() // it holds the pop of level 1
	s.push(1, a, 0, 1)
	s.pop(1, 0, 1)
	s.on(1).Gap() // it holds a push of level 1
	s.pop(1, 0, 1)
	s.pop(1, 0, 0)
	s.write(2, end, 0, 0, 7)
	assert.Equal(t, []string{
		"1 on 1: nvtx region_begin a #1",
		"2 on 1: nvtx region_begin b #2",
		"3 on 1: nvtx region_begin a #3",
		"4 on 1: nvtx region_end b #2 truncated",
		"4 on 1: nvtx region_end a #1 truncated",
		"4 on 1: nvtx region_end a #3 truncated",
		"5 on 1: nvtx region_begin a #4",
		"6 on 1: nvtx region_end a #4",
		"8 on 1: nvtx region_begin (unknown) #5 truncated",
		"8 on 1: nvtx region_end (unknown) #5 truncated",
	}, s.finish())
}

func TestAPopWithoutAPushEndsNothing(t *testing.T) {
	s := newScript(t)
	s.push(1, a, io, 0)
	s.write(1, strayPop, 0)
	s.pop(1, io, 0)
	assert.Equal(t, []string{"1 on 1: nvtx region_begin a #1 domain=io", "3 on 1: nvtx region_end a #1"}, s.finish())
	require.Len(t, s.Notes, 1)
	assert.Contains(t, s.Notes[0], "no range to end")
}

func TestNamesAndAttributes(t *testing.T) {
	const garbage = 0xabababab << 32
	for want, r := range map[string][]uint64{ // the message, and then the arguments
		"(unnamed)":                  {empty},
		"(unknown) domain=(unknown)": {undefined, undefined},
		"a domain=io category=b":     {a, io, b, 0, 5},
		"a category=5":               {a, 0, 0, 0, 5},
		"a category=6":               {a, 0, empty, 0, 6},
		"a payload=4294967296":       {a, 0, 0, 0, 0, payloadUint64, 1 << 32},
		"a payload=-1":               {a, 0, 0, 0, 0, payloadInt64, math.MaxUint64},
		"a payload=0.25":             {a, 0, 0, 0, 0, payloadDouble, math.Float64bits(0.25)},
		"a payload=4294967295":       {a, 0, 0, 0, 0, payloadUint32, garbage | math.MaxUint32},
		"a payload=-2":               {a, 0, 0, 0, 0, payloadInt32, garbage | (math.MaxUint32 - 1)},
		"a payload=1.5":              {a, 0, 0, 0, 0, payloadFloat, garbage | uint64(math.Float32bits(1.5))},
		"b":                          {b, 0, 0, 0, 0, 0xdfbd0009, garbage}, // a structure
	} {
		s := newScript(t)
		s.write(1, mark, uint32(r[0]), r[1:]...)
		assert.Equal(t, []string{"1 on 1: nvtx signal " + want}, s.finish())
	}
}

func TestAMessageMayBeDefinedLate(t *testing.T) {
	s := newScript(t)
	s.write(1, mark, undefined)
	s.Strings.Define(undefined, []byte("late"))
	s.write(1, mark, undefined)
	s.write(1, mark, a, undefined) // the text is still there for a domain
	assert.Equal(t, []string{"1 on 1: nvtx signal (unknown)", "2 on 1: nvtx signal late", "3 on 1: nvtx signal a domain=late"}, s.finish())
}

func TestANameGoesToTheThreadThatItWasGivenTo(t *testing.T) {
	s := newScript(t)
	s.write(1, threadName, a, 0)
	s.write(2, threadName, b, systemID(1))
	s.write(2, threadName, io, systemID(3))
	s.write(2, threadName, io, systemID(4)) // it never has an event
	s.write(3, mark, a)
	assert.Equal(t, []string{
		"1 on 1: nvtx metadata a",
		"2 on 1: nvtx metadata b",
		"5 on 3: nvtx metadata io inferred",
		"5 on 3: nvtx signal a",
	}, s.finish())
}

func TestNamesOfSilentThreadsAreNotKeptWithoutBound(t *testing.T) {
	s := newScript(t)
	for track := range uint64(adapter.TracksOfProcess.Most + 1) {
		s.write(1, threadName, a, systemID(2+track))
	}
	assert.Len(t, s.threads[1].(*thread).threads.waiting, 1)
	assert.Len(t, s.Notes, 1)
}

func TestAnyRecordsGiveEachBeginOneEndOnItsTrack(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		s := newScript(t)
		tracks, small := rapid.Uint64Range(1, 3), rapid.Uint64Range(0, undefined)
		write := func(r *rapid.T) {
			kind := mark + record.Kind(rapid.IntRange(0, int(threadName-mark)+1).Draw(r, "kind"))
			s.write(tracks.Draw(r, "track"), kind, uint32(small.Draw(r, "message")), rapid.SliceOfN(small, 0, 7).Draw(r, "args")...)
		}
		r.Repeat(map[string]func(*rapid.T){
			"write": write, "write more": write, "write still more": write,
			"gap":  func(r *rapid.T) { s.on(tracks.Draw(r, "track")).Gap() },
			"exit": func(r *rapid.T) { s.exit(tracks.Draw(r, "track")) },
		})
		open := make(map[string]bool)
		for _, line := range s.finish() {
			fields := strings.Fields(line) // the time, "on", the track, the stream, the type, the name and the ID
			if !strings.HasPrefix(fields[4], "region_") {
				continue
			}
			span, begins := fields[2]+fields[5]+fields[6], fields[4] == "region_begin"
			require.NotEqual(r, begins, open[span], line)
			open[span] = begins
		}
		assert.NotContains(r, slices.Collect(maps.Values(open)), true)
	})
}
