//go:build linux

package main

import (
	"fmt"
	"io"
	"strconv"
	"text/tabwriter"
)

// row sets one figure of weft's beside a peer's.
type row struct {
	work    string
	threads string
	unit    string
	weft    float64
	peer    string // empty if there is none
	theirs  float64
	target  float64 // the most that weft/theirs may be; 0 if there is no target
	allocs  string  // weft's, and a Go peer's
}

type table []row

func (t *table) add(work string, threads int, ours series, peer string, peers series, target float64) {
	weft, theirs := medianRound(ours, peers)
	allocs := fmt.Sprintf("%.0f", weft.allocs)
	if theirs.allocs >= 0.5 {
		allocs += fmt.Sprintf(" (peer %.0f)", theirs.allocs)
	}
	*t = append(*t, row{work, strconv.Itoa(threads), "ns", weft.ns, peer, theirs.ns, target, allocs})
}

// print returns how many targets were missed.
func (t table) print(w io.Writer) (missed int) {
	out := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(out, "WORK\tTHREADS\tWEFT\tALLOCS\tPEER\t\tRATIO\tTARGET")
	for _, r := range t {
		fmt.Fprintf(out, "%s\t%s\t%.2f %s\t%s\t", r.work, r.threads, r.weft, r.unit, r.allocs)
		if r.peer == "" {
			fmt.Fprintln(out, "\t\t\t")
			continue
		}
		ratio := r.weft / r.theirs
		fmt.Fprintf(out, "%.2f %s\t%s\t%.4f\t", r.theirs, r.unit, r.peer, ratio)
		switch {
		case r.target == 0:
			fmt.Fprintln(out)
		case ratio > 0 && ratio <= r.target:
			fmt.Fprintf(out, "%.3g met\n", r.target)
		default:
			fmt.Fprintf(out, "%.3g MISSED\n", r.target)
			missed++
		}
	}
	out.Flush()
	return missed
}
