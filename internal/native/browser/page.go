package browser

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/native"
)

// A Page is open in one browser. Its methods end the test if they fail.
//
// A selector is one of CSS. It may end in "|TEXT", and then takes only elements that contain that text.
type Page struct {
	t       *testing.T
	browser *browser
	file    string // its URL
}

// Require is the gate of a test that calls [Each]. It saves making a page that would not be opened.
func Require(t *testing.T) {
	t.Helper()
	drivers(t)
}

func drivers(t *testing.T) map[*browser][]string {
	t.Helper()
	for _, program := range []string{"chromium", "chromedriver", "firefox-esr"} {
		native.Require(t, program)
	}
	return map[*browser][]string{
		chromium: {"chromedriver", "--port=0"},
		firefox:  {native.Tool(t, "geckodriver/bin/geckodriver"), "--port=0", "--websocket-port=0", "--allow-system-access"}, // to set the theme
	}
}

// The size that a page starts with.
const (
	Width  = 1280
	Height = 900
)

// watcher runs before the page's own scripts. What it notes outlives a reload.
const watcher = `<script>{
	const note = (fault) => sessionStorage.setItem("faults", (sessionStorage.getItem("faults") ?? "") + fault + "\n");
	addEventListener("error", (event) => note(event.message ? event.message + "\n" + event.error?.stack : "requested by " + event.target.outerHTML), true);
	addEventListener("unhandledrejection", (event) => note(event.reason));
	addEventListener("securitypolicyviolation", (event) => note("blocked " + event.blockedURI));
	new PerformanceObserver((list) => list.getEntries().forEach(({ name }) => note("requested " + name))).observe({ type: "resource" });
}</script>`

// Each opens the HTML as a file in each browser, in the light theme, and runs use in a subtest. A script's
// error or a request for anything else fails it.
func Each(t *testing.T, html string, use func(t *testing.T, p *Page)) {
	t.Helper()
	commands := drivers(t)
	const charset = `<meta charset="utf-8">`
	require.Contains(t, html, charset)
	path := filepath.Join(t.TempDir(), "page.html")
	require.NoError(t, os.WriteFile(path, []byte(strings.Replace(html, charset, charset+watcher, 1)), 0o600))

	for _, b := range []*browser{chromium, firefox} {
		t.Run(b.name, func(t *testing.T) {
			b.inUse.Lock()
			defer b.inUse.Unlock()
			if b.session == "" && b.failure == nil {
				b.failure = b.start(commands[b]...)
			}
			require.NoError(t, b.failure)
			p := &Page{t, b, "file://" + path}
			defer p.leave()
			require.NoError(t, b.setDark(b, false))
			p.Resize(Width, Height)
			p.Open("")
			use(t, p)
		})
	}
}

func (p *Page) leave() {
	require.NoError(p.t, p.browser.send(http.MethodDelete, "/actions", nil, nil)) // lets go of keys and buttons
	assert.Empty(p.t, p.Faults())
	p.post("/url", object{"url": "about:blank"}, nil)
}

// Faults returns the errors of scripts and the requests since it was last called, a line or more for each.
func (p *Page) Faults() string {
	p.t.Helper()
	return Eval[string](p, `[sessionStorage.getItem("faults") ?? "", sessionStorage.removeItem("faults")][0]`)
}

func (p *Page) post(command string, parameters object, result any) {
	p.t.Helper()
	require.NoError(p.t, p.browser.post(command, parameters, result))
}

// Open loads the page afresh, as from a pasted link. The fragment is empty or begins with "#".
func (p *Page) Open(fragment string) {
	p.t.Helper()
	p.post("/url", object{"url": "about:blank"}, nil)
	p.post("/url", object{"url": p.file + fragment}, nil)
}

// Fragment returns the end of the address, from its "#".
func (p *Page) Fragment() string { return Eval[string](p, "location.hash") }

// Reload presses the browser's button of that name.
func (p *Page) Reload() { p.post("/refresh", object{}, nil) }

