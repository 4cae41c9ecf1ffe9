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
	const filtered = "--only and --exclude left out every stream that the program has"
	launch := c.launch
	launch.Ran = loaded.Programs
	isFiltered := len(launch.Only) > 0 || slices.ContainsFunc(launch.Exclude, isOfEvents)
	if !launch.WasSampled() {
		if isFiltered {
			return filtered
		}
		return reasonOf(launch)
	}
	if len(launch.Only) > 0 && !slices.ContainsFunc(launch.Only, isOfEvents) {
		return ""
	}
	reason := reasonOfSampled(launch, loaded.Libraries)
	if reason != "" && isFiltered {
		return filtered
	}
	return reason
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
	for _, program := range slices.DeleteFunc(slices.Clone(launch.Ran), isGone) {
		launch.Program = program
		if reason := reasonOf(launch); reason != "" {
			return reason + "; also check whether " + adapter.ClearedEnvironment
		}
	}
	launch.Program = ""
	launch.Libraries = libraries
	return reasonOf(launch)
}

func isGone(path string) bool {
	info, err := os.Stat(path)
	return err != nil || !info.Mode().IsRegular()
}

func reasonOf(launch adapter.Launch) string {
	for _, a := range slices.Backward(adapter.All()) {
		if a.Explain == nil {
			continue
		}
		if reason := a.Explain(&launch); reason != "" {
			return reason
		}
	}
	return ""
}
