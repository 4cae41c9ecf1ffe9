package sycl

import (
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/weft/weft/internal/format/record"
	_ "github.com/weft/weft/internal/seeded"
	"github.com/weft/weft/internal/source/adapter"
	"github.com/weft/weft/internal/source/forward"
	"github.com/weft/weft/metadata"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/subscriber"
	"github.com/weft/weft/xpti"
)

// script feeds made-up records to a decoder, and checks that each span that comes
// out has an ID of its own and one end.
type script struct {
	*adapter.Process
	t       require.TestingT
	threads [2]adapter.Decoder
	ids     map[string]uint64
	open    map[[2]uint64]stream.Notification
	lines   []string // spans in order of ending, and edges
	failure func() error
}

func newScript(t require.TestingT) *script {
	f := xpti.New()
	s := &script{t: t, ids: map[string]uint64{}, open: map[[2]uint64]stream.Notification{}}
	s.Process = &adapter.Process{
		Replay:   &adapter.Replay{Streams: f.Streams(), Payloads: f.Payloads(), Note: func(string) {}},
		Identity: new(stream.Process),
	}
	newThread := adapter.DecoderOf(record.XPTI)(s.Process)
	for i := range s.threads {
		s.threads[i] = newThread(&adapter.Track{Process: s.Process, Track: stream.Track{Process: s.Identity, ID: uint64(i)}})
	}
	s.failure = f.Subscribe(subscriber.Func(s.hear), subscriber.Options{}).Err
	return s
}

func (s *script) hear(n stream.Notification) {
	key := [2]uint64{n.ID(), uint64(n.Type() | 1)}
	begin, isOpen := s.open[key]
	switch {
	case n.Type() == stream.EdgeCreate:
		source, _ := n.Attrs().Get(stream.KeySource).Uint()
		target, _ := n.Attrs().Get(stream.KeyTarget).Uint()
		s.lines = append(s.lines, fmt.Sprintf("edge %d>%d", uint32(source), uint32(target)))
	case n.Type().IsBegin():
		require.False(s.t, isOpen)
		s.open[key] = n.Clone()
	case n.Type().IsEnd():
		require.True(s.t, isOpen)
		require.Equal(s.t, begin.Point().End(), n.Point())
		require.LessOrEqual(s.t, begin.Time(), n.Time())
		delete(s.open, key)
		mark := map[bool]string{true: " truncated"}[n.Truncated()]
		s.lines = append(s.lines, fmt.Sprintf("%v %s %d-%d on %d%s", n.Kind(), n.Name(), begin.Time(), n.Time(), n.Track().ID, mark))
	}
}

func (s *script) id(text string) uint64 {
	if s.ids[text] == 0 {
		s.ids[text] = uint64(len(s.ids) + 1)
		s.Strings.Define(uint32(s.ids[text]), []byte(text))
	}
	return s.ids[text]
}

func (s *script) write(thread int, kind record.Kind, site uint64, args ...uint64) {
	s.threads[thread].Record(&record.Record{Header: record.NewHeader(kind, len(args), uint32(site)), Args: args})
}

func (s *script) text(key, value string)          { s.write(0, forward.Attr+1, s.id(key), s.id(value)) }
func (s *script) number(key string, value uint64) { s.write(0, forward.Attr+3, s.id(key), value) }

// notify takes the instance, the event, its visit, the parent, the source and the target.
func (s *script) notify(now time.Duration, thread int, on string, t stream.Type, name string, ids ...uint64) {
	s.Now = now
	s.write(thread, forward.Notification, s.id(on), append([]uint64{s.id(name), 0, 0, 0, uint64(t), 0}, ids...)...)
}

// launch submits a kernel whose node and token are id, and whose event has the handle 100+id.
func (s *script) launch(now time.Duration, id uint64, name string, awaited ...uint64) {
	s.text("role", "command_group_node")
	s.number("from_source", 0)
	s.notify(now, 0, Stream, stream.NodeCreate, name, 1, id)
	s.notify(now, 0, Stream, stream.TaskBegin, name, 1, id)
	for _, handle := range awaited {
		s.write(0, awaits, 0, handle)
	}
	s.write(0, enqueue, 0, s.id("urEnqueueKernelLaunch"), id)
	s.write(0, enqueued, 0, id, 0, 100+id)
	s.notify(now, 0, Stream, stream.TaskEnd, name, 1, id)
}

