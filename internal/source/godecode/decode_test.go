package godecode

import (
	"encoding/binary"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/weft/weft/internal/capture/goprobe"
	"github.com/weft/weft/internal/format/record"
	"github.com/weft/weft/internal/source/adapter"
	"github.com/weft/weft/internal/source/adapter/adaptertest"
	"github.com/weft/weft/metadata"
	"github.com/weft/weft/payload"
	"github.com/weft/weft/stream"
)

// script writes records to a decoder, one a nanosecond.
type script struct {
	*adaptertest.Process
	adapter.Decoder
	sites map[goprobe.Point]uint32
}

func newScript(t *testing.T) *script {
	p := adaptertest.New(t)
	return &script{Process: p, Decoder: newDecoder(p.Process)(p.NewTrack(1)), sites: map[goprobe.Point]uint32{}}
}

func appendText(out []byte, text string) []byte {
	return append(binary.AppendUvarint(out, uint64(len(text))), text...)
}

// encode lays a point out as stored traces have it.
func encode(p goprobe.Point) (out []byte) {
	paired := map[bool]uint64{true: 1}[p.Paired]
	for _, n := range []uint64{uint64(p.Type.Value), uint64(p.Kind.Value), paired, uint64(p.Activity), uint64(p.Payload.Line), 0, 0} {
		out = binary.AppendUvarint(out, n)
	}
	for _, text := range []string{p.Stream, p.Version, p.Type.Vendor, p.Type.Name, p.Kind.Vendor, p.Kind.Name, p.Payload.Name} {
		out = appendText(out, text)
	}
	return out
}

func at(on string, t stream.Type, name string) goprobe.Point {
	return goprobe.Point{Stream: on, Type: goprobe.Number{Value: uint16(t)}, Payload: payload.Payload{Name: name}}
}

func begin(name string) goprobe.Point { return at("app", stream.RegionBegin, name) }
func end(name string) goprobe.Point   { return at("app", stream.RegionEnd, name) }

// site defines p again, as each generation does.
func (s *script) site(p goprobe.Point) uint32 {
	if s.sites[p] == 0 {
		s.sites[p] = uint32(len(s.sites) + 1)
	}
	s.Strings.Define(s.sites[p], encode(p))
	return s.sites[p]
}

func (s *script) write(kind record.Kind, site uint32, blob []byte, args ...uint64) {
	s.Now++
	s.Record(&record.Record{Header: record.NewHeader(kind, len(args), site), Args: args, Blob: blob})
}

// notify takes the goroutine, the ID and the parent.
func (s *script) notify(p goprobe.Point, args ...uint64) {
	s.write(goprobe.Notification, s.site(p), nil, args...)
}

func uintAttr(name string, n uint64) []byte {
	return binary.AppendUvarint(append(appendText(nil, name), byte(metadata.KindUint)), n)
}

func TestEachNotificationGoesBackToItsGoroutine(t *testing.T) {
	s := newScript(t)
	s.write(goprobe.Notification, s.site(begin("a")), uintAttr("rows", 3), 7, 1, 9)
	s.notify(at("app", stream.Signal, "mark"), 8)
	s.write(goprobe.Notification, s.site(end("a")), uintAttr("sent", 4), 7, 1)
	s.End()
	assert.Equal(t, []string{
		"1 on 7: app region_begin a #1 parent=9 rows=3",
		"2 on 8: app signal mark",
		"3 on 7: app region_end a #1 sent=4",
	}, s.Take())
	assert.Empty(t, s.Notes)
}

func TestSpansEndInAnyOrderAndOnAnyGoroutine(t *testing.T) {
	const spans = 40 // more than the table searches without its index
	s := newScript(t)
	var want []string
	for id := uint64(1); id <= spans; id++ {
		s.notify(begin("a"), 7, id)
	}
	s.Take()
	for id := uint64(1); id <= spans; id++ {
		s.notify(end("a"), 8, id)
		want = append(want, fmt.Sprintf("%d on 8: app region_end a #%d", spans+id, id))
	}
	s.End()
	assert.Equal(t, want, s.Take())
}

func TestSpansWithNoIDNestOnTheirGoroutine(t *testing.T) {
	s := newScript(t)
	s.notify(begin("outer"), 7)
	s.notify(begin("inner"), 7)
	s.notify(begin("numbered"), 9, 8)
	s.Take()
	s.notify(end("stray"), 8)
	s.notify(end("inner"), 7)
	s.End()
	assert.Equal(t, []string{
		"4 on 8: app region_begin stray truncated",
		"4 on 8: app region_end stray truncated",
		"5 on 7: app region_end inner",
		"5 on 9: app region_end numbered #8 truncated",
		"5 on 7: app region_end outer truncated",
	}, s.Take())
}

func TestAnEndOfAnotherTypeClosesNothing(t *testing.T) {
	s := newScript(t)
	s.notify(begin("a"), 7, 1)
	s.write(goprobe.Notification, s.site(at("app", stream.TaskEnd, "b")), uintAttr("sent", 4), 7, 1)
	s.notify(end("a"), 7, 1)
	assert.Equal(t, []string{
		"1 on 7: app region_begin a #1",
		"2 on 7: app task_begin b #1 truncated",
		"2 on 7: app task_end b #1 sent=4 truncated",
		"3 on 7: app region_end a #1",
	}, s.Take())
}

