// Package dispatcher holds libxptifw.so, which answers the calls of C and C++
// runtimes that are instrumented with XPTI. It takes the place of Intel's library
// of that name, and needs nothing else of weft's.
package dispatcher

import (
	"embed"

	"github.com/weft/weft/internal/capture/probe"
)

//go:embed native alias
var files embed.FS

// Name is the library's file name, and its SONAME. Subscribers are linked against
// that: under any other they would load Intel's library as well, and hear nothing.
const Name = "libxptifw.so"

// aliasName is the SONAME of Intel's library from oneAPI 2026. A library has only one
// SONAME, so an empty one has this name and depends on the dispatcher.
const aliasName = Name + ".1"

// Native builds the library and its alias.
var Native = probe.Part{
	Files: files, Folder: "dispatcher",
	Libraries: []probe.Library{{
		Name: Name, Sources: []string{"dispatcher/native/*.c", "runtime/recorder.c"},
		Flags: []string{"-Wl,-soname," + Name + ",-Bsymbolic"},
	}, {
		Name: aliasName, Sources: []string{"dispatcher/alias/*.c"},
		// The old kind of run path comes before LD_LIBRARY_PATH, which may hold Intel's library.
		Flags: []string{"-Wl,-soname," + aliasName + ",-rpath,$ORIGIN,--disable-new-dtags,--no-as-needed", Name},
	}},
}
