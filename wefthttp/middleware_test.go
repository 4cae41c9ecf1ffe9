package wefthttp_test

import (
	"bytes"
	"fmt"
	"io"
	"log"
	"mime/multipart"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/stream"
	"github.com/weft/weft/subscriber"
	"github.com/weft/weft/wefthttp"
	"github.com/weft/weft/xpti"
)

// notifications has all that a framework has raised, and that the test has yet to take.
type notifications chan stream.Notification

func listen(f *xpti.Framework) notifications {
	heard := make(notifications, 100)
	f.Subscribe(subscriber.Func(func(n stream.Notification) { heard <- n.Clone() }), subscriber.Options{})
	return heard
}

// span takes a begin and an end, and returns their name and attributes.
func (heard notifications) span() string {
	begin, end := <-heard, <-heard
	text := begin.Name() + ":"
	for _, attr := range append(begin.Attrs(), end.Attrs()...) {
		name := attr.Key.Name()
		text += fmt.Sprintf(" %s=%s", name[strings.LastIndex(name, ".")+1:], attr.Value)
	}
	return text
}

func nothing(http.ResponseWriter, *http.Request) {}

func serve(h http.Handler, method, target string) *httptest.ResponseRecorder {
	w := httptest.NewRecorder()
	h.ServeHTTP(w, httptest.NewRequest(method, target, nil))
	return w
}

func TestRequestsAreNamedByPatternAndNeverByPath(t *testing.T) {
	f := xpti.New()
	heard := listen(f)
	mux := http.NewServeMux()
	mux.HandleFunc("GET /items/{id}", func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.PathValue("id")) })
	mux.HandleFunc("/users/{id}/", nothing)
	outside := wefthttp.Middleware(f, mux)
	assert.Equal(t, "7", serve(outside, "GET", "/items/7").Body.String())
	assert.Equal(t, "GET /items/{id}: method=GET route=/items/{id} status_code=200", heard.span())

	inside := http.NewServeMux()
	inside.Handle("PUT /files/{name}", wefthttp.Middleware(f, http.HandlerFunc(nothing)))
	hidden := wefthttp.Middleware(f, http.HandlerFunc(mux.ServeHTTP))
	for _, c := range []struct {
		handler              http.Handler
		method, target, want string
	}{
		{outside, "GET", "/secret", "request: method=GET status_code=404"},
		{outside, "POST", "/items/secret", "request: method=POST status_code=405"},
		{outside, "SECRET", "/users/secret/", "/users/{id}/: method=_OTHER route=/users/{id}/ status_code=200"},
		{outside, "GET", "/users/secret", "/users/{id}/: method=GET route=/users/{id}/ status_code=307"},
		{outside, "CONNECT", "/users/secret", "request: method=CONNECT status_code=307"},
		{outside, "CONNECT", "/users/secret%2F%2Fmore", "request: method=CONNECT status_code=307"},
		{inside, "PUT", "/files/secret", "PUT /files/{name}: method=PUT route=/files/{name} status_code=200"},
		{hidden, "GET", "/items/secret", "request: method=GET route=/items/{id} status_code=200"},
	} {
		serve(c.handler, c.method, c.target)
		assert.Equal(t, c.want, heard.span())
	}
}

func TestARequestIsAtItsHandlerAndIsTheParentOfItsWork(t *testing.T) {
	f := xpti.New()
	heard, query := listen(f), f.NewStream("app", "1").Tracepoint(stream.Region, "query")
	mux, top := http.NewServeMux(), xpti.Here("")
	mux.HandleFunc("/", func(_ http.ResponseWriter, r *http.Request) { query.BeginContext(r.Context()).End() })
	request := httptest.NewRequest("GET", "/a", nil)
	wefthttp.Middleware(f, mux).ServeHTTP(httptest.NewRecorder(), request)

	outer, inner := <-heard, <-heard
	assert.Equal(t, outer.ID(), inner.Parent())
	assert.Equal(t, top.File, outer.Payload().Payload().File)
	assert.Equal(t, top.Line+1, outer.Payload().Payload().Line)
	assert.Equal(t, "/", request.Pattern, "outer middleware reads it")
}

// start serves on loopback. The server logs nothing.
func start(t *testing.T, h http.Handler, configure ...func(*httptest.Server)) *httptest.Server {
	server := httptest.NewUnstartedServer(h)
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	for _, change := range configure {
		change(server)
	}
	if server.EnableHTTP2 {
		server.StartTLS()
	} else {
		server.Start()
	}
	t.Cleanup(server.Close)
	return server
}

