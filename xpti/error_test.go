package xpti_test

import (
	"errors"
	"io/fs"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/weft/weft/metadata"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/subscriber"
	"github.com/weft/weft/xpti"
)

func TestEndErrMarksOnlyFailures(t *testing.T) {
	rows := metadata.NewKey("rows").Int(3)
	for _, c := range []struct {
		err  error
		want metadata.Set
	}{
		{nil, metadata.Set{rows}},
		{errors.New("no such table"), metadata.Set{rows, stream.KeyError.String("no such table")}},
		{errors.New(""), metadata.Set{rows, stream.KeyError.String("error")}},
		{(*fs.PathError)(nil), metadata.Set{rows, stream.KeyError.String("<nil>")}},
	} {
		f := xpti.New()
		heard := listen(f, subscriber.Options{})
		f.NewStream("s", "1").Tracepoint(stream.Region, "query").Begin().EndErr(c.err, rows)
		xpti.Scope{}.EndErr(c.err)
		if assert.Len(t, *heard, 2) {
			assert.Equal(t, c.want, (*heard)[1].Attrs())
		}
	}
}
