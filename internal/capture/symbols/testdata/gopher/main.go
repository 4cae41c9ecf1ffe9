// Gopher prints what its own runtime says of some addresses in it: the address in the
// file, and then the function, file and line of each frame, the innermost first.
package main

import (
	"fmt"
	"os"
	"reflect"
	"runtime"
	"slices"
	"strconv"
)

//go:noinline
func report(bias uintptr) {
	returns := make([]uintptr, 16)
	returns = returns[:runtime.Callers(2, returns)]
	fmt.Print(returns[0] - 1 - bias)
	for frames := runtime.CallersFrames(returns); ; {
		f, _ := frames.Next()
		fmt.Print("\t", f.Function, "\t", f.File, "\t", f.Line)
		if f.Func != nil { // it was not inlined
			break
		}
	}
	fmt.Println()
}

type walker struct{ bias uintptr }

func (w *walker) step() { report(w.bias) }

func generic[T int | string](w *walker, _ T) { w.step() }

// main takes its own address in the file.
func main() {
	inFile, _ := strconv.ParseUint(os.Args[1], 10, 64)
	w := &walker{reflect.ValueOf(main).Pointer() - uintptr(inFile)}
	report(w.bias)
	w.step()
	generic(w, 1)
	for range slices.Values(os.Args[1:]) {
		w.step()
	}
}
