// Package page writes a report as one HTML file that needs nothing else.
//
// Text from the traced program reaches the page only as JSON, and the scripts in
// web put it only into text nodes and canvases. uplot holds release 1.6.32 of the
// chart library uPlot, unchanged.
package page

import (
	"embed"
	"encoding/json"
	"html/template"
	"io"
	"strings"

	"github.com/weft/weft/internal/analysis"
	"github.com/weft/weft/recording"
)

//go:embed web/*.js web/*.css web/*.html uplot/*.js uplot/*.css uplot/LICENSE
var files embed.FS

// maxData leaves room for the scripts within 10 MB.
const maxData = 9_000_000

// Write writes the page. Lists have at most top entries, or as many as fit if that is 0.
func Write(w io.Writer, title string, a *analysis.Summary, trace recording.Summary, top int) error {
	if top == 0 || top > maxEntries {
		top = maxEntries
	}
	r := a.Result(trace, top)
	var data []byte
	for ; data == nil || len(data) > maxData && top > 0; top /= 2 {
		var err error
		if data, err = json.Marshal(newData(r, a, top)); err != nil {
			return err
		}
	}
	layout, err := template.ParseFS(files, "web/page.html")
	if err != nil {
		return err
	}
	return layout.Execute(w, struct {
		Title        string
		Style        template.CSS
		Data, Script template.JS
	}{
		title, template.CSS(join("uplot/uPlot.min.css", "web/page.css")),
		template.JS(data), // Marshal has escaped all that could end the element
		template.JS("/*\n" + join("uplot/LICENSE") + "*/\n" +
			join("uplot/uPlot.iife.min.js", "web/common.js", "web/timeline.js", "web/flame.js", "web/tables.js", "web/main.js")),
	})
}

func join(names ...string) string {
	var all strings.Builder
	for _, name := range names {
		text, _ := files.ReadFile(name) // it is embedded
		all.Write(append(text, '\n'))
	}
	return all.String()
}
