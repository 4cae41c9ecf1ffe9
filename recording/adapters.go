package recording

// Each of these registers itself with package adapter.
import (
	_ "github.com/weft/weft/adapter/kokkos"           // Kokkos
	_ "github.com/weft/weft/adapter/mpi"              // MPI
	_ "github.com/weft/weft/adapter/nvtx"             // NVTX
	_ "github.com/weft/weft/adapter/ompt"             // OpenMP
	_ "github.com/weft/weft/adapter/sample"           // samples and scheduling
	_ "github.com/weft/weft/adapter/sycl"             // SYCL
	_ "github.com/weft/weft/internal/source/forward"  // XPTI and weft.h
	_ "github.com/weft/weft/internal/source/godecode" // Go
)
