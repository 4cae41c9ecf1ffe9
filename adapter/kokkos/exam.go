package kokkos

import (
	"slices"

	"github.com/weft/weft/internal/source/adapter"
)

func examineProgram(e *adapter.Exam) {
	if !slices.ContainsFunc(e.Objects, func(path string) bool { return inspect(path) != noKokkos }) {
		return
	}
	// Only a Kokkos that can load a tool has the complaint for when that fails.
	if core := adapter.First(e.Objects, adapter.Mentions("Unable to load KokkosP library")); core != "" {
		e.Find(adapter.Fine, "Kokkos", "the one in %s loads tools", core)
	} else {
		e.Find(adapter.Broken, "Kokkos", "it cannot load tools; build Kokkos with -DKokkos_ENABLE_LIBDL=ON")
	}
}
