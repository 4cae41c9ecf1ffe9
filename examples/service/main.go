// Service is a pool of workers behind HTTP, with three problems that can be planted in it.
// It sends itself some requests and ends:
//
//	weft run -- go run ./examples/service -problem tail
//	weft run -- go run ./examples/service -problem tail -fixed
//
// With -listen it goes on, and serves traces of itself at /debug/weft?seconds=N.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/weft/weft/metadata"
	"github.com/weft/weft/wefthttp"
	"github.com/weft/weft/xpti"
)

const workers, clients = 4, 4

var (
	app       = xpti.NewStream("service", "1")
	keyTenant = metadata.NewKey("tenant")
)

func main() {
	problem := flag.String("problem", "tail", "plant this `problem`: tail, lock or gc")
	fixed := flag.Bool("fixed", false, "do the same work without the problem")
	requests := flag.Int("requests", 400, "send so many requests")
	listen := flag.String("listen", "", "serve at this `address`, and send requests until stopped")
	flag.Parse()
	newWork, isKnown := problems[*problem]
	if !isKnown {
		log.Fatalf("-problem takes tail, lock or gc, not %q", *problem)
	}

	address := *listen
	if address == "" {
		address = "127.0.0.1:0"
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		log.Fatal(err)
	}
	pool := startPool(workers, newWork(*fixed))
	server := &http.Server{Handler: routes(pool), ReadHeaderTimeout: time.Minute}
	go func() { log.Fatal(server.Serve(listener)) }()

	for again := true; again; again = *listen != "" {
		sendRequests("http://"+listener.Addr().String(), *requests)
	}
	pool.stop()
}

func routes(pool *pool) http.Handler {
	api := http.NewServeMux()
	api.HandleFunc("GET /items/{id}", func(w http.ResponseWriter, r *http.Request) {
		if err := pool.do(r.Context(), item{r.Header.Get("Tenant"), r.PathValue("id")}); errors.Is(err, errDamaged) {
			http.Error(w, err.Error(), http.StatusInternalServerError)
		}
	})
	traced := wefthttp.Middleware(xpti.Default(), api)

	all := http.NewServeMux()
	all.Handle("/debug/weft", wefthttp.Capture(xpti.Default()))
	all.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		// The request's span, and all that are begun in its context, get the tenant.
		traced.ServeHTTP(w, r.WithContext(xpti.Stash(r.Context(), keyTenant.String(r.Header.Get("Tenant")))))
	})
	return all
}

// sendRequests has each client wait for one answer before it asks for the next. One request in twenty is globex's.
func sendRequests(url string, requests int) {
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: clients}}
	defer client.CloseIdleConnections()
	ids := make(chan int)
	var running sync.WaitGroup
	for range clients {
		running.Go(func() {
			for id := range ids {
				tenant := []string{"acme", "initech", "umbrella"}[id%3]
				if id%20 == 10 {
					tenant = "globex"
				}
				if err := get(client, fmt.Sprint(url, "/items/", id), tenant); err != nil {
					log.Fatal(err)
				}
			}
		})
	}
	for id := range requests {
		ids <- id
	}
	close(ids)
	running.Wait()
}

func get(client *http.Client, url, tenant string) error {
	request, err := http.NewRequest(http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	request.Header.Set("Tenant", tenant)
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	_, err = io.Copy(io.Discard, response.Body)
	return errors.Join(err, response.Body.Close())
}
