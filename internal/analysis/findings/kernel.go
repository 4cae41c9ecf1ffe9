package findings

import (
	"fmt"
	"time"

	"github.com/weft/weft/internal/analysis/cores"
	"github.com/weft/weft/internal/analysis/units"
	"github.com/weft/weft/report/model"
)

const (
	// Loading libraries and touching memory for the first time stay below these.
	leastKernelTime  = 300 * time.Millisecond
	leastKernelShare = 0.15
	// System time is put down to page faults if there is one in each so much of it.
	longestFault = 10 * time.Microsecond
)

// kernelTime reports the time that the kernel took from threads at work.
func (j *judge) kernelTime() {
	job := j.evidence.Cores
	k, cost := &job.Kernel, min(job.InKernel, j.Window)
	if cost < leastKernelTime || !j.matters(cost, leastKernelShare) || j.isNarrowed() {
		return
	}
	kind := SystemTime
	message := fmt.Sprintf("threads spent %s in the kernel", units.Duration(k.System))
	remedy := "make fewer, larger system calls; strace -c -f counts them"
	faults := k.MinorFaults + k.MajorFaults
	switch {
	case k.Paging > k.System:
		kind = PageFaults
		message = fmt.Sprintf("threads waited %s for %d page faults that read from disk", units.Duration(k.Paging), k.MajorFaults)
		remedy = "use less memory, or read mapped files ahead, as with madvise"
	case faults >= uint64(k.System/longestFault):
		kind = PageFaults
		message += fmt.Sprintf(", and had %d page faults", faults)
		remedy = "use memory again instead of freeing it, raise MALLOC_MMAP_THRESHOLD_ and MALLOC_TRIM_THRESHOLD_, or use huge pages"
	}
	place, where := placeOf(k, kind)
	if place == nil {
		place = &model.Place{Stream: job.Stream, Name: "the whole program"}
	}
	j.add(kind, model.Construct{Place: *place}, cost, 0, message+where, remedy)
}

// placeOf returns the region or the function that has most of it, or nil, and what to say of that.
func placeOf(k *cores.Kernel, kind string) (_ *model.Place, where string) {
	var region, function *cores.KernelPlace
	for i, r := range k.Regions {
		if kind == PageFaults && r.Faults > k.SampledFaults/2 || r.System > k.System/2 && region == nil {
			region = &k.Regions[i]
		}
	}
	if kind == PageFaults && len(k.Functions) > 0 && k.Functions[0].Faults > k.SampledFaults/2 {
		function = &k.Functions[0]
	}
	ofFaults := func(p *cores.KernelPlace) string { return units.Percent(float64(p.Faults) / float64(k.SampledFaults)) }
	switch {
	case region != nil && function != nil:
		return &region.Place, fmt.Sprintf("; %s of the faults were in %s", ofFaults(function), function.Label())
	case function != nil:
		return &function.Place, fmt.Sprintf("; %s of the faults were here", ofFaults(function))
	case region != nil:
		return &region.Place, "; most of that was here"
	default:
		return nil, "; the trace singles out no region"
	}
}
