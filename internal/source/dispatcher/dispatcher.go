// Package dispatcher holds libxptifw.so, which answers the calls of C and C++
// runtimes that are instrumented with XPTI. It takes the place of Intel's library
// of that name, and needs nothing else of weft's. It has the calls of oneAPI 2026.2's, and the
// layouts and virtual interfaces of 2025.3's.
//
// It differs from Intel's of 2025.3 in these ways, which testdata/defects.hpp tests in part:
//
//   - Names whose hashes collide stay apart, as do payloads with only a code address, and equal
//     bytes that are registered with different types.
//   - Unregistering one of two callbacks leaves xptiCheckTraceEnabled true.
//   - An object's data never moves, and add_item stores the object and not its ID.
//   - Threads may register new strings at once.
//   - An event's unique_id is never used twice.
//   - A payload's name and file IDs are ones that xptiLookupString knows, and not hashes.
//   - xptiLookupObject gives null data for an unknown object. An unknown object in xptiAddMetadata,
//     or an unknown stream in xptiRegisterCallback or xptiNotifySubscribers, is XPTI_RESULT_INVALIDARG.
//   - Streams and tools past 254 get the invalid ID, and do not wrap around.
//   - The interfaces have no type information, so dynamic_cast and typeid cannot be used on them.
//
// Two of Intel's faults are kept, since the SYCL runtime depends on them. An event lives until it is
// released, so a traced SYCL program grows with every submit. And xptiUnstashTuple does nothing, so a
// stale tuple shows on the thread's later notifications.
//
// A subscriber may insert and erase the nodes of an event's metadata itself, unless the program replaces
// operator new with something that free cannot undo.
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
