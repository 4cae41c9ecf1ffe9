package export

import (
	"github.com/weft/weft/export/internal/otf2"
	"github.com/weft/weft/subscriber"
)

// NewOTF2 returns an export of an OTF2 archive into a folder, which it makes if need be. Readers
// open traces.otf2 there. The archive takes the place of an earlier export. If other files have
// its names, the error is an [io/fs.ErrExist]. docs/otf2.md describes it.
//
// Unlike the other exports, it keeps a span that has not ended by [Export.Finish], as truncated.
func NewOTF2(dir string, selection subscriber.Selection) (*Export, error) {
	a, err := otf2.New(dir, selection)
	if err != nil {
		return nil, err
	}
	return &Export{format: a, finish: a.Finish, cleanUp: a.Abandon, interrupt: a.Abandon}, nil
}
