package model

import "time"

// Job compares the ranks of a parallel job.
type Job struct {
	// Ranks is how many have spans, and Size how many the launcher said there are, or 0.
	Ranks int `json:"ranks"`
	Size  int `json:"size"`
	// Missing lists the others, as in "2, 5-7".
	Missing string `json:"missing"`
	// Slow is the work in which a rank is furthest above the mean, or nil if that is too little to matter.
	// With MPI, its times leave that out, and it is of the rank that makes the others wait.
	Slow *OverRanks `json:"slow,omitempty"`
	// Spans are sorted by how far their maximum is above their mean.
	Spans []OverRanks `json:"spans"`
	// SpansLeftOut is as in [Result].
	SpansLeftOut int `json:"-"`
}

// OverRanks is the total time of a construct on each rank. One that never ran it has none.
type OverRanks struct {
	Construct
	Min         time.Duration `json:"min_ns"`
	Mean        time.Duration `json:"mean_ns"`
	Max         time.Duration `json:"max_ns"`
	SlowestRank int           `json:"slowest_rank"`
	SlowestHost string        `json:"slowest_host"`
}
