package model

import "time"

// Space is one memory space of one process.
type Space struct {
	PID         int           `json:"pid"`
	Name        string        `json:"space"`
	Peak        uint64        `json:"peak_bytes"`
	PeakAt      time.Duration `json:"peak_at_ns"`
	Allocations uint64        `json:"allocations"`
	Allocated   uint64        `json:"allocated_bytes"`
	Live        uint64        `json:"live_bytes"`
	Labels      []Label       `json:"labels"` // by what was live at the peak
	// Rank is nil unless the process has one.
	Rank *int   `json:"rank,omitempty"`
	Host string `json:"host,omitempty"`
}

// Label sums up the blocks of one name in a [Space].
// AtPeak is what it had live at the space's peak, and Live what it had at the end.
// Scratch marks a runtime's own working memory, which is never reported as a leak or as churn.
type Label struct {
	Place
	Scratch     bool   `json:"scratch,omitempty"`
	AtPeak      uint64 `json:"at_peak_bytes"`
	Most        uint64 `json:"max_bytes"` // that it had live at once
	Allocations uint64 `json:"allocations"`
	Allocated   uint64 `json:"allocated_bytes"`
	Frees       uint64 `json:"frees"`
	Freed       uint64 `json:"freed_bytes"`
	LiveBlocks  uint64 `json:"live_blocks"`
	Live        uint64 `json:"live_bytes"`
	// Leaked says that what is live is known never to have been freed.
	Leaked bool `json:"leaked,omitempty"`
}

// Flow is bytes that were moved.
type Flow struct {
	From  string        `json:"src_space"`
	To    string        `json:"dst_space"`
	Count uint64        `json:"count"`
	Bytes uint64        `json:"bytes"`
	Time  time.Duration `json:"time_ns"`
	// Rate is in bytes a second. It is left out where the time is that of launches.
	Rate float64 `json:"bytes_per_s,omitempty"`
}

// Route sums up the copies between two spaces.
type Route struct {
	Flow
	LaunchOnly bool `json:"launch_only,omitempty"`
}

// Transfer sums up the copies of one construct between two labels.
type Transfer struct {
	Construct
	Src  string `json:"src"`
	Dst  string `json:"dst"`
	Fill bool   `json:"fill,omitempty"`
	Flow
	// Repeats are the copies whose source, size and destination were those of an earlier one.
	Repeats       uint64        `json:"repeats"`
	RepeatedBytes uint64        `json:"repeated_bytes"`
	RepeatedTime  time.Duration `json:"repeated_ns"`
}
