package native

import "testing"

// KokkosHeaders is the compiler's flag for the headers of Debian's Kokkos.
const KokkosHeaders = "-isystem/usr/include/trilinos"

// RequireKokkos ends the test unless Debian's Kokkos and Kokkos Kernels are installed.
func RequireKokkos(t testing.TB) {
	t.Helper()
	RequireFile(t, "/usr/include/trilinos/KokkosBlas.hpp", "libtrilinos-kokkos-kernels-dev")
}

// BuildKokkos is [Build] for a program that uses Debian's Kokkos.
func BuildKokkos(t testing.TB, name string, args ...string) string {
	t.Helper()
	RequireKokkos(t)
	return Build(t, "g++", name, append(args, "-std=c++14", KokkosHeaders, "-ltrilinos_kokkoscontainers", "-ltrilinos_kokkoscore", "-ldl", "-pthread")...)
}
