package exits

import (
	"log"
	"testing"
)

func TestNeverEnds(*testing.T) { log.Fatal("last words") }
