package rulefile

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weft/weft/recording"
	"github.com/weft/weft/subscriber"
	"github.com/weft/weft/xpti"
	"github.com/weft/weft/xptitest/internal/engine"
)

// Whatever is read and found valid can be checked.
func FuzzRules(f *testing.F) {
	f.Add("- {name: a, between: [start, 64], per: thread, never: {kind: fence, attrs: {bytes: 4KiB, dst: null}}}")
	f.Add("- {relaxed: true, set: [&a {kind: parallel_for, group: g}, {<<: *a, duration: {at_most: 1s}}, {sync: start}, {never: {line: 3}}]}")
	f.Add("- {inside: {kind: deep_copy}, sequence: [suspend, {type: wait_end, times: 2, only: true}], listen: {all: false, kokkos: true}}")
	f.Add("- {bytes: {of: {name: '*'}, at_least: 1}, ignore: [{stream: ompt}]}")
	f.Fuzz(func(t *testing.T, text string) {
		rules, err := Read("rules", strings.NewReader(text))
		if err != nil || engine.Validate(rules) != nil {
			return
		}
		framework, checker := xpti.New(), engine.NewChecker(rules)
		subscription := framework.Subscribe(checker, subscriber.Options{})
		summary, err := recording.Replay(framework, "../../../adapter/kokkos/testdata/current.weft")
		require.NoError(t, err)
		require.NoError(t, subscription.Err())
		if outcomes, err := checker.Finish(summary); err == nil {
			require.Len(t, outcomes, len(rules))
		}
	})
}
