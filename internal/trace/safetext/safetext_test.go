package safetext

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestEachFormOfText(t *testing.T) {
	for _, c := range []struct{ text, escaped, printable, valid, word string }{
		{"", "", "", "", `""`},
		{"a<b>::c", "a<b>::c", "a<b>::c", "a<b>::c", "a<b>::c"},
		{`a "b"`, `a "b"`, `a "b"`, `a "b"`, `"a \"b\""`},
		{`a\b`, `a\\b`, `a\b`, `a\b`, `a\b`},
		{`\"`, `\\"`, `\"`, `\"`, `"\\\""`},
		{"größe", "größe", "größe", "größe", `"größe"`},
		{"\x1b[2J\n", `\x1b[2J\n`, `\x1b[2J\n`, "\x1b[2J\n", `"\x1b[2J\n"`},
		{"\x7f", `\x7f`, `\x7f`, "\x7f", `"\x7f"`},
		{"\u009b\u202e", `\u009b\u202e`, `\u009b\u202e`, "\u009b\u202e", `"\u009b\u202e"`},
		{"a\xff\xfe", `a\xff\xfe`, "a\ufffd\ufffd", "a\ufffd\ufffd", `"a\xff\xfe"`},
	} {
		assert.Equal(t, c.escaped, Escape(c.text))
		assert.Equal(t, c.printable, Printable(c.text))
		assert.Equal(t, c.valid, Valid(c.text))
		assert.Equal(t, c.word, Word(c.text))
		assert.Equal(t, c.word, ShortWord(c.text))
	}
}

func TestShortWordKeepsTheStart(t *testing.T) {
	start := strings.Repeat("x", shortWordLimit)
	assert.Equal(t, start, ShortWord(start))
	assert.Equal(t, `"`+start+`"...`, ShortWord(start+"y"))
}
