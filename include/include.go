// Package include holds weft.h, the header with which C and C++ programs are
// instrumented. It has no Go API: it only embeds the header in weft, so that
// `weft probes` can write it out.
package include

import (
	"embed"

	"github.com/weft/weft/internal/capture/probe"
	"github.com/weft/weft/internal/source/adapter"
)

//go:embed weft.h
var files embed.FS

func init() {
	adapter.Register(adapter.Adapter{Native: probe.Part{Files: files, Folder: "include", Headers: []string{"include/weft.h"}}})
}
