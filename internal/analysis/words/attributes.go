package words

import (
	"strings"

	"github.com/weft/weft/report/model"
)

// By returns the values that a row has for some keys, each as KEY=VALUE.
func By(s model.Span, keys []string) string {
	if s.By == nil {
		return ""
	}
	var pairs []string
	for _, key := range keys {
		if value, has := (*s.By)[key]; has {
			pairs = append(pairs, key+"="+value)
		}
	}
	return strings.Join(pairs, " ")
}
