package model

import "time"

// Scaling compares runs of one problem on different numbers of threads or ranks. docs/scale.md explains the figures.
type Scaling struct {
	// Runs has one for each size, the smallest first.
	Runs []ScaledRun `json:"runs"`
	// Constructs and Functions are those that stop scaling, by the time that they lose in the largest run.
	Constructs []ScaledCode `json:"constructs"`
	Functions  []ScaledCode `json:"functions"`
	Projection Projection   `json:"projection"`
	Notes      []string     `json:"notes"`
}

// ScaledSize is how long one size takes, and how that compares with the smallest run.
type ScaledSize struct {
	Ranks int `json:"ranks"`
	// Threads is for each rank.
	Threads int           `json:"threads"`
	Wall    time.Duration `json:"wall_ns"`
	Speedup float64       `json:"speedup"`
	// Efficiency is Speedup over how many times as many threads it has in all.
	Efficiency float64 `json:"efficiency"`
}

// ScaledRun is the median run of one size.
type ScaledRun struct {
	ScaledSize
	Name string `json:"name"`
	// Repeats counts the runs of this size. Min and Max are their wall times.
	Repeats int           `json:"repeats"`
	Min     time.Duration `json:"min_ns"`
	Max     time.Duration `json:"max_ns"`
	// Ideal is the wall time at an efficiency of 1.
	Ideal time.Duration `json:"ideal_ns"`
	// Factors is the efficiency in its own report, if that has one.
	Factors *Efficiency `json:"factors,omitempty"`
	// Work adds up that of all threads, and WorkGrowth is that over the smallest run's. Both are 0 if it was not seen.
	Work       time.Duration `json:"work_ns,omitempty"`
	WorkGrowth float64       `json:"work_growth,omitempty"`
	// Causes add up to Wall less Ideal. One that costs less than in the smallest run is negative.
	Causes []ScalingCause `json:"causes"`
}

// ScaledCode is a construct or a sampled function that stops scaling.
type ScaledCode struct {
	Construct
	// Side is as in a [Finding].
	Side string `json:"side,omitempty"`
	// Walls has its wall time in each of [Scaling.Runs], or nil where that was not seen.
	Walls []*time.Duration `json:"walls_ns"`
	// These are of the largest run. Lost is its wall time less Ideal, and Causes add up to that.
	Ideal  time.Duration  `json:"ideal_ns"`
	Lost   time.Duration  `json:"lost_ns"`
	Causes []ScalingCause `json:"causes"`
}

// ScalingCause is the wall time that one cause adds to the ideal.
type ScalingCause struct {
	// Cause is that of a [Loss], or "work_growth", "mpi", "job_setup" or "idle". More may be added.
	Cause string        `json:"cause"`
	Cost  time.Duration `json:"cost_ns"`
}

// Projection is what a model expects of larger sizes. None of it was measured.
type Projection struct {
	// Refused says why there is none. The rest is then empty.
	Refused string `json:"refused,omitempty"`
	// Model is "amdahl", "amdahl_log" or "amdahl_linear". On n threads in all, the wall time is
	// Serial + Parallel/n, plus Overhead x log2(n) for the second, or Overhead x n for the third.
	Model    string        `json:"model,omitempty"`
	Serial   time.Duration `json:"serial_ns,omitempty"`
	Parallel time.Duration `json:"parallel_ns,omitempty"`
	Overhead time.Duration `json:"overhead_ns,omitempty"`
	// Fitted has the indexes in [Scaling.Runs] that it rests on, and Misfit is the most by which it misses one, as a fraction.
	Fitted []int   `json:"fitted,omitempty"`
	Misfit float64 `json:"misfit,omitempty"`
	// HeldOutError is by how much a fit to the others misses the largest of them. It is nil if there are only two.
	HeldOutError *float64     `json:"held_out_error,omitempty"`
	Sizes        []ScaledSize `json:"sizes,omitempty"`
	Caveats      []string     `json:"caveats,omitempty"`
}
