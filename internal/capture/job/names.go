package job

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// IsOneOfMany reports whether the job has, or may have, other ranks.
func (p Place) IsOneOfMany() bool { return p.Ranked && p.Ranks != 1 }

// Fill replaces %r with the rank, %h with the host, %p with this process's PID, and %% with %.
func (p Place) Fill(pattern string) string {
	return strings.NewReplacer("%%", "%", "%r", strconv.Itoa(p.Rank), "%h", p.Host, "%p", strconv.Itoa(os.Getpid())).Replace(pattern)
}

// FileName is Fill, but a name that ranks could share also gets the rank, unless it is that
// of a device or a pipe.
func (p Place) FileName(pattern string) string {
	name := p.Fill(pattern)
	placeholders := strings.ReplaceAll(pattern, "%%", "")
	has := func(placeholder string) bool { return strings.Contains(placeholders, placeholder) }
	isUnique := has("%r") || has("%h") && has("%p")
	if !p.IsOneOfMany() || isUnique {
		return name
	}
	if info, err := os.Stat(name); err == nil && !info.Mode().IsRegular() {
		return name
	}
	return beforeExtension(name, strconv.Itoa(p.Rank))
}

// OwnName returns a variant of a file's name that has the host and this process's PID.
func (p Place) OwnName(name string) string {
	return beforeExtension(name, p.Fill("%h-%p"))
}

func beforeExtension(name, part string) string {
	extension := filepath.Ext(name)
	return strings.TrimSuffix(name, extension) + "." + part + extension
}
