package forward

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/format/record"
	"github.com/weft/weft/internal/source/adapter"
	"github.com/weft/weft/internal/source/adapter/adaptertest"
	"github.com/weft/weft/payload"
	"github.com/weft/weft/stream"
)

// script writes records to the decoders of threads 1 and 2, a notification each nanosecond.
type script struct {
	*adaptertest.Process
	threads map[int]*decoder
	ids     map[string]uint64
}

func newScript(t *testing.T) *script {
	s := &script{Process: adaptertest.New(t), threads: map[int]*decoder{}, ids: map[string]uint64{"": 0}}
	newThread := newDecoder(s.Process.Process)
	for _, thread := range []int{1, 2} {
		s.threads[thread] = newThread(s.NewTrack(uint64(thread))).(*decoder)
	}
	return s
}

// id returns that of a string.
func (s *script) id(text string) uint64 {
	if _, known := s.ids[text]; !known {
		s.ids[text] = uint64(len(s.ids))
		s.Strings.Define(uint32(s.ids[text]), []byte(text))
	}
	return s.ids[text]
}

func newRecord(kind record.Kind, site uint64, args ...uint64) *record.Record {
	return &record.Record{Header: record.NewHeader(kind, len(args), uint32(site)), Args: args}
}

func (s *script) attr(thread int, kind record.Kind, key string, bits uint64) {
	s.threads[thread].Record(newRecord(kind, s.id(key), bits))
}

// notify takes the instance, the event, its visit, the parent, the source and the target.
func (s *script) notify(thread int, t stream.Type, name string, ids ...uint64) {
	s.notifyOn("app", thread, t, name, ids...)
}

func (s *script) notifyOn(on string, thread int, t stream.Type, name string, ids ...uint64) {
	s.Now++
	args := append([]uint64{s.id(name), 0, 0, 0, uint64(t), 0}, ids...)
	s.threads[thread].Record(newRecord(Notification, s.id(on+"\x001"), args...))
}

func (s *script) endProcess() {
	for _, end := range s.AtEnd {
		end()
	}
}

// event is an ID such as weft's dispatcher gives.
const event = 5_000_000_000

func TestAttributesOfEveryTypeGoWithTheirThreadsNextNotification(t *testing.T) {
	s := newScript(t)
	s.attr(1, signedAttr, "signed", math.MaxUint64)
	s.attr(1, unsignedAttr, "unsigned", 2)
	s.attr(2, unsignedAttr, "other", 3)
	s.attr(1, floatingAttr, "floating", math.Float64bits(0.5))
	s.attr(1, booleanAttr, "boolean", 1)
	s.attr(1, binaryAttr, "binary", s.id("\x01\xff"))
	s.attr(1, stringAttr, "defined", s.id("text"))
	inline := newRecord(stringAttr, s.id("inline"))
	inline.Blob = []byte("blob")
	s.threads[1].Record(inline)
	s.notify(1, stream.Signal, "first")
	s.notify(1, stream.Signal, "second")
	s.notify(2, stream.Signal, "third")
	assert.Equal(t, []string{
		"1 on 1: app signal first signed=-1 unsigned=2 floating=0.5 boolean=true binary=01ff defined=text inline=blob",
		"2 on 1: app signal second",
		"3 on 2: app signal third other=3",
	}, s.Take())
}

func TestBriefsPairWithNotificationsAndSurviveDamage(t *testing.T) {
	s := newScript(t)
	brief := func(kind record.Kind, site, instance uint64) {
		s.Now++
		s.threads[1].Record(newRecord(kind, site, instance))
	}
	scope, app := s.id("\x07\x00\x00\x00\x08\x00\x00\x00scope\x00a.c\x00app\x001"), s.id("app\x001")
	s.attr(1, unsignedAttr, "rows", 3)
	brief(Brief, scope, 1)
	s.notify(1, stream.RegionBegin, "whole", 2)
	brief(BriefEnd, app, 2)
	s.notify(1, stream.RegionEnd, "", 1)
	brief(Brief, s.id("short"), 0)
	brief(Brief, 99, 0)
	assert.Equal(t, []string{
		"1 on 1: app region_begin scope #1 rows=3",
		"2 on 1: app region_begin whole #2",
		"3 on 1: app region_end whole #2",
		"4 on 1: app region_end scope #1",
		"5 on 1: (unknown) signal (unknown)",
		"6 on 1: (unknown) signal (unknown)",
	}, s.Take())
}

func TestAnEventsMetadataIsSortedAndKeptApartFromTheCommonKeys(t *testing.T) {
	s := newScript(t)
	for _, key := range []string{"z", "source", "a"} {
		s.attr(1, unsignedAttr, key, 1)
	}
	s.notify(1, stream.EdgeCreate, "edge", 1, event, 4, event+1, event+2, 7)
	assert.Equal(t, []string{
		"1 on 1: app edge_create edge #5000000000 parent=5000000001 instance=4 a=1 metadata.source=1 z=1 source=5000000002 target=4503599627370503",
	}, s.Take())
}