func (s *script) finish() []string {
	for _, end := range s.AtEnd {
		end()
	}
	require.NoError(s.t, s.failure())
	require.Empty(s.t, s.open)
	return slices.DeleteFunc(s.lines, func(line string) bool { return line[:6] == "submit" })
}

func TestKernelsThatOverlapTakeLanesAndStayWithinWhatIsKnown(t *testing.T) {
	s := newScript(t)
	assert.False(t, s.ReportsLate)
	s.launch(10, 1, "a")
	assert.True(t, s.ReportsLate)
	s.launch(20, 2, "b")
	s.launch(30, 3, "c", 101, 102, 101, 999)
	s.launch(40, 4, "d")
	s.launch(50, 5, "e")
	s.Now = 100
	s.write(1, ran, 0, 1, 5, 45)
	s.write(1, ran, 0, 2, 1<<64-7, 30) // by the device's clock, before it was enqueued
	s.write(1, ran, 0, 3, 50, 35)      // and after it was found to be done
	s.write(1, ran, 0, 4)
	assert.Equal(t, []string{
		"edge 1>3", "edge 2>3",
		"kernel a 15-60 on 101000000", "kernel b 20-50 on 101000001", "kernel c 65-100 on 101000000",
		"kernel d 40-40 on 101000002 truncated", "kernel e 50-50 on 101000001 truncated",
	}, s.finish())
}

func TestCommandsOfAnInOrderQueueNeverOverlap(t *testing.T) {
	s := newScript(t)
	s.number("queue_id", 1)
	s.write(0, forward.Attr+5, s.id("is_inorder"), 1)
	s.notify(1, 0, Stream, stream.QueueCreate, "queue", 1, 9)
	s.launch(10, 1, "a")
	s.launch(20, 2, "b")
	s.Now = 100
	s.write(0, ran, 0, 1, 5, 30)
	s.write(0, ran, 0, 2, 22, 10) // by the device's clock, before the first had ended
	assert.Equal(t, []string{"kernel a 15-45 on 101000000", "kernel b 45-55 on 101000000"}, s.finish())
}

func TestThreadsThatShareAnEventEndTheirOwnSpans(t *testing.T) {
	s := newScript(t)
	s.notify(1, 0, "s", stream.TaskBegin, "team", 1, 7)
	s.notify(2, 1, "s", stream.TaskBegin, "team", 1, 7)
	s.notify(3, 0, "s", stream.TaskEnd, "team", 1, 7)
	s.notify(9, 1, "s", stream.TaskEnd, "team", 1, 7)
	assert.Equal(t, []string{"unknown team 1-3 on 0", "unknown team 2-9 on 1"}, s.finish())
}

func TestAnErrorEndsACommandThatWasBegunTwice(t *testing.T) {
	s := newScript(t)
	s.text("role", "command_group_node")
	s.notify(1, 0, Stream, stream.NodeCreate, "a", 1, 7)
	s.notify(2, 0, Stream, stream.TaskBegin, "a", 1, 7)
	s.notify(3, 0, Stream, stream.TaskBegin, "a", 1, 7)
	s.notify(4, 0, Stream, stream.Diagnostics, "failed")
	assert.Equal(t, []string{"submit a 3-4 on 0", "submit a 2-4 on 0"}, s.lines)
}

func TestSpansOfAnyStreamArePaired(t *testing.T) {
	s := newScript(t)
	s.notify(1, 0, "s", stream.TaskBegin, "moves", 1, 7)
	s.notify(2, 0, "s", stream.TaskBegin, "overlaps", 2, 7)
	s.notify(3, 1, "s", stream.TaskEnd, "", 1, 7)
	s.notify(4, 0, "s", stream.TaskEnd, "", 99, 7) // as tracepoint_scope_t::notify numbers them
	s.notify(5, 0, "s", stream.RegionBegin, "cut", 3)
	s.threads[0].Gap()
	s.notify(6, 0, "s", stream.RegionEnd, "", 3)
	s.notify(7, 1, "s", stream.RegionEnd, "alone", 4)
	s.notify(8, 1, "s", stream.WaitBegin, "endless", 5)
	s.threads[1].End()
	s.Now = 9
	assert.Equal(t, []string{
		"unknown moves 1-3 on 1", "unknown overlaps 2-4 on 0", "unknown cut 5-5 on 0 truncated",
		"unknown alone 7-7 on 1 truncated", "unknown endless 8-9 on 1 truncated",
	}, s.finish())
}

