//go:build linux

package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/native"
	"github.com/weft/weft/report/model"
)

// These tests load the real probe into a driver, for what Debian's Kokkos never raises.

const work = 30 * time.Millisecond // of the driver's device

const newInterface, oldInterface = "20240906", "20210623"

func newDriver(t *testing.T) (*shell, string) {
	s := newShell(t)
	native.RequireKokkos(t)
	return s, native.Build(t, "gcc", "driver", native.KokkosHeaders, "testdata/kokkos/driver.c", "-ldl")
}

func TestKokkosFencing(t *testing.T) {
	s, driver := newDriver(t)
	for _, c := range []struct{ flag, output, attrs, note string }{
		{"--kokkos-fence=auto", "global 0, after the host's kernel 0\n", `{"fenced": true, "launch_only": null}`, "are execution times"},
		{"--kokkos-fence", "global 1, after the host's kernel 0\n", `{"fenced": true, "launch_only": null}`, "are execution times"},
		{"--kokkos-fence=never", "global 0, after the host's kernel 0\n", `{"fenced": null, "launch_only": true}`, "are launch times"},
	} {
		assert.Equal(t, outcome{stdout: c.output}, s.record(c.flag, driver, newInterface, "device"), c.flag)
		r, events := s.wholeReport(), s.dump()
		s.assertAttrs(begins(events, "parallel_for")[1], c.attrs)
		s.assertAttrs(begins(events, "deep_copy")[0], c.attrs)
		assert.Contains(t, s.weft("report", trace).stdout, c.note, c.flag)
		assert.Equal(t, map[string]int{"all": 1, "one": 1, "copies": 1}, counts(r, "fence", name), "those of tools are left out")
		// The device's work is in the span that waited for it.
		waiters := []string{"on the device", "to = from"}
		if c.flag == "--kokkos-fence=never" {
			waiters = []string{"all"}
		}
		for _, waiter := range waiters {
			row := r.Spans[slices.IndexFunc(r.Spans, func(row model.Span) bool { return row.Name == waiter })]
			assert.GreaterOrEqual(t, row.Self, work, "%s with %s", waiter, c.flag)
		}
	}
	assert.Contains(t, s.record("--kokkos-fence", "never", "--", driver).stderr, "write --kokkos-fence=never")
	out := s.record("--kokkos-fence=sometimes", driver)
	assert.Equal(t, outcome{status: statusCannotRecord, stderr: "weft: --kokkos-fence takes auto, always or never, not \"sometimes\"\n"}, out)
}

func TestKokkosRegionsCoverTheDevicesWorkWithoutKernels(t *testing.T) {
	s, driver := newDriver(t)
	require.Zero(t, s.record("--only", "kokkos.regions", driver, newInterface, "regions").status)
	r := s.wholeReport()
	assert.GreaterOrEqual(t, r.rows("region")[0].Total, work)
	assert.Contains(t, strings.Join(r.Notes, " "), "are execution times")
	require.Zero(t, s.record("--only", "kokkos.regions", "--kokkos-fence=never", driver, newInterface, "regions").status)
	assert.Contains(t, strings.Join(s.wholeReport().Notes, " "), "are launch times")
}

// A fence inside a kernel deadlocks, and programs push regions there.
func TestAKokkosToolIsFencedOnlyBeforeItsOwnCallbacks(t *testing.T) {
	s, driver := newDriver(t)
	s.env = append(s.env, "KOKKOS_TOOLS_LIBS="+s.kokkosTool())
	assert.Contains(t, s.record("--kokkos-fence=never", driver, newInterface, "regions").stdout, "global 0, 2 by tools\n")
	s.assertAttrs(begins(s.dump(), "parallel_for")[0], `{"fenced": true, "launch_only": null}`)
}

func TestKokkosDevices(t *testing.T) {
	s, driver := newDriver(t)
	require.Zero(t, s.record(driver, newInterface, "device").status)
	events := s.dump()
	kernels, fences := begins(events, "parallel_for"), begins(events, "fence")
	s.assertAttrs(kernels[0], `{"backend": "OpenMP", "device": 0, "space_instance": 1, "fenced": null}`)
	s.assertAttrs(kernels[1], `{"backend": "Cuda", "device": 3, "space_instance": 5}`)
	s.assertAttrs(fences[0], `{"backend": "Cuda", "scope": "backend", "device": null}`)
	s.assertAttrs(fences[1], `{"scope": "instance", "device": 3, "space_instance": 5}`)
	s.assertAttrs(fences[2], `{"scope": "deep_copy"}`)
	s.assertAttrs(begins(events, "deep_copy")[0], `{"dst": "to", "dst_space": "Cuda", "src": "from", "src_space": "Host", "bytes": 8}`)
	s.assertAttrs(begins(events, "dual_view_modify")[0], `{"on_device": false}`)
	s.assertAttrs(begins(events, "dual_view_sync")[0], `{"on_device": true}`)
	block := begins(events, "allocate")[0]
	assert.Equal(t, "(unnamed)", block.Name)
	s.assertAttrs(block, `{"space": "`+strings.Repeat("S", 63)+`"}`)

	require.Zero(t, s.record(driver, oldInterface, "device").status)
	s.assertAttrs(begins(s.dump(), "parallel_for")[1], fmt.Sprintf(`{"backend": "Cuda", "device": null, "space_instance": %d}`, 3<<17|5))
}

