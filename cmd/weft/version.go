package main

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/weft/weft/internal/format/tracefile"
)

// release is set by the linker in release archives.
var release string

// version names the build. Go makes a version of the tag or the commit, if it can see them.
func version() string {
	built := "(devel)"
	if info, ok := debug.ReadBuildInfo(); ok {
		built = cmp.Or(info.Main.Version, built)
	}
	return fmt.Sprintf("%s (file format %d, %s, %s/%s)", cmp.Or(release, built), tracefile.Version, runtime.Version(), runtime.GOOS, runtime.GOARCH)
}
