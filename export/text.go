package export

import (
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/weft/weft/stream"
)

type textFormat struct{}

// word quotes text unless it is plainly one harmless word.
func word(text string) string {
	if text == "" || strings.ContainsFunc(text, func(r rune) bool { return r <= ' ' || r > unicode.MaxASCII-1 || r == '"' }) {
		return strconv.QuoteToGraphic(text)
	}
	return text
}

func (textFormat) describe(n stream.Notification) []byte {
	text := fmt.Appendf(nil, "%s %-13s %-13s %s", word(n.Stream().Name()), word(n.Type().String()), word(n.Kind().String()), word(n.Name()))
	if where := n.Payload().Payload().Location(); where != "" && where != n.Name() {
		text = fmt.Appendf(text, " at %s", word(where))
	}
	return text
}

func (textFormat) appendLine(line []byte, n stream.Notification, description []byte) []byte {
	at, track := n.Time(), n.Track()
	line = fmt.Appendf(line, "%d.%09d ", at/time.Second, at%time.Second)
	if track.Process.Ranked {
		line = fmt.Appendf(line, "r%d:", track.Process.Rank)
	}
	line = fmt.Appendf(line, "%d/%d %s", track.Process.PID, track.ID, description)
	for _, attr := range n.Attrs() {
		line = fmt.Appendf(line, " %s=%s", word(attr.Key.Name()), word(attr.Value.String()))
	}
	if n.Truncated() {
		line = append(line, " (truncated)"...)
	} else if n.Inferred() {
		line = append(line, " (inferred)"...)
	}
	return append(line, '\n')
}
