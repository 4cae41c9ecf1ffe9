package recording

import (
	"errors"
	"io/fs"
)

// cause strips the operation and the path, which callers put in their own words.
func cause(err error) error {
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		return pathError.Err
	}
	return err
}
