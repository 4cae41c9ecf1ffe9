package browser

import (
	"strings"

	"github.com/stretchr/testify/require"
)

// A Point is in the viewport, in CSS pixels.
type Point struct{ X, Y int }

// Plus returns a point that is so far to the right and down.
func (at Point) Plus(x, y int) Point { return Point{at.X + x, at.Y + y} }

// A Box is where an element is in the viewport.
type Box struct{ Left, Top, Width, Height float64 }

// At returns the point at a fraction of the box's width, and so many pixels below its top.
func (b Box) At(across, down float64) Point {
	return Point{int(b.Left + across*b.Width), int(b.Top + down)}
}

// Middle returns the point in the middle.
func (b Box) Middle() Point { return b.At(0.5, b.Height/2) }

// Box waits for the first element that is selected and not hidden, and scrolls to it unless it is all in sight.
func (p *Page) Box(selector string) Box {
	p.t.Helper()
	p.Expect("all(args[0]).some((found) => found.checkVisibility())", true, selector)
	return Eval[Box](p, `((found) => {
		const { left, top, bottom, width } = found.getBoundingClientRect();
		const isInSight = bottom <= innerHeight && found.contains(document.elementFromPoint(left + width / 2, top + 2));
		if (!isInSight) found.scrollIntoView({ block: "center", behavior: "instant" });
		return found.getBoundingClientRect().toJSON();
	})(all(args[0]).find((found) => found.checkVisibility()))`, selector)
}

func (p *Page) act(device object, actions ...object) {
	p.t.Helper()
	device["id"] = device["type"]
	device["actions"] = actions
	p.post("/actions", object{"actions": []object{device}}, nil)
}

func (p *Page) point(actions ...object) {
	p.t.Helper()
	p.act(object{"type": "pointer"}, actions...)
}

func moveTo(at Point) object {
	return object{"type": "pointerMove", "x": at.X, "y": at.Y, "duration": 0}
}

var (
	buttonDown = object{"type": "pointerDown", "button": 0}
	buttonUp   = object{"type": "pointerUp", "button": 0}
)

// Move moves the mouse.
func (p *Page) Move(to Point) {
	p.t.Helper()
	p.point(moveTo(to))
}

// Click clicks in the middle of an element, on whatever is in front there.
func (p *Page) Click(selector string) {
	p.t.Helper()
	p.ClickAt(p.Box(selector).Middle())
}

// ClickAt clicks once.
func (p *Page) ClickAt(at Point) {
	p.t.Helper()
	p.point(moveTo(at), buttonDown, buttonUp)
}

// DoubleClickAt clicks twice.
func (p *Page) DoubleClickAt(at Point) {
	p.t.Helper()
	p.point(moveTo(at), buttonDown, buttonUp, buttonDown, buttonUp)
}

// Drag presses the button at from, moves through the other points, and lets go.
func (p *Page) Drag(from Point, through ...Point) {
	p.t.Helper()
	actions := []object{moveTo(from), buttonDown}
	for _, at := range through {
		actions = append(actions, moveTo(at))
	}
	p.point(append(actions, buttonUp)...)
}

// Wheel turns the wheel by so many pixels to the right and down.
func (p *Page) Wheel(at Point, x, y int) {
	p.t.Helper()
	p.act(object{"type": "wheel"}, object{"type": "scroll", "x": at.X, "y": at.Y, "deltaX": x, "deltaY": y})
}

// keyCodes are the protocol's, by the names that KeyboardEvent.key has.
var keyCodes = map[string]string{
	"Backspace": "\ue003", "Tab": "\ue004", "Enter": "\ue006", "Shift": "\ue008", "Control": "\ue009", "Alt": "\ue00a", "Escape": "\ue00c",
	"PageUp": "\ue00e", "PageDown": "\ue00f", "End": "\ue010", "Home": "\ue011",
	"ArrowLeft": "\ue012", "ArrowUp": "\ue013", "ArrowRight": "\ue014", "ArrowDown": "\ue015", "Delete": "\ue017",
}

func keyAction(kind, key string) object {
	if code, isNamed := keyCodes[key]; isNamed {
		key = code
	}
	return object{"type": kind, "value": key}
}

// Press presses keys one after another, such as "a", "+", "Enter" and "Shift+Tab".
func (p *Page) Press(keys ...string) {
	p.t.Helper()
	var actions []object
	for _, key := range keys {
		if modifier, held, _ := strings.Cut(key, "+"); modifier != "" && held != "" {
			actions = append(actions, keyAction("keyDown", modifier), keyAction("keyDown", held), keyAction("keyUp", held), keyAction("keyUp", modifier))
		} else {
			actions = append(actions, keyAction("keyDown", key), keyAction("keyUp", key))
		}
	}
	p.act(object{"type": "key"}, actions...)
}

// Type presses a key for each letter.
func (p *Page) Type(text string) {
	p.t.Helper()
	p.Press(strings.Split(text, "")...)
}

// Holding keeps a key such as "Control" down while the mouse does something.
func (p *Page) Holding(key string, do func()) {
	p.t.Helper()
	p.act(object{"type": "key"}, keyAction("keyDown", key))
	do()
	p.act(object{"type": "key"}, keyAction("keyUp", key))
}

// TabTo presses Tab, or Shift+Tab if it lies before the focus, until a selected element has the focus.
func (p *Page) TabTo(selector string) {
	p.t.Helper()
	const mostPresses = 200
	p.Expect("all(args[0]).length > 0", true, selector)
	for range mostPresses {
		key := Eval[string](p, `all(args[0]).includes(document.activeElement) ? "" :
			document.activeElement.compareDocumentPosition(all(args[0])[0]) & Node.DOCUMENT_POSITION_FOLLOWING ? "Tab" : "Shift+Tab"`, selector)
		if key == "" {
			return
		}
		p.Press(key)
	}
	require.FailNow(p.t, "Tab does not reach "+selector)
}
