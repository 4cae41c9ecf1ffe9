// Deadlock raises one notification, and then waits for nothing.
package main

import "github.com/weft/weft/xpti"

func main() {
	xpti.NewStream("app", "1").Gauge("depth").Set(1)
	select {}
}
