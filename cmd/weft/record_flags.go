package main

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/weft/weft/internal/capture"
	"github.com/weft/weft/internal/capture/sampler/refusal"
	"github.com/weft/weft/internal/quantity"
	"github.com/weft/weft/internal/source/adapter"
	"github.com/weft/weft/recording"
)

type recordFlags struct {
	options       recording.Options
	onFull        string
	buffer        string
	sample        string
	maxSize, last string
	set           *pflag.FlagSet
	temporary     bool    // the trace is not kept
	profilers     running // follow it
}

func (f *recordFlags) addTo(command *cobra.Command) {
	flags := command.Flags()
	f.set = flags
	flags.SetInterspersed(false) // what follows the program's name is the program's
	flags.StringVarP(&f.options.Output, "output", "o", "", "write the trace to `FILE`, with %r, %h and %p for rank, host and PID (default: a new file named after the program)")
	flags.StringVar(&f.maxSize, "max-size", "", "stop recording when the trace has this `SIZE`, such as 2GiB; with --last, drop the oldest events instead")
	flags.StringVar(&f.last, "last", "", "keep only this `DURATION` at the end of the run, such as 30s")
	flags.StringVar(&f.onFull, "on-full", "wait", "what a thread does when its buffer is full: `wait|drop`; waits and dropped events are reported")
	flags.StringVar(&f.buffer, "buffer", "2MiB", "the `SIZE` of each thread's buffer, from 4KiB to 1GiB")
	flags.StringVar(&f.sample, "sample", strconv.Itoa(capture.DefaultSampleHz), "call stack samples per second of a thread's CPU time, as `HZ|off`; at most 10000, and off also leaves out scheduling")
	flags.StringSliceVar(&f.options.Only, "only", nil, "record only these streams or groups, a `LIST` such as ompt.tasks,mydb")
	flags.StringSliceVar(&f.options.Exclude, "exclude", nil, "leave out these streams or groups, a `LIST` such as mpi,ompt.locks")
	for _, option := range adapter.AllOptions() {
		addOption(flags, option, option.Usage)
	}
}

func (f *recordFlags) parse() (recording.Options, error) {
	if f.onFull != "wait" && f.onFull != "drop" {
		return f.options, fmt.Errorf("--on-full takes wait or drop, not %q", f.onFull)
	}
	size, err := aboveZero(quantity.Size(f.buffer))
	if err != nil {
		return f.options, fmt.Errorf("--buffer takes a size such as 8MiB, not %q: %w", f.buffer, err)
	}
	options := f.options
	options.AdapterFlags = givenOptions(f.set)
	if f.set.Changed("max-size") {
		most, err := aboveZero(quantity.Size(f.maxSize))
		if err != nil {
			return options, fmt.Errorf("--max-size takes a size such as 2GiB, not %q: %w", f.maxSize, err)
		}
		options.MaxSize = int64(min(most, math.MaxInt64))
	}
	if f.set.Changed("last") {
		options.Last, err = aboveZero(quantity.DurationOrSeconds(f.last))
		if err != nil {
			return options, fmt.Errorf("--last takes a duration such as 30s or 5min, not %q: %w", f.last, err)
		}
	}
	if options.SampleHz, err = f.sampleRate(); err != nil {
		return options, err
	}
	for _, names := range [][]string{options.Only, options.Exclude} {
		for i := range names {
			names[i] = strings.TrimSpace(names[i])
		}
	}
	options.DropWhenFull, options.BufferSize = f.onFull == "drop", int(min(size, math.MaxInt))
	if speaks() {
		options.Log = say
	}
	return options, nil
}

// sampleRate returns 0 for off. The default gives way to the kernel's limit, which a choice does not.
func (f *recordFlags) sampleRate() (hz int, err error) {
	if !f.set.Changed("sample") {
		if limit, known := refusal.MaxRate(); known {
			return min(capture.DefaultSampleHz, limit), nil
		}
		return capture.DefaultSampleHz, nil
	}
	if f.sample == "off" {
		return 0, nil
	}
	digits := strings.TrimSuffix(strings.ToLower(f.sample), "hz")
	hz, err = strconv.Atoi(strings.TrimSpace(digits))
	if err != nil || hz <= 0 {
		return 0, fmt.Errorf("--sample takes a whole number of samples a second, such as 999, or off, not %q", f.sample)
	}
	return hz, nil
}

// aboveZero passes on what a reader returned, unless that is zero.
func aboveZero[N uint64 | time.Duration](n N, err error) (N, error) {
	if err == nil && n == 0 {
		return 0, errors.New("it must be above zero")
	}
	return n, err
}
