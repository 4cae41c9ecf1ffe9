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
