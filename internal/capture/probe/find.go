package probe

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
)

// shippedName is the folder beside the executable in which a release archive has its probes.
const shippedName = "weft-probes"

// Origin is where probes came from.
type Origin int

// The origins, in the order in which they are tried.
const (
	Named   Origin = iota // by WEFT_PROBES
	Shipped               // beside the executable
	Cache
)

// Folder holds the libraries.
type Folder struct {
	Dir       string
	Libraries []string // their file names
	Origin    Origin

	// PassedOver says why the probes beside the executable are not used, if there are any.
	PassedOver error
}

// Find returns the folder that WEFT_PROBES names, or else the one beside the executable, or else
// one in a cache, into which it builds the libraries if need be.
func Find(parts []Part) (Folder, error) {
	return FindEnough(parts, func() ([]Part, bool) { return parts, true })
}

// Needs returns the parts that a program needs, and whether it needs any native code at all.
type Needs func() (parts []Part, needsAny bool)

// FindEnough is [Find], except that it builds only the parts that needed returns. It calls that only if no
// folder has them all. If nothing is needed, the result has no Dir.
func FindEnough(parts []Part, needed Needs) (Folder, error) {
	wanted := contentsOf(parts)
	if given := os.Getenv("WEFT_PROBES"); given != "" {
		dir, err := named(given, wanted)
		return Folder{Dir: dir, Libraries: wanted.libraries, Origin: Named}, err
	}
	dir, passedOver := shipped(wanted)
	if dir != "" {
		return Folder{Dir: dir, Libraries: wanted.libraries, Origin: Shipped}, nil
	}
	folder, err := cached(wanted, needed)
	if err != nil && passedOver != nil {
		err = fmt.Errorf("%w; %w", err, passedOver)
	}
	folder.Origin = Cache
	folder.PassedOver = passedOver
	return folder, err
}

// named checks the folder that the user named. Its owner may be whoever installed it.
func named(given string, wanted contents) (string, error) {
	dir, err := filepath.Abs(given)
	if err == nil {
		err = wanted.check(dir)
	}
	if err != nil {
		return "", fmt.Errorf("WEFT_PROBES names %s, which does not hold the probes of this weft for %s (%w); run `weft probes %[1]s` again", given, runtime.GOARCH, err)
	}
	if err := cmp.Or(checkLoadable(dir), eachFile(dir, checkNotPublic)); err != nil {
		return "", fmt.Errorf("cannot use the probes that WEFT_PROBES names: %w", err)
	}
	return dir, nil
}

// shipped returns the folder of probes beside the executable. It returns neither a folder nor
// an error if there is none, or if WEFT_CFLAGS asks for a build of the user's own.
func shipped(wanted contents) (string, error) {
	self, err := os.Executable() // on Linux, it has no links in it
	dir := filepath.Join(filepath.Dir(self), shippedName)
	isThere := err == nil && exists(dir)
	if !isThere || len(userFlags()) > 0 {
		return "", nil
	}
	if err := cmp.Or(checkInstalledWith(self, dir), checkLoadable(dir), wanted.check(dir)); err != nil {
		return "", fmt.Errorf("the probes in %s were skipped: %w", dir, err)
	}
	return dir, nil
}

// checkInstalledWith trusts whoever installed the executable, and no other user: in a folder
// such as /tmp, anyone can put files beside it.
func checkInstalledWith(executable, dir string) error {
	installed, err := os.Stat(executable)
	if err != nil {
		return err
	}
	return eachFile(dir, func(path string, info fs.FileInfo) error {
		if !isOurs(info) && !haveSameOwner(info, installed) {
			return fmt.Errorf("%s belongs to another user", path)
		}
		return checkNotPublic(path, info)
	})
}