func TestSpansWithNoEventNestOnTheirThreadAndStream(t *testing.T) {
	s := newScript(t)
	s.notify(1, stream.RegionBegin, "outer")
	s.notify(1, stream.RegionBegin, "inner")
	s.notify(2, stream.RegionBegin, "beside")
	s.notifyOn("other", 1, stream.RegionBegin, "across")
	s.Take()
	s.notify(1, stream.RegionEnd, "")
	s.notify(1, stream.RegionEnd, "")
	s.notifyOn("other", 1, stream.RegionEnd, "")
	s.notify(2, stream.RegionEnd, "")
	s.endProcess()
	assert.Equal(t, []string{
		"5 on 1: app region_end inner #2",
		"6 on 1: app region_end outer #1",
		"7 on 1: other region_end across #4",
		"8 on 2: app region_end beside #3",
	}, s.Take())
}

func TestSpansWithInstancesEndInAnyOrderAndOnAnyThread(t *testing.T) {
	const spans = 40 // more than the table searches without its index
	s := newScript(t)
	for instance := uint64(1); instance <= spans; instance++ {
		s.notify(1, stream.TaskBegin, fmt.Sprint("task", instance), instance)
	}
	s.threads[1].End()
	s.Take()
	var want []string
	for instance := uint64(1); instance <= spans; instance++ {
		s.notify(2, stream.TaskEnd, "", instance)
		want = append(want, fmt.Sprintf("%d on 2: app task_end task%d #%[2]d", spans+instance, instance))
	}
	s.endProcess()
	assert.Equal(t, want, s.Take())
}

func TestAnEventsIDGoesToOneOpenSpanAtATime(t *testing.T) {
	s := newScript(t)
	s.notify(1, stream.TaskBegin, "a", 1, event)
	s.notify(2, stream.TaskBegin, "a", 1, event)
	s.notify(1, stream.TaskEnd, "a", 1, event)
	s.notify(1, stream.TaskBegin, "a", 2, event)
	s.notify(1, stream.TaskEnd, "a", 3, event) // as XPTI's helpers number it
	s.notify(2, stream.TaskEnd, "a", 1, event)
	assert.Equal(t, []string{
		"1 on 1: app task_begin a #5000000000 instance=0",
		"2 on 2: app task_begin a #1 instance=0",
		"3 on 1: app task_end a #5000000000 instance=0",
		"4 on 1: app task_begin a #5000000000 instance=0",
		"5 on 1: app task_end a #5000000000 instance=0",
		"6 on 2: app task_end a #1 instance=0",
	}, s.Take())
}

func TestAnEndWithNoBeginIsGivenOne(t *testing.T) {
	s := newScript(t)
	s.attr(1, unsignedAttr, "rows", 3)
	s.notify(1, stream.RegionEnd, "a", 0, 0, 0, event)
	assert.Equal(t, []string{
		"1 on 1: app region_begin a #1 parent=5000000000 truncated",
		"1 on 1: app region_end a #1 rows=3 truncated",
	}, s.Take())
}

func TestAGapClosesItsThreadsSpansOnceAndDropsItsAttributes(t *testing.T) {
	s := newScript(t)
	s.notify(2, stream.TaskBegin, "survives", 5)
	s.notify(1, stream.TaskBegin, "outer", 5)
	s.notify(1, stream.RegionBegin, "inner")
	s.attr(1, unsignedAttr, "lost", 1)
	s.Take()
	s.threads[1].Gap()
	s.notify(1, stream.Signal, "mark")
	s.notify(1, stream.RegionEnd, "")
	s.notify(1, stream.TaskEnd, "", 5)
	s.notify(2, stream.TaskEnd, "", 5)
	s.endProcess()
	assert.Equal(t, []string{
		"3 on 1: app region_end inner #3 truncated",
		"3 on 1: app task_end outer #2 truncated",
		"4 on 1: app signal mark",
		"7 on 2: app task_end survives #1",
	}, s.Take())
}

func TestACutClosesTheLatestSpanFirst(t *testing.T) {
	s := newScript(t)
	s.notify(1, stream.RegionBegin, "a")
	s.notify(2, stream.RegionBegin, "b")
	s.notify(1, stream.TaskBegin, "c", 9)
	s.Take()
	s.endProcess()
	assert.Equal(t, []string{
		"3 on 1: app task_end c #3 truncated",
		"3 on 2: app region_end b #2 truncated",
		"3 on 1: app region_end a #1 truncated",
	}, s.Take())
}

