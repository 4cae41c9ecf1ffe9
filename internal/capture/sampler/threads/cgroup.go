package threads

// CPU quotas, from control groups of version 1 or 2.

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// mostGroups bounds those that are remembered.
const mostGroups = 256

// controlGroups finds the group of a process.
type controlGroups struct {
	root   string // of the file system
	mounts []mount
	known  map[string]*controlGroup // by the text of /proc/PID/cgroup
}

// mount is where a hierarchy that may have the CPU controller shows the group top and those below it.
type mount struct {
	dir, top string
	isV1     bool
}

type controlGroup struct {
	dirs []string // its own, then its ancestors' as far as they are visible
	isV1 bool

	limit       limit // the tightest
	limitReadAt int64
	throttled   int64 // the total of the group that has the limit
	statReadAt  int64
}

// limit allows quota of CPU time in each period. It is zero where there is none.
type limit struct {
	dir           string
	quota, period int64
}

func (a limit) isTighterThan(b limit) bool {
	return a.quota > 0 && (b.quota == 0 || float64(a.quota)/float64(a.period) < float64(b.quota)/float64(b.period))
}

func readText(parts ...string) string {
	text, _ := os.ReadFile(filepath.Join(parts...)) // a file that is not there sets no limit
	return string(text)
}

// of returns nil for a process that is gone.
func (c *controlGroups) of(pid int) *controlGroup {
	text := readText(c.root, "proc", strconv.Itoa(pid), "cgroup")
	if text == "" {
		return nil
	}
	if c.known == nil || len(c.known) == mostGroups {
		c.known = make(map[string]*controlGroup)
		c.mounts = parseMounts(readText(c.root, "proc/self/mountinfo"))
	}
	if c.known[text] == nil {
		c.known[text] = c.locate(parseMembership(text))
	}
	return c.known[text]
}

func hasCPUController(list string) bool { return slices.Contains(strings.Split(list, ","), "cpu") }

// parseMembership prefers version 1, since a controller that is there is not in version 2.
func parseMembership(text string) (group string, isV1 bool) {
	for line := range strings.SplitSeq(text, "\n") {
		_, rest, _ := strings.Cut(line, ":")
		controllers, name, isEntry := strings.Cut(rest, ":")
		switch {
		case hasCPUController(controllers):
			return name, true
		case isEntry && controllers == "":
			group = name
		}
	}
	return group, false
}

var unescapeMount = strings.NewReplacer(`\040`, " ", `\011`, "\t", `\012`, "\n", `\134`, `\`).Replace

func parseMounts(text string) (mounts []mount) {
	const top, dir = 3, 4           // before the dash
	const kind, superOptions = 0, 2 // after it
	for line := range strings.Lines(text) {
		before, after, _ := strings.Cut(line, " - ")
		if !strings.HasPrefix(after, "cgroup") {
			continue
		}
		place, system := strings.Fields(before), strings.Fields(after)
		if len(place) <= dir || len(system) <= superOptions {
			continue
		}
		isV1 := system[kind] == "cgroup"
		if !isV1 || hasCPUController(system[superOptions]) {
			mounts = append(mounts, mount{dir: unescapeMount(place[dir]), top: unescapeMount(place[top]), isV1: isV1})
		}
	}
	return mounts
}

// locate takes the mount that shows the most ancestors.
func (c *controlGroups) locate(name string, isV1 bool) *controlGroup {
	group := &controlGroup{isV1: isV1}
	isOutsideNamespace := slices.Contains(strings.Split(name, "/"), "..")
	if !path.IsAbs(name) || isOutsideNamespace {
		return group
	}
	for _, m := range c.mounts {
		below, isBelow := strings.CutPrefix(name+"/", strings.TrimSuffix(m.top, "/")+"/")
		if m.isV1 != isV1 || !isBelow {
			continue
		}
		var dirs []string
		for below = path.Clean("/" + below); below != "/"; below = path.Dir(below) {
			dirs = append(dirs, filepath.Join(c.root, m.dir, below))
		}
		dirs = append(dirs, filepath.Join(c.root, m.dir))
		if len(dirs) > len(group.dirs) {
			group.dirs = dirs
		}
	}
	return group
}

func (g *controlGroup) readLimit() {
	g.limit = limit{}
	for _, dir := range g.dirs {
		if own := g.limitOf(dir); own.isTighterThan(g.limit) {
			g.limit = own
		}
	}
}

func (g *controlGroup) limitOf(dir string) limit {
	var quotaText, periodText string
	if g.isV1 {
		quotaText = readText(dir, "cpu.cfs_quota_us")
	} else {
		quotaText, periodText, _ = strings.Cut(readText(dir, "cpu.max"), " ")
	}
	quota := parseWhole(quotaText) // "max" and -1 mean none
	if quota > 0 && g.isV1 {
		periodText = readText(dir, "cpu.cfs_period_us")
	}
	period := parseWhole(periodText)
	if quota == 0 || period == 0 {
		return limit{}
	}
	return limit{dir: dir, quota: quota * microsecond, period: period * microsecond}
}

// readThrottled keeps the last total of a group that has been removed.
func (g *controlGroup) readThrottled() {
	for line := range strings.Lines(readText(g.limit.dir, "cpu.stat")) {
		switch key, value, _ := strings.Cut(line, " "); key {
		case "throttled_time":
			g.throttled = parseWhole(value)
		case "throttled_usec":
			g.throttled = parseWhole(value) * microsecond
		}
	}
}

func parseWhole(text string) int64 {
	return max(int64(parseNumber([]byte(strings.TrimSpace(text)))), 0)
}
