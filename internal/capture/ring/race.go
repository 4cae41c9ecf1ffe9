//go:build race

package ring

// The race detector sees a blob being copied, so it must see the blob being published too.
const detectsRaces = true
