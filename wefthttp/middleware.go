package wefthttp

import (
	"bufio"
	"io"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/felixge/httpsnoop"

	"github.com/weft/weft/internal/goplace"
	"github.com/weft/weft/metadata"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/xpti"
)

// The attributes have OpenTelemetry's names.
var (
	keyMethod = metadata.NewKey("http.request.method")
	keyRoute  = metadata.NewKey("http.route")
	keyStatus = metadata.NewKey("http.response.status_code")
)

// Middleware makes each request that next serves a region on the stream "http" of f, and the
// current scope of the request's context. While that stream has no subscriber, it only calls next.
//
// The span is named by the pattern of its route, such as "GET /items/{id}", and never by its
// path. For that, next must be a [http.ServeMux], or the result must be registered with one. Other
// requests are named "request". The attributes are http.request.method, http.route and
// http.response.status_code. A status from 500, or a panic, sets [stream.KeyError], and the panic
// goes on unchanged. A method that is not standard is "_OTHER". There is no status if the handler hijacked
// the connection, or panicked before it sent one. The span's location is the handler's if that is a plain
// function, and otherwise that of the call of Middleware.
//
// If a mux further in gets the same request, spans named "request" still have http.route, and
// `weft report --by http.route` splits them.
//
// While the stream has a subscriber, next gets a copy of the request. Outer middleware still sees Pattern
// and a parsed form afterwards, but not PathValue. The ResponseWriter has just the optional methods of the
// server's, such as Flush and Hijack, and works with [http.ResponseController].
func Middleware(f *xpti.Framework, next http.Handler) http.Handler {
	s := f.NewStream("http", "1")
	return &middleware{next: next, stream: s, routes: newRoutes(s, goplace.Of(goplace.Caller(1)))}
}

type middleware struct {
	next   http.Handler
	stream *xpti.Stream
	routes *routes
}

func (m *middleware) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if !m.stream.Enabled() {
		m.next.ServeHTTP(w, r)
		return
	}
	pattern, handler := findRoute(m.next, r)
	ctx, scope := m.routes.tracepoint(pattern, handler).Start(r.Context(), keyMethod.String(methodOf(r)))
	inner := r.WithContext(ctx)
	var reply response
	defer func() { // it does not recover, so a panic reaches the server as it was
		handBack(r, inner)
		scope.End(reply.attrs(routeOf(inner, pattern))...)
	}()
	m.next.ServeHTTP(reply.watch(w), inner)
	reply.returned = true
}

// handBack leaves r as the handler has left its copy. Outer middleware reads the pattern and the
// form, and the server removes the files of an upload. What has not changed is not written,
// since other goroutines may be reading it.
func handBack(r, inner *http.Request) {
	if r.Pattern != inner.Pattern {
		r.Pattern = inner.Pattern
	}
	if r.MultipartForm != inner.MultipartForm {
		r.MultipartForm = inner.MultipartForm
	}
	if r.Form == nil && inner.Form != nil {
		r.Form = inner.Form
		r.PostForm = inner.PostForm
	}
}

var standardMethods = []string{
	http.MethodGet, http.MethodPost, http.MethodPut, http.MethodDelete, http.MethodPatch,
	http.MethodHead, http.MethodOptions, http.MethodConnect, http.MethodTrace,
}

// methodOf keeps clients from making up values.
func methodOf(r *http.Request) string {
	if slices.Contains(standardMethods, r.Method) {
		return r.Method
	}
	return "_OTHER"
}

// routeOf returns the path in the pattern that served r, which a mux further in may have found.
func routeOf(r *http.Request, expected string) string {
	pattern := r.Pattern
	if pattern == "" || mayEchoPath(r, pattern) {
		pattern = expected
	}
	if start := strings.IndexByte(pattern, '/'); start >= 0 {
		return pattern[start:]
	}
	return ""
}

// response is what a handler has done.
type response struct {
	status             int // 0 until it is sent
	hijacked, returned bool
}

// watch returns a writer with just the optional methods of w.
func (r *response) watch(w http.ResponseWriter) http.ResponseWriter {
	return httpsnoop.Wrap(w, httpsnoop.Hooks{
		WriteHeader: func(next httpsnoop.WriteHeaderFunc) httpsnoop.WriteHeaderFunc {
			return func(status int) {
				next(status)
				r.sent(status)
			}
		},
		Write: func(next httpsnoop.WriteFunc) httpsnoop.WriteFunc {
			return func(data []byte) (int, error) {
				r.sent(http.StatusOK)
				return next(data)
			}
		},
		ReadFrom: func(next httpsnoop.ReadFromFunc) httpsnoop.ReadFromFunc {
			return func(from io.Reader) (int64, error) {
				n, err := next(from)
				if n > 0 {
					r.sent(http.StatusOK)
				}
				return n, err
			}
		},
		Flush: func(next httpsnoop.FlushFunc) httpsnoop.FlushFunc {
			return func() {
				r.sent(http.StatusOK)
				next()
			}
		},
		Hijack: func(next httpsnoop.HijackFunc) httpsnoop.HijackFunc {
			return func() (net.Conn, *bufio.ReadWriter, error) {
				connection, buffers, err := next()
				r.hijacked = r.hijacked || err == nil
				return connection, buffers, err
			}
		},
	})
}

// sent keeps the first status that is final.
func (r *response) sent(status int) {
	isFinal := status >= http.StatusOK || status == http.StatusSwitchingProtocols
	if r.status == 0 && isFinal && !r.hijacked {
		r.status = status
	}
}

// attrs returns those of the span's end.
func (r *response) attrs(route string) []metadata.Attr {
	if r.returned {
		r.sent(http.StatusOK) // the server does, if the handler has not
	}
	attrs := make([]metadata.Attr, 0, 3)
	if route != "" {
		attrs = append(attrs, keyRoute.String(route))
	}
	if r.status != 0 {
		attrs = append(attrs, keyStatus.Int(int64(r.status)))
	}
	if !r.returned {
		attrs = append(attrs, stream.KeyError.String("panic"))
	} else if r.status >= http.StatusInternalServerError {
		attrs = append(attrs, stream.KeyError.String(strconv.Itoa(r.status)))
	}
	return attrs
}
