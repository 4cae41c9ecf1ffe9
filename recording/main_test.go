package recording_test

import (
	"log"
	"os"
	"testing"
)

// The tests share a cache, so that the probes are built once.
func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "weft-test-")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	if err := os.Setenv("WEFT_CACHE", dir); err != nil {
		log.Panic(err)
	}
	m.Run()
}
