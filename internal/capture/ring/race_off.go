//go:build !race

package ring

const detectsRaces = false
