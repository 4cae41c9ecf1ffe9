package perf

import (
	"math/bits"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const page = 4 << 10

var usual = Config{Hz: 99, Switches: true}

func TestEveryPlanKeepsToItsBudget(t *testing.T) {
	for _, hz := range []int{0, 1, 99, 1000, 10_000} {
		for _, h := range []host{{own: 1}, {own: 2}, {own: 1, spare: 127}, {own: 8, spare: 56}, {own: 512}} {
			h.page, h.descriptors = page, 1<<20
			for budget := 8 << 10; budget < 1<<30; budget *= 3 {
				p, fits := newPlan(Config{Hz: hz, Switches: true}, h, budget)
				smallest := h.own * (smallestBuffer + 3*page)
				require.Equal(t, budget >= smallest, fits, "%d Hz, %+v, %d bytes", hz, h, budget)
				require.LessOrEqual(t, p.locked(h), max(min(budget, mostMemory), smallest))
				require.Equal(t, 1, bits.OnesCount(uint(p.own.samples)))
				require.LessOrEqual(t, 4*p.own.stack, p.own.samples)
				require.Zero(t, p.own.stack%8)
			}
		}
	}
}

// That is a rank's share of the kernel's default allowance, and the lowest `ulimit -l` in use.
func TestTheDefaultRateCopiesAsMuchAsARecordHolds(t *testing.T) {
	p, _ := newPlan(Config{Hz: 99, Switches: true}, host{own: 2, page: 4 << 10, descriptors: 100}, 4<<20)
	assert.Equal(t, 62<<10, p.own.stack) // with half of that, half of numpy's stacks are partial
	assert.Less(t, p.own.stack+besideStack, 1<<16)
}

func TestARankOfAFullNodeStillGetsLargeCopies(t *testing.T) {
	p, fits := newPlan(usual, host{own: 1, spare: 127, page: page, descriptors: 1 << 20}, (516+64)<<10)
	assert.True(t, fits)
	assert.Equal(t, 32<<10, p.own.stack)
	assert.Zero(t, p.spare.samples)
}

func TestFewDescriptorsCostFaultsAndThenSwitches(t *testing.T) {
	for descriptors, want := range map[int][]bool{12: {true, true}, 8: {false, true}, 7: {false, false}} {
		p, _ := newPlan(usual, host{own: 4, page: page, descriptors: descriptors}, mostMemory)
		assert.Equal(t, want, []bool{p.own.faults, p.own.switches > 0}, descriptors)
		assert.Positive(t, p.own.samples)
	}
}
