package forward

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/weft/weft/stream"
)

func TestOnlyTheFirstEndOfAHeadersSpanCounts(t *testing.T) {
	const instance = 9
	s := newScript(t)
	s.notify(1, stream.RegionBegin, "a", instance)
	s.notify(1, stream.RegionEnd, "", instance)
	s.notify(2, stream.RegionEnd, "", instance)
	assert.Len(t, s.Take(), 2)

	s.threads[1].Gap()
	s.notify(1, stream.RegionEnd, "", instance)
	assert.Len(t, s.Take(), 2, "its begin may have been lost")
}
