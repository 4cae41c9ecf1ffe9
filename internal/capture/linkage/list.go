// Package linkage tells from a program's files what code it can run.
package linkage

import (
	"context"
	"os/exec"
	"regexp"
	"slices"
	"strings"
)

// ListCommand has a loader print the libraries that it maps for a program. It relocates none, so none of their code runs.
func ListCommand(ctx context.Context, loader, program string, env []string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, loader, "--list", program)
	cmd.Env = slices.DeleteFunc(append([]string{}, env...), func(entry string) bool {
		return strings.HasPrefix(entry, "LD_WARN=") || strings.HasPrefix(entry, "LD_DEBUG=") // these relocate, or print other things
	})
	return cmd
}

var listed = regexp.MustCompile(`(?m)^\t(?:.*? => )?(.*/.*) \(0x[0-9a-f]+\)$`)

// Listed returns the paths in the output of [ListCommand].
func Listed(output []byte) (libraries []string) {
	for _, match := range listed.FindAllSubmatch(output, -1) {
		libraries = append(libraries, string(match[1]))
	}
	return libraries
}
