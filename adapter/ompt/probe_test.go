//go:build linux

package ompt

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/native"
)

// The probe is compiled against LLVM's header in place of its own, which checks
// every signature. Each constant and layout is then printed under both.
func TestDeclarationsMatchTheRealHeader(t *testing.T) {
	native.RequireOpenMP(t)
	native.Build(t, native.Clang, "probe.o", "-c", "-DWEFT_OMP_TOOLS_H", "-include", "omp-tools.h",
		"-I../../internal/probe/runtime", "probe/ompt.c")

	header, err := os.ReadFile("probe/omp_tools.h")
	require.NoError(t, err)
	facts := []string{
		"sizeof(ompt_data_t)", "sizeof(ompt_thread_t)", "sizeof(ompt_sync_region_t)", "sizeof(ompt_callbacks_t)",
		"offsetof(ompt_start_tool_result_t, finalize)", "offsetof(ompt_start_tool_result_t, tool_data)",
	}
	for _, match := range regexp.MustCompile(`(ompt_\w+) = \d+`).FindAllSubmatch(header, -1) {
		facts = append(facts, string(match[1]))
	}
	require.Greater(t, len(facts), 10)
	source := filepath.Join(t.TempDir(), "facts.c")
	program := "#include <stddef.h>\n#include <stdio.h>\n#define SHOW(x) printf(#x \" %ld\\n\", (long)(x));\n" +
		"int main(void) { SHOW(" + strings.Join(facts, ") SHOW(") + ") }\n"
	require.NoError(t, os.WriteFile(source, []byte(program), 0o644))
	var printed []string
	for _, header := range []string{"omp-tools.h", "probe/omp_tools.h"} {
		output, err := exec.Command(native.Build(t, native.Clang, "facts", "-include", header, source)).Output()
		require.NoError(t, err)
		printed = append(printed, string(output))
	}
	assert.Equal(t, printed[0], printed[1])
}
