package forward

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/weft/weft/internal/format/record"
	"github.com/weft/weft/stream"
)

// claimant takes the notifications of one stream and the records of one kind.
type claimant struct {
	stream string
	kind   record.Kind
	took   []string
}

func (c *claimant) Record(r *record.Record) {
	if r.Kind() == c.kind {
		c.took = append(c.took, "record")
	}
}

func (c *claimant) Notice(n *Notice) bool {
	if n.Stream != c.stream {
		return false
	}
	c.took = append(c.took, n.Payload.Name())
	return true
}

func (c *claimant) Gap() { c.took = append(c.took, "gap") }

func TestEachExtensionTakesItsOwnAndTheRestIsForwarded(t *testing.T) {
	first, second := &claimant{stream: "first", kind: Notification + 0xe0}, &claimant{stream: "second", kind: Notification + 0xf0}
	t.Cleanup(func() { extensions = nil })
	for _, c := range []*claimant{first, second} {
		extensions = append(extensions, Extension{NewHandler: func(*Process) func(*Thread) Handler {
			return func(*Thread) Handler { return c }
		}})
	}
	s := newScript(t)
	s.notifyOn("first", 1, stream.Signal, "a")
	s.notifyOn("second", 1, stream.Signal, "b")
	s.notifyOn("app", 1, stream.Signal, "c")
	s.threads[1].Record(newRecord(second.kind, 0))
	s.threads[1].Gap()
	assert.Equal(t, []string{"a", "gap"}, first.took)
	assert.Equal(t, []string{"b", "record", "gap"}, second.took)
	assert.Equal(t, []string{"3 on 1: app signal c"}, s.Take())
}