func TestUnwindingStopsAtASpanOfAnotherStream(t *testing.T) {
	s := newScript(t)
	s.notify(1, stream.RegionBegin, "outermost")
	s.notifyOn("other", 1, stream.RegionBegin, "between")
	s.notify(1, stream.RegionBegin, "innermost")
	s.Take()
	s.threads[1].Unwind(s.Stream("app", "1"))
	s.notify(1, stream.RegionEnd, "")
	assert.Equal(t, []string{"3 on 1: app region_end innermost #3 inferred"}, s.Take())
}

func TestATailLeavesOutAFirstNotificationThatMayLackAttributes(t *testing.T) {
	s := newScript(t)
	s.threads[1].Track.LacksStart, s.threads[2].Track.LacksStart = true, true
	s.attr(1, unsignedAttr, "last", 1)
	s.notify(1, stream.Signal, "in part")
	s.notify(1, stream.Signal, "whole")
	s.Now = time.Millisecond - 1
	s.notify(2, stream.Signal, "much later")
	assert.Equal(t, []string{"2 on 1: app signal whole", "1000000 on 2: app signal much later"}, s.Take())
}

func TestAPlaceIsNamedByItsTextItsLineOrItsAddress(t *testing.T) {
	const site, none = 100, math.MaxUint32
	s := newScript(t)
	s.Sites.Set(site, adapter.Site{Payload: s.Named("function")})
	for _, c := range []struct {
		name, file, position uint64
		want                 payload.Payload
	}{
		{s.id("a"), s.id("dir/f.c"), 7<<32 | 3, payload.Payload{Name: "a", File: "dir/f.c", Line: 3, Column: 7}},
		{s.id("a"), 0, none<<32 | none, payload.Payload{Name: "a"}},
		{0, s.id("dir/f.c"), 3, payload.Payload{Name: "f.c:3", File: "dir/f.c", Line: 3}},
		{site, 0, 0, payload.Payload{Name: "function"}},
		{0, 0, 0, payload.Payload{Name: adapter.Unknown}},
	} {
		n := s.threads[1].read(newRecord(Notification, s.id("app\x002"), c.name, c.file, 0, 0, uint64(stream.Signal), c.position))
		assert.Equal(t, c.want, n.Payload.Payload())
		assert.Equal(t, []string{"app", "2"}, []string{n.Stream, n.Version})
	}
}

func TestUserDefinedTypesArePairsNamedAfterTheirTool(t *testing.T) {
	s := newScript(t)
	for _, number := range []uint64{0x182, 0x183} {
		s.threads[1].Record(newRecord(Notification, s.id("app\x001"), s.id("a"), 0, s.id("forwarded"), 0, number))
	}
	assert.Equal(t, []string{"0 on 1: app forwarded_1_begin a #1", "0 on 1: app forwarded_1_end a #1"}, s.Take())
}

func TestWhatIsUndefinedIsUnknownUntilItIsDefined(t *testing.T) {
	const key, identity = 50, 51
	s := newScript(t)
	write := func() {
		s.threads[1].Record(newRecord(unsignedAttr, key, 1))
		s.threads[1].Record(newRecord(booleanAttr+1, key, 1)) // a kind that a later release added
		s.threads[1].Record(newRecord(Notification, identity))
	}
	write()
	s.Strings.Define(key, []byte("key"))
	s.Strings.Define(identity, []byte("app"))
	write()
	assert.Equal(t, []string{"0 on 1: (unknown) 0 (unknown) (unknown)=1", "0 on 1: app 0 (unknown) key=1"}, s.Take())
}

func TestAttributesPastTheLimitAreLeftOutWithANote(t *testing.T) {
	s := newScript(t)
	for range adapter.MaxAttrs + 1 {
		s.attr(1, unsignedAttr, "k", 1)
	}
	s.notify(1, stream.Signal, "mark")
	assert.Equal(t, []string{"1 on 1: app signal mark" + strings.Repeat(" k=1", adapter.MaxAttrs)}, s.Take())
	assert.Len(t, s.Notes, 1)
}

func TestPlacesThatLeftTheCacheComeBackTheSame(t *testing.T) {
	s := newScript(t)
	for range 2 {
		for i := range maxPlaces + 100 {
			name := fmt.Sprint("mark", i)
			s.notify(1, stream.Signal, name)
			require.Equal(t, []string{fmt.Sprintf("%d on 1: app signal %s", s.Now, name)}, s.Take())
		}
	}
	assert.Len(t, s.threads[1].places.slots, maxPlaces)
}

func TestANameCostsTheDecoderLittle(t *testing.T) {
	cost := adaptertest.BytesPerName(t, newDecoder, func(p *adapter.Process, d adapter.Decoder, number uint32, name string) {
		const identity = 0
		p.Strings.Define(identity, []byte("app\x001"))
		p.Strings.Define(number, []byte(name))
		for _, t := range []stream.Type{stream.RegionBegin, stream.RegionEnd} {
			d.Record(newRecord(Notification, identity, uint64(number), 0, 0, 0, uint64(t)))
		}
	})
	assert.Less(t, cost, 40)
}
