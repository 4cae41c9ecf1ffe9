package xptitest_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/xptitest"
)

func read(t *testing.T, text string) ([]xptitest.Rule, error) {
	path := filepath.Join(t.TempDir(), "rules.yaml")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o644))
	return xptitest.ReadRules(path)
}

func mustRead(t *testing.T, text string) xptitest.Rule {
	rules, err := read(t, text)
	require.NoError(t, err)
	return rules[0]
}

func TestRulesReadTheSameHoweverTheyAreSaved(t *testing.T) {
	const clean = "- name: the first\n  exists:\n    - &sweep\n      kind: parallel_for\n      name: sweep\n" +
		"- name: the second\n  never: {<<: *sweep, name: sw*p}\n"
	crlf, utf16 := strings.ReplaceAll(clean, "\n", "\r\n"), "\xff\xfe"
	for _, c := range crlf {
		utf16 += string(c) + "\x00"
	}
	for _, text := range []string{clean, crlf, "\ufeff" + clean, "\ufeff" + crlf, utf16, strings.TrimSpace(clean), clean + "---\n# no more\n"} {
		rules, err := read(t, text)
		require.NoError(t, err, "%q", text)
		result, err := xptitest.Check(rules, "../adapter/kokkos/testdata/current.weft")
		require.NoError(t, err)
		require.Len(t, result.Outcomes, 2)
		assert.Equal(t, "ok      the first", result.Outcomes[0].String())
		assert.Regexp(t, `^FAIL    the second \(.*rules.yaml:6\)\n +3 events match`, result.Outcomes[1].String())
	}
}

func TestMistakesAreRefusedWithTheirLine(t *testing.T) {
	for text, want := range map[string]string{
		"":                                       "has no rules",
		"# only a comment\n":                     "has no rules",
		"[]":                                     ":1: the list is empty",
		"- name: a\n  nevr: {kind: fence}":       ":2: there is no key nevr; did you mean never?",
		"- never:\n  - kind: fence\n    Name: a": ":3: there is no key Name; did you mean name?",
		"- never:\n  - stream: kokkos\n    kind: fense":        ":3: there is no kind fense; did you mean fence?",
		"- never: {kind: fence}\n  never: {kind: mark}":        ":2: the key \"never\" is given twice",
		"- name: a\n  never:\n":                                ":2: a matcher must be a mapping",
		"- name: a\n  never: []":                               ":2: the list is empty",
		"- name: a":                                            ":1: the rule asserts nothing",
		"- never: {name: }":                                    ":1: text is needed",
		"- never: {attrs: {dst: }}":                            ":1: text is needed",
		"- never: {name: *a}":                                  "in quotes",
		"- never: {name: a [b]}":                               "in quotes",
		"- never: {line: twelve}":                              ":1: a whole number",
		"- never: {attrs: {bytes: lots}}":                      ":1: \"lots\" is no size",
		"- never: {line: {at_least: 2, at_most: 1}}":           ":1: no number is in this range",
		"- never: {duration: {at_most: 5}}":                    ":1: \"5\" is no duration",
		"- exists: [kind: fence, name: a]":                     ":1: put each matcher in braces",
		"- bytes: {of: {kind: allocate}, at_most: '0,5KiB'}":   "is no size",
		"- never: {attrs: {bytes: '1,024KiB'}}":                "comma is ambiguous; write 1.024 or 1024",
		"- bytes: {of: {kind: allocate}, at_most: 8,5KiB}":     ":1: a comma splits the number in 8,5KiB",
		"- never: {attrs: {bytes: 4,096}}":                     ":1: a comma splits the number in 4,096",
		"- never: {duration: {at_most: 1 5ms}}":                "is no duration",
		"- never: {duration: {at_most: 05:00}}":                "write HH:MM:SS",
		"- count: {at_most: 1}":                                ":1: a budget needs `of`",
		"- count: {of: {kind: fence}}":                         ":1: the budget allows any number",
		"- count: {of: {kind: fence}, at_most: -1}":            ":1: a whole number",
		"- never: {kind: fence}\n  between: start":             ":2: between takes two marks",
		"- never: {kind: fence}\n  between: [1, 2]":            ":2: the commands of omp_control_tool",
		"- never: {kind: fence}\n  per: process":               ":2: per takes only",
		"- sequence: [{kind: fence}, pause]":                   ":1: a step is a matcher",
		"- sequence: [{times: 2}]":                             ":1: a matcher needs a field",
		"- sequence: [{sync: a, kind: fence}]":                 ":1: beside never or sync",
		"- never: &a {<<: *a}":                                 "more than 100000 entries",
		strings.Repeat("- never: {kind: fence}\n", 1<<20/23+1): "at most 1 MiB",
	} {
		_, err := read(t, text)
		assert.ErrorContains(t, err, want, "%.80s", text)
	}
}

// manualsRules says how each piece of YAML in the manual is made into a whole file of rules.
var manualsRules = []struct{ pattern, file string }{
	{"(?s)```yaml[^\n]*\n(.*?)```", "%s"},
	{"`(\\{(?:kind|type|name): .*?)`", "- exists: %s"},
	{"`(never: \\{kind: .*?)`", "- %s"},
	{"`((?:attrs|duration): \\{.*?)`", "- exists: {kind: deep_copy, %s}"},
	{"`(listen: \\{.*?)`", "- %s\n  exists: {stream: [kokkos, ompt]}"},
}

func TestTheManualsRulesAreValid(t *testing.T) {
	var manual []byte
	for _, page := range []string{"asserting", "moving"} {
		text, err := os.ReadFile("../docs/" + page + ".md")
		require.NoError(t, err)
		manual = append(manual, text...)
	}
	for _, form := range manualsRules {
		pieces := regexp.MustCompile(form.pattern).FindAllSubmatch(manual, -1)
		assert.NotEmpty(t, pieces, form.pattern)
		for _, piece := range pieces {
			_, err := read(t, fmt.Sprintf(form.file, piece[1]))
			assert.NoError(t, err, "%s", piece[0])
		}
	}
}

func TestTheRulesForPortingAreValid(t *testing.T) {
	for name, count := range map[string]int{"omptest": 27, "kokkos": 1} {
		rules, err := xptitest.ReadRules("../examples/rules/" + name + ".yaml")
		require.NoError(t, err)
		assert.Len(t, rules, count, name)
	}
}