func get(server *httptest.Server, path string) (status int, body []byte, err error) {
	response, err := server.Client().Get(server.URL + path)
	if err != nil {
		return 0, nil, err
	}
	defer response.Body.Close()
	body, err = io.ReadAll(response.Body)
	return response.StatusCode, body, err
}

func TestTheStatusIsTheOneThatTheClientGot(t *testing.T) {
	then500 := func(first func(http.ResponseWriter)) func(http.ResponseWriter) {
		return func(w http.ResponseWriter) {
			first(w)
			w.WriteHeader(http.StatusInternalServerError)
		}
	}
	for name, c := range map[string]struct {
		handle func(http.ResponseWriter)
		status int
		attrs  string
	}{
		"silent":       {func(http.ResponseWriter) {}, 200, " status_code=200"},
		"client error": {func(w http.ResponseWriter) { w.WriteHeader(http.StatusNotFound) }, 404, " status_code=404"},
		"early hints":  {then500(func(w http.ResponseWriter) { w.WriteHeader(http.StatusEarlyHints) }), 500, " status_code=500 error=500"},
		"written":      {then500(func(w http.ResponseWriter) { _, _ = io.WriteString(w, "a") }), 200, " status_code=200"},
		"flushed":      {then500(func(w http.ResponseWriter) { w.(http.Flusher).Flush() }), 200, " status_code=200"},
		"copied":       {then500(func(w http.ResponseWriter) { _, _ = w.(io.ReaderFrom).ReadFrom(strings.NewReader("a")) }), 200, " status_code=200"},
		"none copied":  {then500(func(w http.ResponseWriter) { _, _ = w.(io.ReaderFrom).ReadFrom(strings.NewReader("")) }), 500, " status_code=500 error=500"},
		"panic":        {func(http.ResponseWriter) { panic("boom") }, 0, " error=panic"},
		"hijacked": {func(w http.ResponseWriter) {
			connection, _, _ := w.(http.Hijacker).Hijack()
			fmt.Fprint(connection, "HTTP/1.0 418 Teapot\r\n\r\n")
			connection.Close()
		}, 418, ""},
	} {
		f := xpti.New()
		heard := listen(f)
		server := start(t, wefthttp.Middleware(f, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			assert.NoError(t, http.NewResponseController(w).SetWriteDeadline(time.Time{}))
			c.handle(w)
		})))
		status, _, _ := get(server, "/")
		assert.Equal(t, c.status, status, name)
		assert.Equal(t, "request: method=GET"+c.attrs, heard.span(), name)
	}
}

func TestAPanicGoesOnAndAWriterGainsNoMethod(t *testing.T) {
	f := xpti.New()
	listen(f)
	h := wefthttp.Middleware(f, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, canHijack := w.(http.Hijacker)
		assert.False(t, canHijack)
		panic(http.ErrAbortHandler)
	}))
	assert.PanicsWithValue(t, http.ErrAbortHandler, func() { serve(h, "GET", "/") })
}

func TestTheServerStillRemovesUploads(t *testing.T) {
	folder := t.TempDir()
	t.Setenv("TMPDIR", folder)
	f := xpti.New()
	listen(f)
	server := start(t, wefthttp.Middleware(f, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		assert.NoError(t, r.ParseMultipartForm(0))
	})))
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	file, err := form.CreateFormFile("file", "name")
	require.NoError(t, err)
	fmt.Fprint(file, "content")
	require.NoError(t, form.Close())
	response, err := server.Client().Post(server.URL, form.FormDataContentType(), &body)
	require.NoError(t, err)
	response.Body.Close()
	server.Close() // which waits for the request's end

	left, err := os.ReadDir(folder)
	require.NoError(t, err)
	assert.Empty(t, left)
}

func TestOuterMiddlewareStillSeesAFormThatTheHandlerHasRead(t *testing.T) {
	f := xpti.New()
	listen(f)
	h := wefthttp.Middleware(f, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { assert.NoError(t, r.ParseForm()) }))
	r := httptest.NewRequest("POST", "/", strings.NewReader("user=ada"))
	r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	h.ServeHTTP(httptest.NewRecorder(), r)
	assert.Equal(t, []string{"ada", "ada"}, []string{r.FormValue("user"), r.PostFormValue("user")})
}

func TestUnheardMiddlewareAllocatesNothing(t *testing.T) {
	h := wefthttp.Middleware(xpti.New(), http.HandlerFunc(nothing))
	w, r := httptest.NewRecorder(), httptest.NewRequest("GET", "/", nil)
	assert.Zero(t, testing.AllocsPerRun(100, func() { h.ServeHTTP(w, r) }))
}
