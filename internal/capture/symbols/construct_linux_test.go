package symbols

import (
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestConstructsThatAreCalls(t *testing.T) {
	in := func(function, comment string) Place { return at(t, function, "constructs.c", comment) }
	places := runProgram(t, "constructs.c", "-O0").describe(t, (*Resolver).ReturnAddress)
	assert.Equal(t, []Place{
		in("main", "region"), in("main", "plain"), in("inlined", "inlined"), in("ends_in_one", "last"), in("ends_in_one", "last"),
	}, places[:5])
}

func TestConstructsThatAreJumps(t *testing.T) {
	if runtime.GOARCH != "amd64" {
		t.Skip("tail calls are followed only on amd64")
	}
	in := func(function, comment string) Place { return at(t, function, "constructs.c", comment) }
	want := []Place{
		in("main", "region"), in("main", "plain"), in("inlined", "inlined"),
		in("ends_in_one", "last"),
		in("ends_in_one", "last"),      // by two jumps
		in("ends_in_either", "either"), // its jumps lead to two lines
		in("in_another_module", "elsewhere"),
	}
	for _, flags := range []string{"-O2", "-O2 -fno-plt", "-Os -gdwarf-4 -fno-pie -no-pie", "-O2 -fcf-protection -Wl,-z,ibtplt"} {
		t.Run(flags, func(t *testing.T) {
			// Functions that are near each other are reached by short jumps, unless each has a section.
			p := runProgram(t, "constructs.c", append(strings.Fields(flags), "-ffunction-sections")...)
			assert.Equal(t, want, p.describe(t, (*Resolver).ReturnAddress))
		})
	}
}

func TestTheCallerIsOutsideTheLibrarysHeaders(t *testing.T) {
	in := func(comment string) Place { return at(t, "", "callers.c", comment) }
	want := []Place{in("direct"), in("through headers"), in("helper"), at(t, "", "include/sycl/queue.h", "not inlined")}
	for _, flags := range []string{"-O0", "-O2", "-O2 -gdwarf-4"} {
		t.Run(flags, func(t *testing.T) {
			assert.Equal(t, want, runProgram(t, "callers.c", strings.Fields(flags)...).describe(t, (*Resolver).Caller))
		})
	}
	assert.Equal(t, make([]Place, len(want)), runProgram(t, "callers.c", "-g0").describe(t, (*Resolver).Caller))
}
