package words

// How one name is shortened.

import (
	"slices"
	"strings"
	"unicode"
)

// gap stands for what is left out.
const gap = "..."

// extent is some letters of a name.
type extent struct{ from, to int }

// list is what is between a template's brackets, or a function's.
type list struct {
	extent
	isTemplate bool
	depth      int
	// second is where its second entry starts, or 0.
	second int
}

// elision is a name of which some letters are hidden.
type elision struct {
	letters []rune
	hidden  []bool
	kept    []extent // are never hidden
}

func shorten(name string, most int, kept []extent) string {
	if !isTooLong(name, most) {
		return name
	}
	e := &elision{letters: []rune(name), kept: kept}
	e.hidden = make([]bool, len(e.letters))
	lists, scopes := parse(e.letters)
	for _, step := range steps(lists, scopes) {
		for _, part := range step {
			e.hide(part)
		}
		if short := e.String(); !isTooLong(short, most) {
			return short
		}
	}
	e.hideMiddle(most)
	return e.String()
}

// steps returns what to hide, in order of how little it says.
func steps(lists []list, scopes []int) (all [][]extent) {
	const (
		deepest    = 3
		mostScopes = 8
	)
	var byDepth [deepest + 1][]extent
	var laterArguments, parameters []extent
	for _, l := range lists {
		switch {
		case l.isTemplate && l.depth <= deepest:
			byDepth[l.depth] = append(byDepth[l.depth], l.extent)
			if l.depth == 0 && l.second > 0 { // the first is often the user's own type
				laterArguments = append(laterArguments, extent{l.second, l.to})
			}
		case !l.isTemplate && l.depth == 0:
			parameters = append(parameters, l.extent)
		}
	}
	all = [][]extent{byDepth[3], byDepth[2], byDepth[1], laterArguments, byDepth[0], parameters}
	// The first scope says whose it is, and the last says more than its execute or operator().
	for i := max(1, len(scopes)-mostScopes); i < len(scopes)-1; i++ {
		all = append(all, []extent{{scopes[0] + len("::"), scopes[i]}})
	}
	return all
}

// parse returns the lists that are closed, and where each :: outside them starts.
func parse(name []rune) (lists []list, scopes []int) {
	var open []list
	for i := 0; i < len(name); i++ {
		innermost := len(open) - 1
		switch letter := name[i]; {
		case operatorAt(name, i) > 0:
			i += operatorAt(name, i) - 1
		case letter == '(', letter == '<' && i > 0 && isInWord(name[i-1]):
			open = append(open, list{extent: extent{from: i + 1}, isTemplate: letter == '<', depth: len(open)})
		case innermost < 0:
			if startsWith(name[i:], "::") {
				scopes = append(scopes, i)
			}
		case letter == ',' && open[innermost].second == 0:
			open[innermost].second = i + len(", ")
		case letter == '>' && open[innermost].isTemplate, letter == ')' && !open[innermost].isTemplate:
			closed := open[innermost]
			closed.to = i
			open = open[:innermost]
			if followsName(name, closed) {
				lists = append(lists, closed)
			}
		}
	}
	return lists, scopes
}

// followsName is false of a remark in brackets, and of the receiver of a method in Go.
func followsName(name []rune, l list) bool {
	before := l.from - 2
	return before >= 0 && name[before] != ' ' && name[before] != '.'
}

// operatorAt returns the length of an operator whose signs would pass for brackets, or 0.
func operatorAt(name []rune, at int) int {
	const word = "operator"
	if startsWith(name[at:], "->") {
		return len("->")
	}
	if !startsWith(name[at:], word) {
		return 0
	}
	for _, signs := range []string{"<=>", "<<", ">>", "->", "<", ">", "()"} {
		if startsWith(name[at+len(word):], signs) {
			return len(word) + len(signs)
		}
	}
	return 0
}

func startsWith(letters []rune, ascii string) bool {
	return len(letters) >= len(ascii) && letters[0] == rune(ascii[0]) && string(letters[:len(ascii)]) == ascii
}

func isInWord(letter rune) bool {
	return letter == '_' || unicode.IsLetter(letter) || unicode.IsDigit(letter)
}

func (e *elision) hide(part extent) {
	for i := part.from; i < part.to; i++ {
		e.hidden[i] = !slices.ContainsFunc(e.kept, func(k extent) bool { return k.from <= i && i < k.to })
	}
}

// hideMiddle keeps two thirds of so many letters at the start, and the rest at the end.
func (e *elision) hideMiddle(most int) {
	width := func(i int) int { // of a letter as it is shown
		switch {
		case !e.hidden[i]:
			return 1
		case i == 0 || !e.hidden[i-1]:
			return len(gap)
		default:
			return 0
		}
	}
	middle := extent{0, len(e.letters)}
	for room := most * 2 / 3; middle.from < middle.to && width(middle.from) <= room; middle.from++ {
		room -= width(middle.from)
	}
	for room := most/3 - len(gap); middle.from < middle.to && width(middle.to-1) <= room; middle.to-- {
		room -= width(middle.to - 1)
	}
	e.hide(middle)
}

// String puts a gap for each run of hidden letters, unless that would save nothing.
func (e *elision) String() string {
	var short strings.Builder
	for from := 0; from < len(e.letters); {
		to := from + 1
		for to < len(e.letters) && e.hidden[to] == e.hidden[from] {
			to++
		}
		if e.hidden[from] && to-from > len(gap) {
			short.WriteString(gap)
		} else {
			short.WriteString(string(e.letters[from:to]))
		}
		from = to
	}
	return short.String()
}
