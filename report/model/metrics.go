package model

// Metric sums up one counter or gauge of one process.
type Metric struct {
	Stream string `json:"stream"`
	Name   string `json:"name"`
	// Kind is "counter" or "gauge".
	Kind string `json:"kind"`
	PID  int    `json:"pid"`
	// Rank is nil unless the process has one.
	Rank *int   `json:"rank,omitempty"`
	Host string `json:"host,omitempty"`

	// Updates is how often it was changed in the window.
	Updates uint64 `json:"updates"`
	// Value is what a counter added up to in the window, or the last level of a gauge.
	Value float64 `json:"value"`
	// Min and Max are of a gauge's levels, or of a counter's running total.
	Min float64 `json:"min"`
	Max float64 `json:"max"`
	// Mean is that of a gauge over time, or what a counter added in each second of the window.
	Mean float64 `json:"mean"`
}
