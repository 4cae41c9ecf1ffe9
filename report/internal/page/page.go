// Package page writes a report as one HTML file that needs nothing else.
//
// Text from the traced program reaches the page only as JSON, and the scripts in
// web put it only into text nodes and canvases. uplot holds release 1.6.32 of the
// chart library uPlot, unchanged.
//
// The scripts share one scope. Those in web/base come first. Any other declares what it has, and calls addPart.
package page

import (
	"embed"
	"html/template"
	"io"
	"io/fs"
	"strings"

	"github.com/weft/weft/internal/analysis"
	"github.com/weft/weft/recording"
)

//go:embed web/*.js web/*/*.js web/*.css web/*/*.css web/*.html uplot/*.js uplot/*.css uplot/LICENSE
var files embed.FS

// Options say how to write a page.
type Options struct {
	Title string
	// Top is the most entries of a list, or 0 for as many as fit.
	Top int
	// Source is the folder to read source lines from, or "".
	Source string
}

// Write writes the page.
func Write(w io.Writer, a *analysis.Summary, trace recording.Summary, o Options) error {
	top := o.Top
	if top == 0 || top > maxEntries {
		top = maxEntries
	}
	r := a.Result(trace, top)
	sources, err := readSources(o.Source, r.Findings)
	if err != nil {
		return err
	}
	encoded, err := fit(top, func(top int) *data { return newData(r, a, trace.Ranks, sources, top) })
	if err != nil {
		return err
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
		shorten(o.Title), template.CSS(join("uplot/uPlot.min.css", "web/*.css", "web/*/*.css")),
		template.JS(encoded), // Marshal has escaped all that could end the element
		template.JS("/*\n" + join("uplot/LICENSE") + "*/\n" +
			join("uplot/*.js", "web/base/*.js", "web/*/*.js", "web/*.js") + "buildPage();"),
	})
}

// join returns the files that match the patterns, each once, in the order of the patterns and then of their names.
func join(patterns ...string) string {
	var all strings.Builder
	joined := make(map[string]bool)
	for _, pattern := range patterns {
		names, _ := fs.Glob(files, pattern) // the patterns are well formed
		for _, name := range names {
			if joined[name] {
				continue
			}
			joined[name] = true
			text, _ := files.ReadFile(name) // it is embedded
			all.Write(append(text, '\n'))
		}
	}
	return all.String()
}
