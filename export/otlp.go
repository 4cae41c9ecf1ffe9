package export

import (
	"bufio"
	"io"

	"github.com/weft/weft/export/internal/otlp"
	"github.com/weft/weft/export/internal/spool"
	"github.com/weft/weft/recording"
	"github.com/weft/weft/subscriber"
)

// NewOTLP returns an export of OpenTelemetry's protocol, as one TracesData in protobuf.
// That is also the body of a request to an OTLP/HTTP endpoint.
func NewOTLP(w io.Writer, selection subscriber.Selection) *Export {
	return newOTLP(w, otlp.Protobuf, selection)
}

// NewOTLPJSON returns an export of the same as JSON, with one TracesData on each line.
func NewOTLPJSON(w io.Writer, selection subscriber.Selection) *Export {
	return newOTLP(w, otlp.JSON, selection)
}

func newOTLP(w io.Writer, encoding otlp.Encoding, selection subscriber.Selection) *Export {
	out, spools := bufio.NewWriterSize(w, bufferSize), spool.Beside(w)
	x := otlp.New(out, encoding, selection, spools)
	return &Export{format: x, cleanUp: spools.Close, finish: func(recording.Summary) ([]string, error) {
		x.Finish()
		return nil, out.Flush()
	}}
}
