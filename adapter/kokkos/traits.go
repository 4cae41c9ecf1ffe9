package kokkos

import (
	"time"

	"github.com/weft/weft/internal/trace/traits"
	"github.com/weft/weft/stream"
)

func init() {
	traits.Declare(Stream, traits.Runtime{
		Cost:     11 * time.Nanosecond,
		MayThrow: true,
		Keys:     traits.Keys{Fenced: KeyFenced, Fill: KeyFill},
		Marks:    &traits.Marks{Named: []stream.Kind{Mark}},
		Code: traits.Code{Waits: []string{
			"*Kokkos::Impl::host_thread_yield*", "*Kokkos::Impl::*spinwait*", "*Kokkos::Impl::HostBarrier::*wait*",
		}},
		Families: map[string][]string{ // as in Kokkos's own test utilities
			"profiling":      {"kernels", "fences", "regions", "sections", "marks", "memory", "copies", "dual_views", "metadata"},
			"infrastructure": {"runtime"},
		},
		Remedies: traits.Remedies{
			Imbalance:      "share the work evenly: try Kokkos::Schedule<Kokkos::Dynamic>, or a TeamPolicy over the uneven dimension",
			EvenShares:     "bind the threads, with OMP_PROC_BIND=spread and OMP_PLACES=threads, and fuse kernels so that they meet less often",
			ForkJoin:       "fuse the kernels",
			WakeUp:         "set OMP_WAIT_POLICY=active, if each thread has a core to itself; or else fuse the kernels",
			Contention:     "move work out of the lock",
			TinyWork:       "fuse the kernels, or move the loop that launches them into one",
			TooManyThreads: "lower --kokkos-num-threads",
			Leak:           "let every copy of the View go out of scope before Kokkos::finalize, or call kokkos_free",
			Churn:          "make the View once, outside the loop, and use it again",
			RepeatedCopy:   "if the source does not change, copy it once; if it does, swap the Views or work in place",
			SerialByPrefix: map[string]string{
				"Kokkos::View::initialization": "if the View is overwritten anyway, allocate it with Kokkos::WithoutInitializing",
			},
		},
	})
}
