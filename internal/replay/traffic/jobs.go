package traffic

// Which ranks ran together. A folder may hold several jobs, and a launcher need not name them.

import (
	"cmp"
	"slices"
	"time"
)

// member is a process among those of all files.
type member struct {
	*process
	file *File
	job  int32 // from 1, or 0 if it cannot be told
	// original is set if it only repeats another member, as when a file is given twice.
	original *member

	cluster *Cluster
	host    int32
}

func (m *member) begin() time.Duration { return m.file.Start + m.first }
func (m *member) end() time.Duration   { return m.file.Start + m.last }

// assignJobs returns how many there are, and whether some members could not be given one.
func assignJobs(members []*member) (jobs int32, isAmbiguous bool) {
	for _, alike := range groupBy(withoutCopies(members), func(m *member) launch { return m.launch }) {
		slices.SortStableFunc(alike, func(a, b *member) int { return cmp.Compare(a.begin(), b.begin()) })
		runs, ok := runsByTurn(alike)
		if !ok {
			runs = runsByTime(alike)
		}
		for _, run := range runs {
			if len(groupBy(run, rankOf)) < len(run) {
				isAmbiguous = true
				continue
			}
			jobs++
			for _, m := range run {
				m.job = jobs
			}
		}
	}
	for _, m := range members {
		if m.original != nil {
			m.job = m.original.job
		}
	}
	return jobs, isAmbiguous
}

func rankOf(m *member) int32 { return m.rank }

func withoutCopies(members []*member) (originals []*member) {
	type identity struct {
		host  string
		begin time.Duration
		pid   int
		launch
		rank int32
	}
	for _, same := range groupBy(members, func(m *member) identity { return identity{m.file.Host, m.begin(), m.pid, m.launch, m.rank} }) {
		originals = append(originals, same[0])
		for _, m := range same[1:] {
			m.original = same[0]
		}
	}
	return originals
}

// runsByTurn puts the nth process of each rank into the nth run. That holds however the clocks differ,
// if every rank ran as often, on one host, and one time after the other.
func runsByTurn(alike []*member) (runs [][]*member, ok bool) {
	ranks := groupBy(alike, rankOf)
	runs = make([][]*member, len(ranks[0]))
	for _, turns := range ranks {
		if len(turns) != len(runs) {
			return nil, false
		}
		for i, m := range turns {
			if i > 0 && (m.file.Host != turns[i-1].file.Host || m.begin() <= turns[i-1].end()) {
				return nil, false
			}
			runs[i] = append(runs[i], m)
		}
	}
	return runs, true
}

// runsByTime starts a run wherever all earlier processes have ended.
func runsByTime(alike []*member) (runs [][]*member) {
	var end time.Duration
	for i, m := range alike {
		if i == 0 || m.begin() > end {
			runs = append(runs, nil)
		}
		runs[len(runs)-1] = append(runs[len(runs)-1], m)
		end = max(end, m.end())
	}
	return runs
}

// groupBy keeps the order of the members, and has groups in that of their first ones.
func groupBy[K comparable](members []*member, keyOf func(*member) K) (groups [][]*member) {
	indexes := make(map[K]int)
	for _, m := range members {
		i, isKnown := indexes[keyOf(m)]
		if !isKnown {
			i = len(groups)
			indexes[keyOf(m)] = i
			groups = append(groups, nil)
		}
		groups[i] = append(groups[i], m)
	}
	return groups
}