func TestAGapClosesEverySpanOnce(t *testing.T) {
	s := newScript(t)
	s.notify(begin("a"), 7, 1)
	s.notify(begin("b"), 8, 2)
	s.Take()
	s.Gap()
	s.notify(end("a"), 7, 1)
	s.notify(begin("c"), 8, 2)
	s.notify(end("c"), 8, 2)
	s.notify(end("b"), 8, 2)
	s.End()
	assert.Equal(t, []string{
		"2 on 8: app region_end b #2 truncated",
		"2 on 7: app region_end a #1 truncated",
		"4 on 8: app region_begin c #2",
		"5 on 8: app region_end c #2",
	}, s.Take())
}

func TestSwitchingOffClosesOnlyWhatMayGoUnrecorded(t *testing.T) {
	const (
		other  = "4 on 7: other region_end a truncated"
		region = "4 on 7: app region_end b truncated"
		task   = "4 on 7: app task_end c truncated"
	)
	for off, want := range map[goprobe.Point][]string{
		at("", 0, ""):                   {task, region, other, "4 on 0: weft diagnostics *"},
		at("app", 0, ""):                {task, region, "4 on 0: weft diagnostics app"},
		at("other", 0, ""):              {other, "4 on 0: weft diagnostics other"},
		at("app", stream.TaskBegin, ""): {task, "4 on 0: weft diagnostics app"},
	} {
		s := newScript(t)
		s.notify(at("other", stream.RegionBegin, "a"), 7)
		s.notify(begin("b"), 7)
		s.notify(at("app", stream.TaskBegin, "c"), 7)
		s.Take()
		s.write(goprobe.SwitchOff, s.site(off), nil)
		assert.Equal(t, want, s.Take())
		assert.Len(t, s.Notes, 1)
	}
}

func TestAPointWithNoPayloadCanAlsoNameWhatIsSwitchedOff(t *testing.T) {
	s := newScript(t)
	nameless := at("app", stream.Signal, "")
	s.notify(nameless, 7)
	s.write(goprobe.SwitchOff, s.site(nameless), nil)
	assert.Equal(t, []string{"1 on 7: app signal ", "2 on 0: weft diagnostics app"}, s.Take())
}

func TestUserDefinedTypesAreKnownByName(t *testing.T) {
	s := newScript(t)
	point := at("app", 0, "a")
	point.Paired = true
	for _, value := range []uint16{0x1280, 0x1281} { // as the traced process numbered them
		point.Type = goprobe.Number{Value: value, Vendor: "godecode", Name: "query"}
		s.notify(point, 7, 1)
	}
	assert.Equal(t, []string{"1 on 7: app query_begin a #1", "2 on 7: app query_end a #1"}, s.Take())
}

func TestAPointMayBeDefinedOnlyLater(t *testing.T) {
	s := newScript(t)
	s.write(goprobe.Notification, 1, nil)
	s.notify(at("app", stream.Signal, "mark"), 7)
	assert.Equal(t, []string{"1 on 0: (unknown) 0 (unknown)", "2 on 7: app signal mark"}, s.Take())
}

func TestWhatIsMalformedIsLeftOut(t *testing.T) {
	s := newScript(t)
	mark := s.site(at("app", stream.Signal, "mark"))
	s.write(goprobe.Notification, mark, append(uintAttr("whole", 1), uintAttr("cut", 1)[:3]...), 7)
	s.write(goprobe.SwitchOff+1, mark, nil, 7) // a kind that a later release added
	s.Strings.Define(9, encode(at("app", stream.Signal, "cut"))[:12])
	s.write(goprobe.Notification, 9, nil, 7)
	assert.Equal(t, []string{"1 on 7: app signal mark whole=1", "3 on 7: app signal "}, s.Take())
}

func TestAttributesPastTheLimitAreLeftOutWithANote(t *testing.T) {
	s := newScript(t)
	blob := strings.Repeat(string(uintAttr("k", 1)), adapter.MaxAttrs+1)
	s.write(goprobe.Notification, s.site(at("app", stream.Signal, "mark")), []byte(blob), 7)
	assert.Equal(t, []string{"1 on 7: app signal mark" + strings.Repeat(" k=1", adapter.MaxAttrs)}, s.Take())
	assert.Len(t, s.Notes, 1)
}

func TestANameCostsTheDecoderLittle(t *testing.T) {
	cost := adaptertest.BytesPerName(t, newDecoder, func(p *adapter.Process, d adapter.Decoder, number uint32, name string) {
		for i, point := range []goprobe.Point{begin(name), end(name)} {
			site := 2*number + uint32(i)
			p.Strings.Define(site, encode(point))
			d.Record(&record.Record{Header: record.NewHeader(goprobe.Notification, 2, site), Args: []uint64{7, 1}})
		}
	})
	assert.Less(t, cost, 40)
}
