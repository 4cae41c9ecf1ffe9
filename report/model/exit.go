package model

import "fmt"

// Exit is how a command ended.
type Exit struct {
	// Status is its exit status, or 128+N if signal N ended it.
	Status int `json:"status"`
	// Signal is then the name of that, such as "SIGSEGV".
	Signal string `json:"signal,omitempty"`
}

// String returns words such as "status 139 (SIGSEGV)".
func (e Exit) String() string {
	if e.Signal == "" {
		return fmt.Sprint("status ", e.Status)
	}
	return fmt.Sprintf("status %d (%s)", e.Status, e.Signal)
}
