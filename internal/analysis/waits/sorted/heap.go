package sorted

// entry stands for an item, which is too large to be moved about.
type entry struct {
	Key
	index int
}

func (e entry) before(other entry) bool {
	if e.Major != other.Major {
		return e.Major < other.Major
	}
	if e.Minor != other.Minor {
		return e.Minor < other.Minor
	}
	return e.index < other.index
}

// heap has its least entry first. It is on the path of every message, where container/heap's calls
// through an interface would cost more than the comparisons.
type heap []entry

func (h *heap) push(e entry) {
	*h = append(*h, e)
	all, at := *h, len(*h)-1
	for at > 0 && e.before(all[(at-1)/2]) {
		all[at] = all[(at-1)/2]
		at = (at - 1) / 2
	}
	all[at] = e
}

func (h *heap) pop() {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	if len(*h) > 0 {
		h.replaceFirst(last)
	}
}

func (h heap) replaceFirst(e entry) {
	at := 0
	for child := 1; child < len(h); child = 2*at + 1 {
		if child+1 < len(h) && h[child+1].before(h[child]) {
			child++
		}
		if !h[child].before(e) {
			break
		}
		h[at] = h[child]
		at = child
	}
	h[at] = e
}

// sortEntries is a merge sort that takes little time over what is nearly in order already, as times are.
// spare must be as long as entries.
func sortEntries(entries, spare []entry) {
	const fewEntries = 12
	if len(entries) <= fewEntries {
		insertionSort(entries)
		return
	}
	half := len(entries) / 2
	sortEntries(entries[:half], spare)
	sortEntries(entries[half:], spare)

	inPlace := half
	for inPlace > 0 && entries[half].before(entries[inPlace-1]) {
		inPlace--
	}
	left, right := spare[:copy(spare, entries[inPlace:half])], entries[half:]
	for at := inPlace; len(left) > 0; at++ {
		if len(right) > 0 && right[0].before(left[0]) {
			entries[at], right = right[0], right[1:]
		} else {
			entries[at], left = left[0], left[1:]
		}
	}
}

func insertionSort(entries []entry) {
	for i := 1; i < len(entries); i++ {
		e, at := entries[i], i
		for ; at > 0 && e.before(entries[at-1]); at-- {
			entries[at] = entries[at-1]
		}
		entries[at] = e
	}
}
