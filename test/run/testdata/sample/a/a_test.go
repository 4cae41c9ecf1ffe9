package a

import (
	"fmt"
	"os"
	"testing"
)

// ran adds the test to the file that RAN names.
func ran(t *testing.T) {
	file, err := os.OpenFile(os.Getenv("RAN"), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	fmt.Fprintln(file, t.Name())
}

func large(t *testing.T, reason string) {
	t.Log("this is not the reason")
	if os.Getenv("WEFT_TEST_SIZE") == "small" {
		t.Skip(reason)
	}
	ran(t)
}

func TestLarge(t *testing.T)           { large(t, "slow") }
func TestLargeOnlyByName(t *testing.T) { ran(t) }
func TestSharedName(t *testing.T)      { ran(t) }

func TestMixed(t *testing.T) {
	for _, name := range []string{"gcc", "g++ -O2", "a|b", "in/folder"} {
		t.Run(name, ran)
	}
	for _, name := range []string{"clang++ -O2", "gcc|x", "in/[other", "(gcc"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			large(t, "need clang")
		})
	}
}
