package late

import "testing"

func TestLateGate(t *testing.T) {
	t.Run("first", func(*testing.T) {})
	t.Skip("slow")
}