func TestAnyRecordsGiveWholeSpans(t *testing.T) {
	texts := []string{
		Stream, Stream, allocationStream, bufferStream, imageStream, CallStream, "other", "role", "from_source", "queue_id", "is_inorder",
		"memory_ptr", "memory_size", "memory_handle", "memory_object", "src_memory_ptr", "event", "enqueue_kernel_data",
		"node::memcpy", "urEnqueueUSMMemcpy", "urEnqueueKernelLaunch", "urUSMHostAlloc",
	}
	types := []uint64{2, 4, 4, 6, 10, 10, 11, 11, 16, 22, 23, 24, 25, 32, 33, 34, 35, 36, 37, 40, 42, 43, 126, 0x182, 0x183, 0xffff}
	rapid.Check(t, func(t *rapid.T) {
		s := newScript(t)
		for _, text := range texts {
			s.id(text)
		}
		text := rapid.SampledFrom(append(slices.Sorted(maps.Values(s.ids)), 0, 1, 1))
		small := rapid.SampledFrom([]uint64{0, 1, 2, 1 << 63})
		for range 200 {
			s.Now += 10
			thread, numbers := rapid.IntRange(0, 1).Draw(t, "thread"), rapid.SliceOfN(small, 0, 9).Draw(t, "numbers")
			switch kind := record.Kind(rapid.IntRange(0, 24).Draw(t, "kind")); {
			case kind < 6:
				s.write(thread, forward.Attr+kind, text.Draw(t, "key"), text.Draw(t, "value"))
			case kind == 6:
				s.threads[thread].Gap()
			case kind == 7:
				s.write(thread, enqueue, 0, append([]uint64{text.Draw(t, "function")}, numbers...)...)
			case kind < 16:
				s.write(thread, usmCall+kind-8, 0, numbers...)
			default:
				start := []uint64{text.Draw(t, "name"), 0, 0, 0, rapid.SampledFrom(types).Draw(t, "type"), 0}
				s.write(thread, forward.Notification, text.Draw(t, "stream")%8, append(start, numbers...)...)
			}
		}
		s.finish()
	})
}

func TestKernelsAreNamedAsTheProgramSpellsThem(t *testing.T) {
	for name, want := range map[string]string{
		"_ZTSN4demo4FillIiEE":          "demo::Fill<int>",
		"typeinfo name for demo::Spin": "demo::Spin",
		"typeinfo name for sycl::_V1::detail::__pf_kernel_wrapper<a::B<int> >":                                                        "a::B<int>",
		"typeinfo name for sycl::_V1::detail::RoundedRangeKernel<sycl::_V1::item<1, true>, 1, F<2> >":                                 "F<2>",
		"typeinfo name for sycl::_V1::detail::reduction::MainKrn<Dot, (sycl::_V1::detail::reduction::strategy)1>":                     "Dot (reduction)",
		"sycl::_V1::detail::NDRangeReduction<(s)1>::run<int, sycl::_V1::detail::loop<1, f(a, b)::{lambda(c)#1}>(d)::{lambda()#1}>(e)": "f(a, b)::{lambda(c)#1} (reduction)",
		"main::{lambda(sycl::_V1::handler&)#2}::operator()(sycl::_V1::handler&) const::{lambda()#1}":                                  "main::{lambda(sycl::handler&)#2}::{lambda()#1}",
		"_Znonsense": "_Znonsense",
	} {
		assert.Equal(t, want, readable(name))
	}
}

func TestAKernelIsKnownByItsSymbolAlone(t *testing.T) {
	for name, want := range map[string]bool{
		"typeinfo name for demo::Fill": true, "_ZTS6Kernel": true, "demo::__sycl_kernel_scale(float*)": true,
		"fill usm": false, "host task": false, "": false,
	} {
		assert.Equal(t, want, isKernel(&forward.Notice{Attrs: metadata.Set{rawKernelName.String(name)}}), name)
	}
}
