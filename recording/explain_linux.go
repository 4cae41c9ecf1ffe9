package recording

// Why a command raised no events.

import (
	"os"
	"slices"

	"github.com/weft/weft/internal/capture/sampler"
	"github.com/weft/weft/internal/format/sampled"
	"github.com/weft/weft/internal/source/adapter"
)

// explain is a [capture.Explain].
func (c *Command) explain(loaded sampler.Loaded) string {
	launch := c.launch
	launch.Ran = loaded.Programs
	switch {
	case launch.WasSampled():
		return reasonOfSampled(launch, loaded.Libraries)
	case isFiltered(&launch):
		return "--only and --exclude left out every stream that the program has"
	default:
		return reasonOf(launch)
	}
}

func isFiltered(launch *adapter.Launch) bool {
	return len(launch.Only) > 0 || slices.ContainsFunc(launch.Exclude, isOfEvents)
}

// mayBeLeftOut is true of a program's own streams under any filter, since their names are unknown.
func mayBeLeftOut(a adapter.Adapter, launch *adapter.Launch) bool {
	isWanted := func(groups *adapter.Groups) bool {
		_, wanted := groups.Excluded(launch.Only, launch.Exclude)
		return wanted
	}
	return isFiltered(launch) && !slices.ContainsFunc(a.Groups, isWanted)
}

func isOfEvents(streamName string) bool {
	return streamName != sampled.Stream && streamName != sampled.SchedStream
}

// reasonOfSampled looks for a sign that events were meant to come: in the command, then in the
// programs that it started, then in the libraries that any of them loaded.
func reasonOfSampled(launch adapter.Launch, libraries []string) string {
	if reason := reasonOf(launch); reason != "" {
		return reason
	}
	launch.Args = nil
	command, _ := os.Stat(launch.Program) // at worst, it is read twice
	for _, program := range launch.Ran {
		if info, err := os.Stat(program); err != nil || !info.Mode().IsRegular() || os.SameFile(info, command) {
			continue
		}
		launch.Program = program
		if reason := reasonOf(launch); reason != "" {
			return reason + "; also check whether " + adapter.ClearedEnvironment
		}
	}
	launch.Program = ""
	launch.Libraries = libraries
	return reasonOf(launch)
}

func reasonOf(launch adapter.Launch) string {
	for _, a := range slices.Backward(adapter.All()) {
		if a.Explain == nil || mayBeLeftOut(a, &launch) {
			continue
		}
		if reason := a.Explain(&launch); reason != "" {
			return reason
		}
	}
	return ""
}
