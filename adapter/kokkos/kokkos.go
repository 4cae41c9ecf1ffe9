// Package kokkos traces Kokkos programs through the Kokkos Tools interface.
package kokkos
