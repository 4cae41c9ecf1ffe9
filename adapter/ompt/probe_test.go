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
	sources, err := filepath.Glob("probe/*.c")
	require.NoError(t, err)
	native.Build(t, native.Clang, "probe.so", append(sources, "-shared", "-fPIC", "-DWEFT_OMP_TOOLS_H", "-DWEFT_CHECK_SIGNATURES",
		"-include", "omp-tools.h", "-D_GNU_SOURCE", "-I../../internal/capture/probe/runtime", "-fsyntax-only", "-Wno-unused-command-line-argument")...)

	header, err := os.ReadFile("probe/omp_tools.h")
	require.NoError(t, err)
	facts := []string{
		"sizeof(ompt_data_t)", "sizeof(ompt_thread_t)", "sizeof(ompt_sync_region_t)", "sizeof(ompt_callbacks_t)",
		"offsetof(ompt_start_tool_result_t, finalize)", "offsetof(ompt_start_tool_result_t, tool_data)",
		"sizeof(ompt_dependence_t)", "offsetof(ompt_dependence_t, dependence_type)", "offsetof(ompt_dispatch_chunk_t, iterations)",
	}
	for field := range strings.FieldsSeq(`time target_id record.target.endpoint record.target_data_op.optype
		record.target_data_op.src_addr record.target_data_op.src_device_num record.target_data_op.dest_addr
		record.target_data_op.dest_device_num record.target_data_op.bytes record.target_data_op.end_time
		record.target_kernel.requested_num_teams record.target_kernel.granted_num_teams record.target_kernel.end_time`) {
		facts = append(facts, "offsetof(ompt_record_ompt_t, "+field+")")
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
