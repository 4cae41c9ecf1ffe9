// Package browser lets tests use a page as a reader does, with a real mouse and keyboard, in
// Chromium and in Firefox. It speaks the W3C WebDriver protocol to chromedriver and geckodriver.
//
// Each browser starts once for all tests of a package, and serves one test at a time. It looks up
// no host name, and ends with the test process, however that ends.
package browser

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"sync"
	"time"
)

// patience is how long anything may take on a busy machine. Only a failure waits that long.
const patience = 90 * time.Second

// object is a JSON object of the protocol.
type object = map[string]any

// A browser is one of the two, with its WebDriver session.
type browser struct {
	name         string
	capabilities func() object
	setDark      func(b *browser, dark bool) error

	inUse    sync.Mutex // held by the test whose page is open, and guards the rest
	session  string     // its URL
	failure  error      // of the start, which is tried once
	lifeline io.Closer  // the driver ends when this closes
}

var chromium = &browser{
	name: "chromium",
	capabilities: func() object {
		args := []string{
			"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync", "--disable-background-networking",
			"--disable-component-update", "--host-resolver-rules=MAP * ~NOTFOUND", "--disable-smooth-scrolling", "--disable-dev-shm-usage",
		}
		if os.Geteuid() == 0 { // it will not start otherwise
			args = append(args, "--no-sandbox")
		}
		return object{"goog:chromeOptions": object{"binary": onPath("chromium"), "args": args}}
	},
	setDark: func(b *browser, dark bool) error {
		feature := object{"name": "prefers-color-scheme", "value": map[bool]string{false: "light", true: "dark"}[dark]}
		return b.post("/goog/cdp/execute", object{"cmd": "Emulation.setEmulatedMedia", "params": object{"features": []object{feature}}}, nil)
	},
}

var firefox = &browser{
	name: "firefox",
	capabilities: func() object {
		prefs := object{
			"network.dns.disabled": true, "network.captive-portal-service.enabled": false, "network.connectivity-service.enabled": false,
			"general.smoothScroll": false, "dom.ipc.processPrelaunch.enabled": false,
		}
		return object{"moz:firefoxOptions": object{"binary": onPath("firefox-esr"), "args": []string{"-headless"}, "prefs": prefs}}
	},
	setDark: func(b *browser, dark bool) error {
		const set = `Services.prefs.setIntPref("layout.css.prefers-color-scheme.content-override", arguments[0] ? 0 : 1)`
		return errors.Join(
			b.post("/moz/context", object{"context": "chrome"}, nil),
			b.post("/execute/sync", object{"script": set, "args": []bool{dark}}, nil),
			b.post("/moz/context", object{"context": "content"}, nil))
	},
}

func onPath(program string) string {
	path, _ := exec.LookPath(program) // a gate has found it
	return path
}

// guard runs a driver in a process group of its own. When its input closes, it ends the group and removes the profile.
const guard = `trap '' INT HUP; setsid "$@" >"$TMPDIR/log" 2>&1 & read -r _; kill -KILL -$!; wait; rm -rf "$TMPDIR"`

// start starts the driver, and through it the browser.
func (b *browser) start(driver ...string) error {
	dir, err := os.MkdirTemp("", "weft-"+b.name)
	if err != nil {
		return err
	}
	cmd := exec.Command("sh", append([]string{"-c", guard, "sh"}, driver...)...)
	cmd.Env = append(os.Environ(), "TMPDIR="+dir, "HOME="+dir, "XDG_CONFIG_HOME=", "XDG_CACHE_HOME=")
	if b.lifeline, err = cmd.StdinPipe(); err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	port, err := announcedPort(filepath.Join(dir, "log"))
	if err != nil {
		return err
	}
	b.session = "http://127.0.0.1:" + port + "/session"
	var created struct{ SessionID string }
	capabilities := b.capabilities()
	capabilities["timeouts"] = object{"script": patience.Milliseconds()}
	err = b.post("", object{"capabilities": object{"alwaysMatch": capabilities}}, &created)
	b.session += "/" + created.SessionID
	return err
}

var announcement = regexp.MustCompile(`(?:successfully on port |Listening on 127\.0\.0\.1:)(\d+)\D`)

func announcedPort(log string) (port string, err error) {
	var said []byte
	isAnnounced := eventually(func() bool {
		said, _ = os.ReadFile(log) // it may not be there yet
		return announcement.Match(said)
	})
	if !isAnnounced {
		return "", fmt.Errorf("the driver did not start: %s", said)
	}
	return string(announcement.FindSubmatch(said)[1]), nil
}

// eventually reports whether the condition came true.
func eventually(condition func() bool) bool {
	for deadline := time.Now().Add(patience); !condition(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}

var client = http.Client{Timeout: 2 * patience, Transport: &http.Transport{}} // which uses no proxy

func (b *browser) post(command string, parameters object, result any) error {
	body, err := json.Marshal(parameters)
	if err != nil {
		return err
	}
	return b.send(http.MethodPost, command, body, result)
}

// send gives the session a command, and decodes its value into result unless that is nil.
func (b *browser) send(method, command string, body []byte, result any) error {
	request, err := http.NewRequest(method, b.session+command, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	var reply struct{ Value json.RawMessage }
	if err := json.NewDecoder(response.Body).Decode(&reply); err != nil {
		return err
	}
	if response.StatusCode != http.StatusOK {
		var failure struct{ Message string }
		_ = json.Unmarshal(reply.Value, &failure) // the status is reason enough
		return fmt.Errorf("%s: %s: %s: %s", b.name, command, response.Status, failure.Message)
	}
	if result == nil {
		return nil
	}
	return json.Unmarshal(reply.Value, result)
}
