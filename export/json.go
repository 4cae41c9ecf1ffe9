package export

import (
	"fmt"
	"math"
	"strconv"

	"github.com/weft/weft/export/internal/encode"
	"github.com/weft/weft/payload"
	"github.com/weft/weft/stream"
)

type jsonFormat struct {
	host       string // of the last line
	quotedHost []byte
	places     map[*payload.Interned][]byte // of frames, without the closing brace
}

func (*jsonFormat) describe(n stream.Notification) []byte {
	text := fmt.Appendf(nil, `,"stream":%s,"type":%s,"kind":%s,`,
		encode.Quote(n.Stream().Name()), encode.Quote(n.Type().String()), encode.Quote(n.Kind().String()))
	return appendPlace(text, n.Payload().Payload())
}

func appendPlace(text []byte, p payload.Payload) []byte {
	text = fmt.Appendf(text, `"name":%s,"file":%s,"line":%d`, encode.Quote(p.Name), encode.Quote(p.File), p.Line)
	if p.Module != "" || p.Address != 0 {
		text = fmt.Appendf(text, `,"module":%s,"offset":%d`, encode.Quote(p.Module), p.Address)
	}
	return text
}

func (f *jsonFormat) appendLine(line []byte, n stream.Notification, description []byte) []byte {
	track := n.Track()
	line = strconv.AppendInt(append(line, `{"time_ns":`...), int64(n.Time()), 10)
	line = strconv.AppendInt(append(line, `,"pid":`...), int64(track.Process.PID), 10)
	if track.Process.Ranked {
		line = strconv.AppendInt(append(line, `,"rank":`...), int64(track.Process.Rank), 10)
	}
	if f.quotedHost == nil || track.Process.Host != f.host {
		f.host = track.Process.Host
		f.quotedHost = encode.Quote(f.host)
	}
	line = append(append(line, `,"host":`...), f.quotedHost...)
	line = strconv.AppendUint(append(line, `,"track":`...), track.ID, 10)
	line = encode.AppendAttrs(append(append(line, description...), `,"attrs":`...), n.Attrs(), math.MaxUint64)
	if stack := n.Stack(); stack != nil {
		line = f.appendStack(line, stack)
	}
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

// appendStack appends a list that starts with the innermost frame.
func (f *jsonFormat) appendStack(line []byte, stack *payload.Frame) []byte {
	line = append(line, `,"stack":[`...)
	for frame := stack; frame != nil; frame = frame.Caller {
		if frame != stack {
			line = append(line, ',')
		}
		line = append(line, f.describePlace(frame.Place)...)
		if frame.Inlined {
			line = append(line, `,"inlined":true`...)
		}
		line = append(line, '}')
	}
	return append(line, ']')
}

func (f *jsonFormat) describePlace(place *payload.Interned) []byte {
	if known := f.places[place]; known != nil {
		return known
	}
	if f.places == nil {
		f.places = make(map[*payload.Interned][]byte)
	}
	f.places[place] = appendPlace([]byte("{"), place.Payload())
	return f.places[place]
}
