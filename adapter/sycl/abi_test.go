//go:build linux

package sycl

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/native"
)

// Each field and constant of probe/abi.h becomes an assertion against Intel's headers.
func TestDeclarationsMatchTheRealHeaders(t *testing.T) {
	header, err := os.ReadFile("probe/abi.h")
	require.NoError(t, err)
	source := "#include <ur_api.h>\n#include <xpti/xpti_data_types.h>\nnamespace ours {\n#include <abi.h>\n}\n"
	for ours, theirs := range map[string]string{
		"sycl_call": "xpti::function_with_args_t", "sycl_allocation": "xpti::mem_alloc_data_t", "sycl_buffer": "xpti::offload_buffer_data_t",
		"sycl_accessor": "xpti::offload_accessor_data_t", "sycl_queue_properties": "ur_queue_properties_t",
	} {
		body := regexp.MustCompile(`(?s)struct ` + ours + ` \{(.*?)\}`).FindSubmatch(header)[1]
		for _, field := range regexp.MustCompile(`(\w+)(\[\d\])?[,;]`).FindAllStringSubmatch(string(body), -1) {
			source += strings.NewReplacer("A", "ours::"+ours, "B", theirs, "F", field[1]).Replace(
				"static_assert(offsetof(A, F) == offsetof(B, F) && sizeof(A::F) == sizeof(B::F));\n")
		}
	}
	source += "static_assert(sizeof(ours::sycl_queue_properties) == sizeof(ur_queue_properties_t));\n"
	for _, constant := range regexp.MustCompile(`(UR_\w+) = \d+`).FindAllStringSubmatch(string(header), -1) {
		source += "static_assert(int(ours::" + constant[1] + ") == int(" + constant[1] + "));\n"
	}
	require.Greater(t, strings.Count(source, "static_assert"), 25)
	path := filepath.Join(t.TempDir(), "facts.cpp")
	require.NoError(t, os.WriteFile(path, []byte(source), 0o644))
	native.Build(t, "g++", "facts", "-std=c++17", "-fsyntax-only", "-Iprobe", "-isystem", native.Intel(t, "include"), path)
}
