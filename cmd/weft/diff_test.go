package main

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/weft/weft/recording"
	"github.com/weft/weft/report"
)

func TestARunThatOutlivedItsRecordingIsNotJudged(t *testing.T) {
	r := report.New().Result(recording.Summary{Complete: true, Unfinished: true})
	assert.EqualError(t, doubtAbout("trace.weft", r), "trace.weft is missing events")
}

func TestFiltersOfSamplesDoNotKeepRunsApart(t *testing.T) {
	haveSameFilters := func(a, b *report.Result) bool { return setupOf("a", a).checkFilters(setupOf("b", b)) == nil }
	all, openMP := &report.Result{}, &report.Result{Only: []string{"ompt"}}
	assert.True(t, haveSameFilters(all, &report.Result{Exclude: []string{"sample", "sched"}}))
	assert.True(t, haveSameFilters(openMP, &report.Result{Only: []string{"sample", "ompt"}}))
	assert.False(t, haveSameFilters(all, &report.Result{Exclude: []string{"sample", "ompt"}}))
	assert.False(t, haveSameFilters(all, &report.Result{Only: []string{"sample"}}))
}
