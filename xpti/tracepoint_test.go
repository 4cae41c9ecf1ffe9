package xpti_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/weft/weft/metadata"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/subscriber"
	"github.com/weft/weft/xpti"
)

func TestAScopeNotifiesItsBeginAndEnd(t *testing.T) {
	f := xpti.New()
	query := f.NewStream("mydb", "1.0").Tracepoint(stream.Region, "query")
	var heard []string
	var ids []uint64
	f.Subscribe(subscriber.Func(func(n stream.Notification) {
		p := n.Payload().Payload()
		heard, ids = append(heard, fmt.Sprint(n.Type(), " ", p.File, ":", p.Line, " ", len(n.Attrs()))), append(ids, n.ID())
	}), subscriber.Options{})
	query.Begin(metadata.NewKey("rows").Int(3)).End()
	query.Begin().End()

	const where = " github.com/weft/weft/xpti_test/tracepoint_test.go:17 "
	assert.Equal(t, []string{"region_begin" + where + "1", "region_end" + where + "0"}, heard[:2])
	assert.True(t, ids[0] == ids[1] && ids[2] == ids[3] && ids[0] != ids[2], ids)
}
