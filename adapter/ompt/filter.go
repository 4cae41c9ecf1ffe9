package ompt

import (
	"fmt"
	"slices"
	"strings"

	"github.com/weft/weft/internal/adapter"
)

// groups are the sets of callbacks that can be left out, by their bits in probe/tool.h.
var groups = []string{"sync", "work", "dispatch", "tasks", "locks", "target", "other"}

// regionsGroup frames all the others, so it is recorded whenever any is.
const regionsGroup = "regions"

// excludedGroups returns the bits of the groups that the user has left out, and
// whether anything of the stream is left.
func excludedGroups(l *adapter.Launch) (bits int, wanted bool, err error) {
	for _, name := range slices.Concat(l.Only, l.Exclude) {
		if group, ok := strings.CutPrefix(name, Stream+"."); ok && group != regionsGroup && !slices.Contains(groups, group) {
			return 0, false, fmt.Errorf("%s has no group %q; it has %s and %s", Stream, group, regionsGroup, strings.Join(groups, ", "))
		}
	}
	if slices.Contains(l.Exclude, Stream+"."+regionsGroup) {
		return 0, false, fmt.Errorf("the other groups need %s.%s; exclude %[1]s to leave out all", Stream, regionsGroup)
	}
	whole := len(l.Only) == 0 || slices.Contains(l.Only, Stream)
	for i, group := range groups {
		if name := Stream + "." + group; slices.Contains(l.Exclude, name) || !whole && !slices.Contains(l.Only, name) {
			bits |= 1 << i
		}
	}
	chosen := whole || slices.ContainsFunc(l.Only, func(name string) bool { return strings.HasPrefix(name, Stream+".") })
	return bits, chosen && !slices.Contains(l.Exclude, Stream), nil
}
