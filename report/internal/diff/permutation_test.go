package diff

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestEverySplitIsTriedOnce(t *testing.T) {
	for sides, want := range map[[2]int]int{{1, 2}: 3, {5, 1}: 6, {3, 3}: 20, {3, 7}: 120, {5, 5}: 252, {6, 7}: 1716} {
		splits, distinct := splitsOf(sides[0], sides[1]), make(map[string]bool)
		for _, s := range splits {
			distinct[fmt.Sprint(s)] = true
		}
		assert.Len(t, splits, want, sides)
		assert.Len(t, distinct, want, sides)
	}
	drawn := splitsOf(20, 30)
	assert.Len(t, drawn, mostSplits)
	assert.Equal(t, drawn, splitsOf(20, 30))
	assert.ElementsMatch(t, drawn[0], drawn[mostSplits-1])
}

// Each split of the same runs is as likely to be the true one. So an exact test finds something in just the share that its level allows.
func TestTheLevelIsExactForAnyNumberOfSeries(t *testing.T) {
	random, splits := rand.New(rand.NewPCG(1, 2)), splitsOf(5, 5)
	for _, count := range []int{1, 8} {
		values := make([][]float64, count)
		for i := range values {
			for range 10 {
				values[i] = append(values[i], 1e6*(1+random.ExpFloat64()))
			}
		}
		alarms := 0
		for _, recorded := range splits {
			var trials []*trial
			for _, v := range values {
				trials = append(trials, newTrial(v, recorded, 0))
			}
			runTrials(trials, splits)
			for _, trial := range trials {
				if trial.score() > 0 && trial.chance <= level {
					alarms++
					break
				}
			}
		}
		assert.Contains(t, []int{9, 10}, alarms, "4%% of 252, or one less for a tie, with %d series", count)
	}
}
