package b

import "testing"

func TestSharedName(t *testing.T) { t.SkipNow() }
