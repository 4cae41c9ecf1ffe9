package wefthttp

import (
	"cmp"
	"net/http"
	"reflect"
	"strings"

	"github.com/puzpuzpuz/xsync/v3"

	"github.com/weft/weft/internal/goplace"
	"github.com/weft/weft/payload"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/xpti"
)

// routes has a tracepoint for each pattern that has been requested. Patterns come from the
// program and not from its clients, so they are few. It is safe for concurrent use.
type routes struct {
	stream    *xpti.Stream
	installed payload.Payload // where the middleware was made
	byPattern *xsync.MapOf[string, *xpti.Tracepoint]
}

func newRoutes(s *xpti.Stream, installed payload.Payload) *routes {
	return &routes{stream: s, installed: installed, byPattern: xsync.NewMapOf[string, *xpti.Tracepoint]()}
}

// findRoute returns the pattern that r matches, if that can be known before next has
// run, and the handler of that pattern.
func findRoute(next http.Handler, r *http.Request) (pattern string, handler http.Handler) {
	pattern, handler = r.Pattern, next
	if mux, isMux := next.(*http.ServeMux); isMux {
		handler, pattern = mux.Handler(r)
	}
	if mayEchoPath(r, pattern) {
		pattern = ""
	}
	return pattern, handler
}

// mayEchoPath is true of the one case in which a mux gives a client's path, cleaned, as the
// pattern: a CONNECT that it redirects to a trailing slash.
func mayEchoPath(r *http.Request, pattern string) bool {
	return r.Method == http.MethodConnect && strings.HasSuffix(pattern, "/")
}

func (rs *routes) tracepoint(pattern string, handler http.Handler) *xpti.Tracepoint {
	t, _ := rs.byPattern.LoadOrCompute(pattern, func() *xpti.Tracepoint {
		place := rs.installed
		if own, known := placeOf(handler); known && pattern != "" {
			place = own
		}
		return rs.stream.Tracepoint(stream.Region, cmp.Or(pattern, "request"), xpti.At(place))
	})
	return t
}

// placeOf finds a handler that is a function of the program's.
func placeOf(handler http.Handler) (place payload.Payload, known bool) {
	function, isFunction := handler.(http.HandlerFunc)
	if !isFunction {
		return place, false
	}
	place = goplace.Of(reflect.ValueOf(function).Pointer() + 1) // as if its first instruction were a call
	isMethodValue := strings.HasSuffix(place.Name, "-fm")
	return place, !isMethodValue && !strings.HasPrefix(place.File, "net/http/")
}
