package model

import "time"

// Within says that a report is of the time in which each process had a span of some name open.
type Within struct {
	// Name is as it was asked for, perhaps with *.
	Name string `json:"name"`
	// From is when the first began, and To when the last ended.
	From time.Duration `json:"from_ns"`
	To   time.Duration `json:"to_ns"`
	// Processes is how many had one, and Count the most separate stretches of time that any of them had.
	Processes int `json:"processes"`
	Count     int `json:"count"`
}
