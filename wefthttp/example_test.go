package wefthttp_test

import (
	"log"
	"net/http"
	"time"

	"github.com/weft/weft/wefthttp"
	"github.com/weft/weft/xpti"
)

func ExampleStartFlightRecorder() {
	flight, err := wefthttp.StartFlightRecorder(xpti.Default(), wefthttp.FlightOptions{Last: 10 * time.Second})
	if err != nil {
		log.Fatal(err)
	}
	defer flight.Stop()
	http.Handle("/debug/weft/last", flight)

	log.Print(http.ListenAndServe("localhost:8080", nil))
}
