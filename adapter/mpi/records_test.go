package mpi

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/stream"
)

func TestTheProbeNumbersClassesAndGroupsAsTheDecoderDoes(t *testing.T) {
	header, err := probeFiles.ReadFile("probe/tracer.h")
	require.NoError(t, err)
	classes := regexp.MustCompile(`(?m)^    CLASS_(LOCAL_)?(\w+),$`).FindAllStringSubmatch(string(header), -1)
	require.Len(t, classes, int(callClasses))
	for number, match := range classes {
		assert.Equal(t, strings.ToLower(match[2]), origins[number].Kind.String())
		isLocal := match[1] != "" || class(number) == initCall
		assert.Equal(t, isLocal, origins[number].Activity == stream.Overhead, match[0])
	}
	bits := regexp.MustCompile(`GROUP_(\w+) = `).FindAllStringSubmatch(string(header), -1)
	require.Len(t, bits, len(groups.Optional)+1)
	for i, group := range groups.Optional {
		assert.Equal(t, group.Name, strings.ToLower(bits[i][1]))
	}
}