func TestKokkos3600HasItsOwnIDs(t *testing.T) {
	s, driver := newDriver(t)
	assert.Equal(t, outcome{stdout: "global 0, after the host's kernel 0\n"}, s.record(driver, "20211015", "3.6.00"))
	events := s.dump()
	kernels, fences := begins(events, "parallel_for"), begins(events, "fence")
	s.assertAttrs(kernels[0], `{"backend": "OpenMP", "space_instance": 1, "fenced": null}`)
	s.assertAttrs(kernels[1], `{"backend": "Cuda", "device": null, "space_instance": 5, "fenced": true}`)
	for i, scope := range []string{"backend", "instance", "deep_copy"} {
		s.assertAttrs(fences[i], `{"backend": "Cuda", "device": null, "scope": "`+scope+`"}`)
	}
	assert.GreaterOrEqual(t, find(events, "fence", "wait_begin").Time-kernels[1].Time, int64(work), "weft waited for the kernel")
}

func TestKokkosCopiesToNextSiliconAreADevices(t *testing.T) {
	s, driver := newDriver(t)
	require.Zero(t, s.record(driver, newInterface, "device", "NextSiliconSharedSpace").status)
	s.assertAttrs(begins(s.dump(), "deep_copy")[0], `{"dst_space": "NextSiliconSharedSpace", "fenced": true}`)
}

func TestKokkosTuning(t *testing.T) {
	s, driver := newDriver(t)
	assert.Equal(t, outcome{stdout: "size 32\n"}, s.record(driver, newInterface, "tuning"))
	want := [][3]string{
		{"input_type", "method", `{"type_id": 1, "value_type": "string", "category": "categorical", "domain": "set", "count": 2}`},
		{"candidate", "method", `{"value": "fast"}`},
		{"candidate", "method", `{"value": "exact"}`},
		{"output_type", "size", `{"value_type": "int64", "category": "ordinal", "count": 3}`},
		{"candidate", "size", `{"value": -1}`},
		{"candidate", "size", `{"value": 32}`},
		{"candidate", "size", `{"value": 64}`},
		{"input_type", "time", `{"domain": "range", "lower": 0, "upper": 2.5, "step": 0.5, "open_lower": true, "open_upper": false}`},
		{"context", "tuning", `{"context": 1}`},
		{"goal", "time", `{"context": 1, "direction": "maximize"}`},
		{"request_values", "tuning", `{"context": 1, "inputs": 2, "outputs": 1}`},
		{"input_value", "method", `{"value": "exact"}`},
		{"input_value", "method", `{"value": "fast"}`},
		{"output_value", "size", `{"value": 32}`},
		{"context", "tuning", `{"type_id": 3, "value": 1.5}`},
		{"context", "tuning", `{"context": 1}`},
		{"context", "tuning", `{"context": 1, "value": null}`},
		{"finalize", "Kokkos", `{}`},
	}
	events := s.dump()[3:] // after the handshake
	require.Len(t, events, len(want))
	for i, e := range events {
		assert.Equal(t, want[i][0]+" "+want[i][1], e.Kind+" "+e.Name)
		s.assertAttrs(e, want[i][2])
	}

	// Kokkos would retune its kernels if it found the entry point.
	require.Zero(t, s.record(driver, newInterface, "tuning", "--kokkos-tune-internals").status)
	assert.Empty(t, begins(s.dump(), "request_values"))
	assert.Contains(t, strings.Join(s.wholeReport().Notes, " "), "requests for values were not recorded")

	s.env = append(s.env, "KOKKOS_TOOLS_LIBS="+s.kokkosTool())
	assert.Contains(t, s.record(driver, newInterface, "tuning", "--kokkos-tune-internals").stdout, "size 64\n", "the user's tool still tunes")
	s.assertAttrs(begins(s.dump(), "output_value")[0], `{"value": 64}`)
}
