// Package glob matches names against patterns in which * stands for any text. Nothing else
// has a meaning, since names are full of brackets and slashes.
package glob

import "strings"

// IsLiteral reports whether pattern matches only itself.
func IsLiteral(pattern string) bool { return !strings.Contains(pattern, "*") }

// Match reports whether pattern matches the whole of text.
func Match(pattern, text string) bool {
	part, pattern, starFollows := strings.Cut(pattern, "*")
	if !starFollows {
		return text == part
	}
	text, found := strings.CutPrefix(text, part)
	for found {
		part, pattern, starFollows = strings.Cut(pattern, "*")
		if !starFollows {
			return strings.HasSuffix(text, part)
		}
		_, text, found = strings.Cut(text, part)
	}
	return false
}