// Back presses the browser's button of that name.
func (p *Page) Back() { p.post("/back", object{}, nil) }

// Forward presses the browser's button of that name.
func (p *Page) Forward() { p.post("/forward", object{}, nil) }

// Resize sets the size of the viewport.
func (p *Page) Resize(width, height int) {
	p.t.Helper()
	want := [2]int{width, height}
	isResized := eventually(func() bool {
		if Eval[[2]int](p, "[innerWidth, innerHeight]") == want {
			return true
		}
		frame := Eval[[2]int](p, "[outerWidth - innerWidth, outerHeight - innerHeight]")
		p.post("/window/rect", object{"width": width + frame[0], "height": height + frame[1]}, nil)
		p.Settle()
		return false
	})
	require.True(p.t, isResized, "the window did not take its size")
}

// SetDark changes the theme of the system, as the page sees it.
func (p *Page) SetDark(dark bool) {
	p.t.Helper()
	require.NoError(p.t, p.browser.setDark(p.browser, dark))
	p.Expect(`matchMedia("(prefers-color-scheme: dark)").matches`, dark)
	p.Settle()
}

// Settle waits until the page has drawn what it had asked to.
func (p *Page) Settle() {
	p.t.Helper()
	Eval[bool](p, "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(() => done(true))))")
}

// Screenshot returns the viewport as a PNG.
func (p *Page) Screenshot() []byte {
	p.t.Helper()
	p.Settle()
	var png []byte
	require.NoError(p.t, p.browser.send(http.MethodGet, "/screenshot", nil, &png))
	return png
}

// prelude gives an expression all(selector), which returns an array of elements.
const prelude = `const all = (selector) => {
	const [css, ...text] = selector.split("|");
	return [...document.querySelectorAll(css)].filter((found) => found.textContent.includes(text.join("|")));
};`

// Eval returns the value of an expression of JavaScript, or what it promises. It sees the page's
// globals, the arguments as args, and all(selector).
func Eval[T any](p *Page, expression string, args ...any) (value T) {
	p.t.Helper()
	// In Firefox only a script of the page sees the page's let and const.
	const run = `const script = document.head.appendChild(Object.assign(document.createElement("script"), { text: arguments[0] }));
		script.remove();
		if (!script.evaluate) throw new SyntaxError(arguments[0]);
		return script.evaluate(arguments[1]);`
	text := fmt.Sprintf("document.currentScript.evaluate = (args) => { %s return (%s); };", prelude, expression)
	p.post("/execute/sync", object{"script": run, "args": []any{text, append([]any{}, args...)}}, &value)
	return value
}

// Expect waits until the expression has the wanted value, compared as JSON.
func (p *Page) Expect(expression string, want any, args ...any) {
	p.t.Helper()
	wanted, err := json.Marshal(want)
	require.NoError(p.t, err)
	var plain, got any
	require.NoError(p.t, json.Unmarshal(wanted, &plain))
	eventually(func() bool {
		got = Eval[any](p, expression, args...)
		return assert.ObjectsAreEqual(plain, got)
	})
	require.Equal(p.t, plain, got, "%s %v", expression, args)
}

const textsOf = "all(args[0]).filter((found) => found.checkVisibility()).map((found) => found.textContent)"

// Texts returns the text of each element that is selected and not hidden.
func (p *Page) Texts(selector string) []string {
	p.t.Helper()
	return Eval[[]string](p, textsOf, selector)
}

// ExpectTexts waits until [Page.Texts] are these.
func (p *Page) ExpectTexts(selector string, want ...string) {
	p.t.Helper()
	p.Expect(textsOf, append([]string{}, want...), selector)
}

// ExpectMatch waits until [Page.Texts], joined by newlines, match a regular expression.
func (p *Page) ExpectMatch(selector, pattern string) {
	p.t.Helper()
	wanted, got := regexp.MustCompile(pattern), ""
	eventually(func() bool {
		got = strings.Join(p.Texts(selector), "\n")
		return wanted.MatchString(got)
	})
	require.Regexp(p.t, wanted, got, selector)
}
