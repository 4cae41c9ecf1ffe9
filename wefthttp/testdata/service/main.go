// This service raises numbered ticks while it captures itself over loopback. It writes the trace
// to its standard output, and the number of ticks to its standard error.
package main

import (
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"time"

	"github.com/weft/weft/metadata"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/wefthttp"
	"github.com/weft/weft/xpti"
)

var tick = xpti.NewStream("app", "1").Tracepoint(stream.Signal, "tick")

func main() {
	mux := http.NewServeMux()
	mux.Handle("/debug/weft", wefthttp.Capture(xpti.Default()))
	server := httptest.NewServer(wefthttp.Middleware(xpti.Default(), mux))
	defer server.Close()

	done := make(chan struct{})
	go func() {
		defer close(done)
		response, err := http.Get(server.URL + "/debug/weft?seconds=0.5")
		if err == nil {
			_, err = io.Copy(os.Stdout, response.Body)
		}
		if err != nil {
			log.Fatal(err)
		}
	}()
	for ticks := 0; ; ticks++ {
		select {
		case <-done:
			log.New(os.Stderr, "", 0).Print(ticks)
			return
		case <-time.After(time.Millisecond):
			tick.Notify(metadata.NewKey("n").Int(int64(ticks)))
		}
	}
}
