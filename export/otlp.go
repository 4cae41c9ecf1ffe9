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
//
// A span that package otelweft did not record is an internal one, in the scope that is its stream. Its
// parent is the one that it names, or else the span that it began in, passing over those that the
// selection hides. A parent that is not in the trace, or that ended some 65,000 spans earlier, is named
// but missing. The attribute error becomes the status Error, and an unsigned integer from 2^63 becomes
// text. A mark is an event of its span. If it is in none, or that has 1,024 already, it is a span of no
// length. Links after 1,024 are dropped and counted.
//
// IDs come from a span's own file, so they are the same in every export of that. They differ in a copy
// that `weft cut` made, and where clocks are corrected between hosts. A tree of Go's spans takes the trace ID
// of the first OpenTelemetry span beneath it, if that starts before the root ends and before 16 MiB of
// such trees are waiting.
//
// Jaeger 1.75 shows every span. It warns of a negative duration on one of no length, and of clock skew
// on one that runs outside its parent, as a task may.
func NewOTLP(w io.Writer, selection subscriber.Selection) *Export {
	return newOTLP(w, otlp.Protobuf, selection)
}

// NewOTLPJSON returns an export of the same as JSON, with one TracesData on each line.
// A line has about 256 KiB at most, unless a single span is larger.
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
