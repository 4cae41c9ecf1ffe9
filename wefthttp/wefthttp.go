// Package wefthttp traces the requests of a Go service, and serves traces of it while it runs.
//
//	mux.Handle("/debug/weft", wefthttp.Capture(xpti.Default()))
//	err := http.ListenAndServe(address, wefthttp.Middleware(xpti.Default(), mux))
//
// Importing it registers no handler, starts nothing, and brings in no adapter and no C code.
// docs/services.md is the manual.
package wefthttp
