package recording

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math/bits"
	"strconv"
	"time"

	"github.com/weft/weft/internal/capture"
	"github.com/weft/weft/internal/capture/clock"
	"github.com/weft/weft/internal/capture/probe"
	"github.com/weft/weft/internal/capture/recorder"
	"github.com/weft/weft/internal/capture/ring"
	"github.com/weft/weft/internal/capture/sampler/refusal"
	"github.com/weft/weft/internal/source/adapter"
)

// Options say how to record. The zero value overwrites nothing, and loses nothing
// unless the writer of [Self] blocks.
type Options struct {
	// Output is the trace file, which is replaced once the program has started.
	// If it is empty, a new file named after the program is made in the current folder.
	//
	// In it, %r stands for the rank of this process, %h for its host, %p for its PID and
	// %% for %. Under a launcher such as mpirun, a name that ranks could share gets the rank
	// before its extension. A name that another recorder has gets the host and the PID there.
	Output string

	// MaxSize, unless it is zero, is the most bytes that the trace may have, from 4 KiB. When it is
	// full, recording stops and the program runs on; but with Last, the oldest events make room.
	// The file stops short of the limit by up to about an eighth, and later events cost the program what they did
	// before. Samples and scheduling stop sooner, to leave events 64 KiB, or three quarters of a small file.
	MaxSize int64

	// Last, unless it is zero, keeps only the end of the run: that long before its last event, and a little more.
	// If the output is not a regular file, that waits in memory until recording ends.
	//
	// The excess is up to an eighth, from 50 ms to a second. Samples and scheduling do not count as events unless
	// there are no others. Of a program that hangs, the trace has the samples from just after its last event and
	// from just before its end.
	Last time.Duration

	// DropWhenFull has a thread whose buffer is full drop and count its events.
	// Otherwise it waits for the recorder, and the wait is recorded.
	DropWhenFull bool

	// BufferSize is the bytes of the buffer of each thread, or in Go each P: from 4 KiB to 1 GiB, and
	// rounded up to a power of two. Zero means 2 MiB.
	BufferSize int

	// Only, unless it is empty, lists all that is to be recorded, and Exclude what
	// is not. An entry is a stream, or a group of its events such as "ompt.tasks".
	// What is left out costs the program nothing.
	Only, Exclude []string

	// SampleHz, unless it is zero, samples the call stack of every thread that many times in each
	// second of its CPU time, up to 10,000, and records how threads are scheduled. Where the kernel
	// refuses samples, a note says so and the rest is recorded. [Self] returns an error unless it is zero.
	SampleHz int

	// NoSwap leaves programs that gcc built on GCC's OpenMP runtime, even if Libomp is set.
	NoSwap bool

	// Libomp is the path of LLVM's OpenMP runtime, for programs that gcc built to run on
	// where that is safe. If it is empty, they are traced on their own runtime.
	Libomp string

	// KokkosFence says around which Kokkos kernels to wait for the device.
	KokkosFence Fence

	// URCalls also records every call that SYCL makes of the Unified Runtime, on
	// the stream "ur.call". So does naming that stream in Only.
	URCalls bool

	// AdapterFlags sets the flags of `weft record` that belong to one runtime, by their names
	// with no dashes before them, as in "kokkos-fence": "never". A switch takes "true" or
	// "false". An entry wins over the field above that means the same.
	AdapterFlags map[string]string

	// Log, if set, is given messages for the user as they arise, one at a time.
	// They may hold any text from the traced program.
	Log func(message string)
}

// Fence is a choice of the kernels to wait for, so that their times are those of their execution.
type Fence string

// The choices. Empty means FenceAuto.
const (
	FenceAuto   Fence = "auto" // those of an asynchronous backend
	FenceAlways Fence = "always"
	FenceNever  Fence = "never"
)

const (
	minBufferSize = 4 << 10
	maxBufferSize = 1 << 30
	maxSampleHz   = 10_000
)

func (o *Options) settings() (ring.Settings, error) {
	s := ring.Settings{Clock: clock.Chosen(), DropWhenFull: o.DropWhenFull}
	size := cmp.Or(o.BufferSize, ring.DefaultBytes)
	if size < minBufferSize || size > maxBufferSize {
		return s, fmt.Errorf("a buffer of %d bytes is out of range; choose from 4 KiB to 1 GiB", size)
	}
	if o.MaxSize != 0 && o.MaxSize < recorder.MinSize {
		return s, fmt.Errorf("a trace cannot be kept to %d bytes; allow 4 KiB or more", o.MaxSize)
	}
	if o.Last < 0 {
		return s, fmt.Errorf("cannot keep the last %v of a run; choose a duration above zero", o.Last)
	}
	s.Bytes = 1 << bits.Len(uint(size-1))
	return s, nil
}

func (o *Options) config() (capture.Config, error) {
	settings, err := o.settings()
	config := capture.Config{Settings: settings, Only: o.Only, Exclude: o.Exclude, MaxSize: o.MaxSize, Last: o.Last, SampleHz: o.SampleHz}
	return config, cmp.Or(err, checkSampleRate(o.SampleHz, refusal.MaxRate))
}

func checkSampleRate(hz int, kernelLimit func() (hz int, known bool)) error {
	if hz == 0 {
		return nil
	}
	if hz < 0 || hz > maxSampleHz {
		return fmt.Errorf("cannot sample %d times a second; choose from 1 to %d", hz, maxSampleHz)
	}
	if limit, known := kernelLimit(); known && hz > limit {
		return fmt.Errorf("cannot sample %d times a second, since kernel.perf_event_max_sample_rate is %d; choose no more than that, or raise it", hz, limit)
	}
	return nil
}

func (o *Options) log(message string) {
	if o.Log != nil {
		o.Log(message)
	}
}

// adapterOptions joins AdapterFlags with the fields that stand for some of them.
func (o *Options) adapterOptions() adapter.Values {
	values := adapter.Values{
		"no-swap":      strconv.FormatBool(o.NoSwap),
		"libomp":       o.Libomp,
		"kokkos-fence": string(o.KokkosFence),
		"ur-calls":     strconv.FormatBool(o.URCalls),
	}
	maps.Copy(values, o.AdapterFlags)
	return values
}

// BuildProbes compiles the native libraries into dir, with the compiler that the
// variable CC names, or cc, and puts weft.h beside them. Recording does not need this: it keeps a cache.
func BuildProbes(dir string) error {
	err := probe.Build(dir, adapter.NativeParts())
	if _, isFileError := errors.AsType[*fs.PathError](err); isFileError {
		return fmt.Errorf("cannot build into %s: %w; name a folder that you can write", dir, cause(err))
	}
	return err
}

// StartError is the error of [Start] when it is the program that cannot start.
type StartError struct {
	Program string
	Err     error
}

func (e *StartError) Error() string {
	return fmt.Sprintf("cannot run %s: %v; check its name, its permissions, PATH and, for a script, its #! line", e.Program, e.Err)
}

func (e *StartError) Unwrap() error { return e.Err }
