package browser_test

import (
	"bytes"
	"image/png"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/native/browser"
)

const page = `<!doctype html><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'">
<style>@media (prefers-color-scheme: dark) { body { background: black } }</style>
<button onclick="missing()">Fail</button><button onclick="fetch('data:,').catch(() => {})">Fetch</button><input>
<script>
const seen = [];
for (const type of ["pointerdown", "pointerup", "wheel"]) addEventListener(type, (e) => e.isTrusted && seen.push([type, e.clientX, e.ctrlKey].join()));
</script>`

func TestInputIsRealAndFaultsAreSeen(t *testing.T) {
	browser.Each(t, page, func(t *testing.T, p *browser.Page) {
		at := browser.Point{X: 300, Y: 300}
		p.Drag(at, at.Plus(50, 0))
		p.Holding("Control", func() { p.ClickAt(at) })
		p.Wheel(at, 0, 100)
		p.Expect("seen", []string{"pointerdown,300,false", "pointerup,350,false", "pointerdown,300,true", "pointerup,300,true", "wheel,300,false"})

		p.Open("#part")
		assert.Equal(t, "#part", p.Fragment())
		p.TabTo("input")
		p.Type("old")
		p.Press("Control+a", "+", "x", "Home", "*")
		p.Expect("document.activeElement.value", "*+x")

		p.TabTo("button|Fail")
		p.Press("Enter")
		p.Click("button|Fetch")
		p.Expect(`sessionStorage.faults?.includes("blocked")`, true)
		p.Reload()
		assert.Regexp(t, `(?s)missing is not defined.*blocked`, p.Faults())

		p.Resize(800, 600)
		p.SetDark(true)
		picture, err := png.Decode(bytes.NewReader(p.Screenshot()))
		require.NoError(t, err)
		assert.Equal(t, "(800,600)", picture.Bounds().Max.String())
		red, _, _, _ := picture.At(400, 400).RGBA()
		assert.Zero(t, red)
	})
}
