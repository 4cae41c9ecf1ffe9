package godecode

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/weft/weft/internal/capture/goprobe"
)

func TestOnlyTheFirstEndCounts(t *testing.T) {
	s := newScript(t)
	s.notify(begin("a"), 7, 1)
	s.notify(end("a"), 7, 1)
	s.notify(end("a"), 8, 1)
	s.notify(end("a"), 7, 1)
	assert.Equal(t, []string{"1 on 7: app region_begin a #1", "2 on 7: app region_end a #1"}, s.Take())
	assert.Empty(t, s.Notes)

	s.write(goprobe.Notification, s.site(end("a")), uintAttr("sent", 4), 7, 1)
	assert.Empty(t, s.Take())
	assert.Equal(t, []string{`a span of "a" was ended twice, and the attributes of its second end are left out`}, s.Notes)
}

func TestASpanThatLacksItsBeginOrWasCutEndsOnce(t *testing.T) {
	s := newScript(t)
	s.notify(begin("cut"), 7, 1)
	s.Gap()
	for range 2 {
		s.notify(end("cut"), 7, 1)
		s.notify(end("early"), 7, 2)
	}
	assert.Len(t, s.Take(), 4)
}

func TestAfterAGapAKnownIDMayBeANewSpan(t *testing.T) {
	s := newScript(t)
	s.notify(begin("a"), 7, 1)
	s.notify(end("a"), 7, 1)
	s.Take()
	s.Gap()
	s.notify(end("a"), 7, 1)
	assert.Equal(t, []string{"3 on 7: app region_begin a #1 truncated", "3 on 7: app region_end a #1 truncated"}, s.Take())
}
