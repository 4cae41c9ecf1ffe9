package timeline

import (
	"strconv"

	"github.com/weft/weft/export/internal/traffic"
	"github.com/weft/weft/internal/trace/messages"
	"github.com/weft/weft/internal/trace/traits"
	"github.com/weft/weft/metadata"
)

// mostListed is how many messages one argument describes.
const mostListed = 32

// lists are the arguments that stand in for the instants inside a call.
var lists = []struct {
	role traits.Role
	key  metadata.Key
}{
	{traits.MessageSent, metadata.NewKey("messages_sent")},
	{traits.MessageReceived, metadata.NewKey("messages_received")},
	{traits.RequestCompleted, metadata.NewKey("requests_completed")},
	{traits.RequestAwaited, metadata.NewKey("requests_awaited")},
}

// appendMessages adds what a call did to its attributes, unless those say it already.
func appendMessages(attrs metadata.Set, steps []traffic.Step) metadata.Set {
	if namesPeer := attrs.Get(messages.KeyPeer).Kind() != metadata.KindNone; namesPeer && len(steps) == 1 {
		return attrs
	}
	for _, list := range lists {
		if text := listOf(list.role, steps); text != "" {
			attrs = append(attrs, list.key.String(text))
		}
	}
	return attrs
}

func listOf(role traits.Role, steps []traffic.Step) string {
	var text []byte
	count := 0
	for _, step := range steps {
		if step.Role != role {
			continue
		}
		count++
		if count > mostListed {
			continue
		}
		if count > 1 {
			text = append(text, "; "...)
		}
		text = appendOp(text, step)
	}
	if count > mostListed {
		return string(text) + "; and " + strconv.Itoa(count-mostListed) + " more"
	}
	return string(text)
}

// appendOp appends the likes of "to 3, tag 7, 800 bytes".
func appendOp(text []byte, step traffic.Step) []byte {
	op := step.Op
	switch op.Side {
	case traffic.Collective:
		return append(text, op.Operation...)
	case traffic.Send:
		text = append(text, "to "...)
	default:
		text = append(text, "from "...)
	}
	text = appendUnlessAny(text, op.Peer)
	text = appendUnlessAny(append(text, ", tag "...), op.Tag)
	if op.Side == traffic.Receive && step.Role == traits.RequestAwaited { // nothing has come
		return text
	}
	text = strconv.AppendUint(append(text, ", "...), op.Bytes, 10)
	return append(text, " bytes"...)
}

func appendUnlessAny(text []byte, n int32) []byte {
	if n == messages.Any {
		return append(text, "any"...)
	}
	return strconv.AppendInt(text, int64(n), 10)
}
