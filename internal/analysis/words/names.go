package words

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// Shorten fits a name into so many letters. A C++ name loses its template arguments first, from the innermost
// out, then its parameters, and then its middle scopes. Whatever is still too long loses its middle.
// For names that are shown together, use [NewNames].
func Shorten(name string, most int) string { return shorten(name, most, nil) }

// Names shortens names that are shown together, so that no two come to look the same.
type Names struct {
	most     int
	short    map[string]string // of those that are too long
	replacer *strings.Replacer // nil until it is needed
}

// NewNames takes all the names, in any order and with repeats. One that would look like another keeps
// the word in which they differ, and may then have more than so many letters.
func NewNames(all []string, most int) *Names {
	n := &Names{most: most, short: make(map[string]string)}
	all = slices.Compact(slices.Sorted(slices.Values(all)))
	alike := make(map[string][]string)
	for _, name := range all {
		short := Shorten(name, most)
		alike[short] = append(alike[short], name)
	}
	uses := make(map[string]int)
	for short, group := range alike {
		for i, name := range group {
			if len(group) > 1 {
				short = shorten(name, most, tellingWords(group, i))
			}
			uses[short]++
			if isTooLong(name, most) {
				n.short[name] = short
			}
		}
	}
	for name, short := range n.short {
		if uses[short] > 1 {
			n.short[name] = name
		}
	}
	return n
}

// NamesIn is [NewNames] for the entries of a list.
func NamesIn[T any](list []T, most int, name func(T) string) *Names {
	all := make([]string, len(list))
	for i, entry := range list {
		all[i] = name(entry)
	}
	return NewNames(all, most)
}

// Short returns the short form of a name, which need not have been given to [NewNames].
func (n *Names) Short(name string) string {
	if short, isKnown := n.short[name]; isKnown {
		return short
	}
	return Shorten(name, n.most)
}

// In shortens the names that are in some text, such as a finding's message.
func (n *Names) In(text string) string {
	if len(n.short) == 0 || !isTooLong(text, n.most) {
		return text
	}
	if n.replacer == nil {
		var long, pairs []string
		for name := range n.short {
			long = append(long, name)
		}
		slices.SortFunc(long, func(a, b string) int { return len(b) - len(a) }) // one may start with another
		for _, name := range long {
			pairs = append(pairs, name, n.short[name])
		}
		n.replacer = strings.NewReplacer(pairs...)
	}
	return n.replacer.Replace(text)
}

func isTooLong(name string, most int) bool {
	return len(name) > most && utf8.RuneCountInString(name) > most
}

// tellingWords returns where one of some sorted names first differs from each of its neighbours.
func tellingWords(group []string, i int) (words []extent) {
	for _, other := range []int{i - 1, i + 1} {
		if 0 <= other && other < len(group) {
			words = append(words, firstDifference([]rune(group[i]), []rune(group[other])))
		}
	}
	return words
}

// firstDifference returns the word of a name that has the first letter which another lacks, or the word next to that.
func firstDifference(name, other []rune) extent {
	const mostAround = 16 // letters at either side
	at := 0
	for at < len(name) && at < len(other) && name[at] == other[at] {
		at++
	}
	word := extent{at, at}
	for word.from > max(0, at-mostAround) && isInWord(name[word.from-1]) {
		word.from--
	}
	end := min(len(name), at+mostAround)
	hasEnded := word.from < at && at < len(other) && isInWord(other[at])
	for !hasEnded && word.to < end && !isInWord(name[word.to]) {
		word.to++
	}
	for word.to < end && isInWord(name[word.to]) {
		word.to++
	}
	return word
}
