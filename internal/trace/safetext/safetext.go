// Package safetext makes what a traced program said safe to print and to store. That may
// be any bytes, such as the control sequences of a terminal.
package safetext

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Escape spells out backslashes and what is not a visible character, as Go would.
func Escape(text string) string {
	quoted := strconv.QuoteToGraphic(text)
	return strings.ReplaceAll(quoted[1:len(quoted)-1], `\"`, `"`)
}

// Printable is for names that another tool prints as they are. It makes text [Valid], and
// escapes it only if it has something that is not a visible character.
func Printable(text string) string {
	text = Valid(text)
	if strings.ContainsFunc(text, func(r rune) bool { return !strconv.IsGraphic(r) }) {
		return Escape(text)
	}
	return text
}

// Valid replaces each byte that is not UTF-8 with U+FFFD, as JSON does.
func Valid(text string) string {
	if utf8.ValidString(text) {
		return text
	}
	return string([]rune(text))
}

// Quote escapes text, and puts it in double quotes.
func Quote(text string) string { return strconv.QuoteToGraphic(text) }

// Word quotes text unless it is one word of visible ASCII.
func Word(text string) string {
	if text == "" || strings.ContainsFunc(text, breaksWord) {
		return Quote(text)
	}
	return text
}

func breaksWord(r rune) bool { return r <= ' ' || r >= unicode.MaxASCII || r == '"' }

// shortWordLimit is in bytes. The name of a C++ template can fill a screen.
const shortWordLimit = 300

// ShortWord is like [Word], but keeps only the start of long text.
func ShortWord(text string) string {
	if len(text) > shortWordLimit {
		return Quote(text[:shortWordLimit]) + "..."
	}
	return Word(text)
}
