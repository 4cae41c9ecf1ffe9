package symbols

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestReadableNames(t *testing.T) {
	for symbol, want := range map[string]string{
		"main._omp_fn.0":                          "main",
		"solve.constprop.1.isra.0.cold":           "solve",
		"solve.part.0":                            "solve",
		"solve.lto_priv.0":                        "solve",
		"_ZL5solvev.llvm.123":                     "solve",
		"_ZN4grid5sweepEi.omp_outlined_debug__":   "grid::sweep",
		"_ZN4grid5sweepEd":                        "grid::sweep",
		"_ZN4grid4evalILi1ELi0EEEvv.cold":         "grid::eval<1, 0>",
		"_ZN12_GLOBAL__N_14stepEv":                "step",
		"_Z4nameB5cxx11v":                         "name",
		"_ZNSt6vectorIS_IdSaIdEESaIS1_EE5clearEv": "std::vector<std::vector<double>>::clear",
		"_ZNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEE5clearEv":    "std::string::clear",
		"_ZN4core3ptr30drop_in_place$LT$app..Grid$GT$17h0123456789abc000E": "core::ptr::drop_in_place<app::Grid>",
		"pthread_create@@GLIBC_2.34":                                       "pthread_create",
		"__physics_MOD_advance._omp_fn.1":                                  "physics::advance",
		"__physics.fluids_MOD_advance":                                     "physics::advance",
		"_QMphysicsPadvance":                                               "physics::advance",
		"physics_mp_advance_":                                              "physics::advance",
		"gomp_mp_count":                                                    "gomp_mp_count",
		"dgemm_":                                                           "dgemm_",
		"_Z99short":                                                        "_Z99short",
	} {
		assert.Equal(t, want, readableName(symbol), symbol)
	}
}

func TestLongNamesLoseTheirInnermostArguments(t *testing.T) {
	long := strings.Repeat("x", readableLength)
	for name, want := range map[string]string{
		"For<Axpy<" + long + ">, Range<int> >::run": "For<Axpy<...>, Range<...>>::run",
		"Set<" + long + ">::operator<":              "Set<...>::operator<",
		"operator<<<" + long + ">":                  "operator<<<...>",
		"Ptr<" + long + ">::operator->":             "Ptr<...>::operator->",
		"fill<long unsigned int>":                   "fill<unsigned long>",
		long + long:                                 long + long,
		strings.Repeat(long, 1000):                  strings.Repeat("x", maxName),
	} {
		assert.Equal(t, want, tidy(name))
	}
}
