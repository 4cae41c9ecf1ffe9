package fails

import "testing"

func TestPasses(t *testing.T) { t.Log("of no interest") }
func TestFails(t *testing.T)  { t.Error("the sum is wrong") }
