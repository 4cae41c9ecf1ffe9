package native

import (
	"path/filepath"
	"testing"
)

// NVTXHeaders returns the compiler's flag for the headers of NVTX 3.
func NVTXHeaders(t testing.TB) string {
	t.Helper()
	// conda has them in a folder that is named after the machine.
	folders, _ := filepath.Glob(Tool(t, "nvtx/targets") + "/*/include") // the pattern is well formed
	if len(folders) == 0 {
		missing(t, "cuda-nvtx-dev")
	}
	return "-isystem" + folders[0]
}
