package model_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/weft/weft/recording"
	"github.com/weft/weft/report"
	"github.com/weft/weft/report/model"
)

// This is written as a program for 1.0 would be, when package recording defined Exit.
func TestExitIsStillTheTypeOfPackageRecording(t *testing.T) {
	exit := recording.Exit(struct {
		Status int
		Signal string
	}{139, "SIGSEGV"})
	seen := make(map[recording.Exit]int)
	for _, of := range []*recording.Exit{recording.Summary{Exit: &exit}.Exit, model.Result{Exit: &exit}.Exit, report.Result{Exit: &exit}.Exit} {
		seen[*of]++
	}
	assert.Equal(t, 3, seen[exit])
	assert.Equal(t, "status 139 (SIGSEGV)", fmt.Sprint(exit))
}
