package export

import (
	"encoding/json"
	"fmt"
	"math"
	"strconv"

	"github.com/weft/weft/metadata"
	"github.com/weft/weft/stream"
)

type jsonFormat struct{}

func quote(text string) []byte {
	quoted, _ := json.Marshal(text) // a string cannot fail
	return quoted
}

func (jsonFormat) describe(n stream.Notification) []byte {
	p := n.Payload().Payload()
	text := fmt.Appendf(nil, `,"stream":%s,"type":%s,"kind":%s,"name":%s,"file":%s,"line":%d`,
		quote(n.Stream().Name()), quote(n.Type().String()), quote(n.Kind().String()), quote(p.Name), quote(p.File), p.Line)
	if p.Module != "" || p.Address != 0 {
		text = fmt.Appendf(text, `,"module":%s,"offset":%d`, quote(p.Module), p.Address)
	}
	return text
}

func (jsonFormat) appendLine(line []byte, n stream.Notification, description []byte) []byte {
	track := n.Track()
	line = strconv.AppendInt(append(line, `{"time_ns":`...), int64(n.Time()), 10)
	line = strconv.AppendInt(append(line, `,"pid":`...), int64(track.Process.PID), 10)
	line = strconv.AppendUint(append(line, `,"track":`...), track.ID, 10)
	line = append(append(line, description...), `,"attrs":{`...)
	for i, attr := range n.Attrs() {
		if i > 0 {
			line = append(line, ',')
		}
		line = appendValue(append(append(line, quote(attr.Key.Name())...), ':'), attr.Value)
	}
	line = append(line, '}')
	if n.ID() != 0 {
		line = strconv.AppendUint(append(line, `,"id":`...), n.ID(), 10)
	}
	if n.Parent() != 0 {
		line = strconv.AppendUint(append(line, `,"parent":`...), n.Parent(), 10)
	}
	if n.Inferred() {
		line = append(line, `,"inferred":true`...)
	}
	if n.Truncated() {
		line = append(line, `,"truncated":true`...)
	}
	return append(line, "}\n"...)
}

func appendValue(line []byte, v metadata.Value) []byte {
	f, _ := v.Float()
	switch kind := v.Kind(); {
	case kind == metadata.KindNone:
		return append(line, "null"...)
	case kind == metadata.KindString || kind == metadata.KindBytes || math.IsNaN(f) || math.IsInf(f, 0):
		return append(line, quote(v.String())...)
	default:
		return append(line, v.String()...)
	}
}
