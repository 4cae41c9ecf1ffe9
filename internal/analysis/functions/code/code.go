// Package code says whose code a sampled frame is, and whether a sampled thread was working.
package code

import (
	"slices"
	"strings"

	"github.com/weft/weft/internal/trace/glob"
	"github.com/weft/weft/internal/trace/traits"
	"github.com/weft/weft/payload"
)

// Owner says whose a function is.
type Owner uint8

// The owners.
const (
	Program   Owner = iota
	Library         // one that programs call and do not change, such as a BLAS
	System          // the C library, the loader, and what starts a thread
	Threading       // a runtime that has teams, or weft's probes, which come between it and the program
	Messaging       // a library that passes messages
)

// Class is what its name and its module say of a function.
type Class struct {
	Owner Owner
	// Waits and Forks are as in [traits.Code]. Starts says that it only starts a process or a thread.
	Waits, Forks, Starts bool
	// IsProbe says that it is weft's own.
	IsProbe bool
	// pool is nil unless its module keeps one.
	pool *Pool
}

// Pool is a library that starts threads of its own, which spin while they have no work.
type Pool struct {
	Name string
	// Setting says how many threads share its work, with the one that calls it.
	Setting string
	modules string
}

var pools = []*Pool{
	{"OpenBLAS", "OPENBLAS_NUM_THREADS", "lib*openblas*"},
	{"BLIS", "BLIS_NUM_THREADS", "libblis*"},
	{"TBB", "tbb::global_control's max_allowed_parallelism", "libtbb.so*"},
}

func poolIn(module string) *Pool {
	for _, p := range pools {
		if glob.Match(p.modules, module) {
			return p
		}
	}
	return nil
}

// What no adapter speaks for. In these patterns, * stands for any text.
var (
	probeModules  = []string{"libweft*.so"}
	systemModules = []string{"libc.so*", "libc-2.*", "libpthread*", "librt.so*", "libdl.so*", "ld-*.so*", "*vdso*"}
	otherModules  = []string{
		"libm.so*", "libm-2.*", "libmvec*", "libstdc++*", "libc++*", "libgcc_s*", "libgfortran*", "libquadmath*",
		"libblas*", "libcblas*", "liblapack*", "libscalapack*", "libmkl_*", "libfftw3*", "libkokkos*", "libz.so*",
	}
	libraryFunctions = []string{"std::*", "__gnu_cxx::*", "Kokkos::*", "runtime.*", "internal/*"}

	starts = []string{
		"_start", "__libc_start_*", "start_thread", "clone", "clone3", "__clone*", "__GI___clone*", "execute_native_thread_routine",
		"runtime.goexit", "runtime.main", "runtime.mstart*",
	}
	waits = []string{
		"*sched_yield", "pthread_yield", "thrd_yield", "*pthread_spin_lock", "*pthread_cond_*wait*", "*pthread_barrier_wait",
		"*__futex_abstimed_wait*", "*lll_lock_wait*", "__new_sem_wait*", "*nanosleep", "*nanosleep@*", "_mm_pause", "cpu_relax",
		"runtime.findRunnable", "runtime.stealWork", "runtime.procyield*", "runtime.osyield", "runtime.usleep", "runtime.futex",
	}
	poolWaits = []string{
		"blas_thread_server", "exec_blas_async_wait", "inner_thread", "inner_advanced_thread", "bli_thrcomm_barrier*",
		"*receive_or_steal_task*", "*stealing_loop_backoff*",
	}
)

func matches(patterns []string, text string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return glob.Match(pattern, text) })
}

// IsSystem reports whether a module is the C library, the loader or the like.
func IsSystem(module string) bool { return matches(systemModules, module) }

// Classify returns the class of the function at a place.
func Classify(at payload.Payload) Class {
	c := Class{Starts: matches(starts, at.Name), IsProbe: matches(probeModules, at.Module), pool: poolIn(at.Module)}
	c.Waits = matches(waits, at.Name) || c.pool != nil && matches(poolWaits, at.Name)
	switch {
	case c.Starts, matches(systemModules, at.Module):
		c.Owner = System
	case c.IsProbe:
		c.Owner = Threading
	case c.pool != nil, matches(otherModules, at.Module), matches(libraryFunctions, at.Name), strings.HasPrefix(at.File, "/usr/include/"):
		c.Owner = Library
	}
	for runtime := range traits.All {
		c.addDeclared(runtime, at)
	}
	return c
}

// addDeclared gives the same class whatever the order of the runtimes.
func (c *Class) addDeclared(runtime *traits.Runtime, at payload.Payload) {
	declared := &runtime.Code
	c.Waits = c.Waits || matches(declared.Waits, at.Name)
	c.Forks = c.Forks || matches(declared.Forks, at.Name)
	if !matches(declared.Modules, at.Module) && !matches(declared.Functions, at.Name) {
		return
	}
	if runtime.HasTeams {
		c.Owner = max(c.Owner, Threading)
	} else {
		c.Owner = Messaging
	}
}
