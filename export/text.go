package export

import (
	"github.com/weft/weft/internal/trace/dumpline"
	"github.com/weft/weft/stream"
)

type textFormat struct {
	dumpline.Format
	started bool
}

func (f *textFormat) describe(n stream.Notification) []byte {
	if !f.started {
		f.started = true
		f.Home = n.Track().Process.Host
	}
	return f.Describe(n.Point())
}

func (f *textFormat) appendLine(line []byte, n stream.Notification, description []byte) []byte {
	o := stream.Occurrence{Time: n.Time(), Track: n.Track(), Attrs: n.Attrs(), Stack: n.Stack(), Inferred: n.Inferred(), Truncated: n.Truncated()}
	return append(f.Append(line, description, &o), '\n')
}
