package wefthttp

// A trace is whole in memory before its first byte is sent. So a client that is slow or gone
// holds that memory and its turn, and nothing that the service needs.

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/weft/weft/internal/capture/clock"
	"github.com/weft/weft/internal/capture/ring"
)

const (
	// maxClients is how many a handler serves at once.
	maxClients = 2

	// A client is dropped unless it takes each piece in time.
	sendPiece    = 128 << 10
	sendPatience = 10 * time.Second
)

// serviceSettings never have a request wait for the recorder.
func serviceSettings() ring.Settings {
	return ring.Settings{Clock: clock.Chosen(), Bytes: ring.DefaultBytes, DropWhenFull: true}
}

// turns has an element for each client that is being served.
type turns chan struct{}

// take answers the request itself if it returns false.
func (t turns) take(w http.ResponseWriter) bool {
	select {
	case t <- struct{}{}:
		return true
	default:
		w.Header().Set("Retry-After", "5")
		refuse(w, http.StatusTooManyRequests, "%d traces are being taken or sent already; try again when one is done", cap(t))
		return false
	}
}

func (t turns) release() { <-t }

func refuse(w http.ResponseWriter, status int, format string, args ...any) {
	http.Error(w, "weft: "+fmt.Sprintf(format, args...), status)
}

// isPlainGet answers the request itself if it returns false.
func isPlainGet(w http.ResponseWriter, r *http.Request) bool {
	if r.Method != http.MethodGet {
		w.Header().Set("Allow", http.MethodGet)
		refuse(w, http.StatusMethodNotAllowed, "use GET")
		return false
	}
	// The server reads a body before it sends a response, so one that never comes would hold a turn for ever.
	mayWaitForBody := r.ProtoMajor == 1 && r.ContentLength != 0
	if mayWaitForBody {
		refuse(w, http.StatusBadRequest, "send the request without a body")
	}
	return !mayWaitForBody
}

// send gives up silently, since only the client could be told.
func send(w http.ResponseWriter, parts [][]byte) {
	size := 0
	for _, part := range parts {
		size += len(part)
	}
	header := w.Header()
	header.Set("Content-Type", "application/octet-stream")
	header.Set("Content-Disposition", `attachment; filename="service.weft"`)
	header.Set("Content-Length", strconv.Itoa(size)) // so that a client notices a download that is cut
	header.Set("Cache-Control", "no-store")
	control := http.NewResponseController(w)
	for _, part := range parts {
		for piece := range slices.Chunk(part, sendPiece) {
			_ = control.SetWriteDeadline(time.Now().Add(sendPatience)) // if it cannot be set, the server's own holds
			if _, err := w.Write(piece); err != nil {
				return
			}
		}
	}
}
