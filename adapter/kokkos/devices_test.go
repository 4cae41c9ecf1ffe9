package kokkos

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/weft/weft/internal/format/record"
)

// The interface versions of some releases. That of 3.6 lasted until 4.4.
const kokkos35, kokkos36, kokkos45 = 20210623, 20211015, 20240906

// launch returns the attributes of a kernel or a fence, but for the ID itself.
func (s *script) launch(kind record.Kind, version, id uint64) string {
	s.on(0, kind, a, 7, id|version<<34)
	s.on(0, launchEnd, 0, 7, uint64(kind))
	var words []string
	for _, attr := range s.begun {
		if attr.Key != KeyDeviceID {
			words = append(words, attr.Key.Name()+"="+attr.Value.String())
		}
	}
	return strings.Join(words, " ")
}

func TestDeviceIDsOfEachRelease(t *testing.T) {
	for _, c := range []struct {
		kind        record.Kind
		version, id uint64
		want        string
	}{
		{forBegin, kokkos35, 2<<24 + 5, "backend=Cuda space_instance=5"},
		{forBegin, kokkos35, 8<<24 + 1, "backend=8 space_instance=1"},
		{fenceBegin, kokkos35, 1<<24 + 1, "backend=OpenMP scope=instance space_instance=1"},

		// 3.6.00
		{forBegin, kokkos36, 1<<17 + 1, "backend=OpenMP device=0 space_instance=1"},
		{forBegin, kokkos36, 2<<17 + 5, "backend=Cuda space_instance=5 launch_only=true"},
		{forBegin, kokkos36, 6<<17 + 1, "backend=Threads device=0 space_instance=1"},
		{fenceBegin, kokkos36, 3<<17 + 5, "backend=HIP scope=instance space_instance=5"},
		{fenceBegin, kokkos36, 7 << 17, "backend=SYCL scope=backend"},
		{fenceBegin, kokkos36, 1<<17 + 0xffffff, "backend=OpenMP scope=deep_copy"},
		{fenceBegin, kokkos36, 2<<17 + 0xffffff, "backend=Cuda scope=deep_copy"},

		// 3.6.01 to 4.4
		{forBegin, kokkos36, 1, "backend=Serial device=0 space_instance=1"},
		{forBegin, kokkos36, 2<<24 + 3<<17 + 5, "backend=Cuda device=3 space_instance=5"},
		{forBegin, kokkos36, 8<<24 + 1, "backend=OpenACC device=0 space_instance=1"},
		{forBegin, kokkos36, 9<<24 + 1, "backend=9 device=0 space_instance=1"},
		{fenceBegin, kokkos36, 1<<24 + 1, "backend=OpenMP scope=instance device=0 space_instance=1"},
		{fenceBegin, kokkos36, 0xffffff, "backend=Serial scope=deep_copy"},
		{fenceBegin, kokkos36, 1<<24 + 0xffffff, "backend=OpenMP scope=deep_copy"},

		{forBegin, kokkos45, 9<<24 + 1, "backend=NextSilicon device=0 space_instance=1"},
		{forBegin, kokkos45, 10<<24 + 1, "backend=10 device=0 space_instance=1"},
	} {
		assert.Equal(t, c.want, newScript(t).launch(c.kind, c.version, c.id), "%#x in %d", c.id, c.version)
	}
}

func TestAFenceHasTheDeviceOfItsInstancesKernels(t *testing.T) {
	s := newScript(t)
	assert.Equal(t, "backend=Cuda scope=instance space_instance=1", s.launch(fenceBegin, kokkos45, 2<<24+1))
	s.launch(forBegin, kokkos45, 2<<24+3<<17+1)
	s.launch(forBegin, kokkos45, 2<<24+2)
	assert.Equal(t, "backend=Cuda scope=instance device=3 space_instance=1", s.launch(fenceBegin, kokkos45, 2<<24+1))
	assert.Equal(t, "backend=Cuda scope=instance device=0 space_instance=2", s.launch(fenceBegin, kokkos45, 2<<24+2))
	assert.Equal(t, "backend=HIP scope=instance space_instance=1", s.launch(fenceBegin, kokkos45, 3<<24+1))
}
