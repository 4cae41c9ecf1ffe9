package xpti_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAProgramThatImportsOnlyXPTILinksTwoOtherModules(t *testing.T) {
	listed, err := exec.Command("go", "list", "-deps", "-f", "{{with .Module}}{{.Path}}{{end}}", ".").Output()
	require.NoError(t, err)
	modules := slices.Compact(slices.Sorted(strings.FieldsSeq(string(listed))))
	assert.Equal(t, []string{"github.com/cespare/xxhash/v2", "github.com/puzpuzpuz/xsync/v3", "github.com/weft/weft"}, modules)
}
