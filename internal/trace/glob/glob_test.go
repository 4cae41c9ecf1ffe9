package glob

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// allTexts returns every text of at most length letters.
func allTexts(letters string, length int) []string {
	texts := []string{""}
	for i := 0; len(texts[i]) < length; i++ {
		for _, letter := range letters {
			texts = append(texts, texts[i]+string(letter))
		}
	}
	return texts
}

func TestMatchAgreesWithRegexp(t *testing.T) {
	texts := allTexts("a[", 5)
	for _, pattern := range allTexts("a[*", 5) {
		expression := regexp.MustCompile("^" + strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*") + "$")
		for _, text := range texts {
			require.Equal(t, expression.MatchString(text), Match(pattern, text), "%q against %q", text, pattern)
		}
	}
}
