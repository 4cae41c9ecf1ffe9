package export

import (
	"github.com/weft/weft/export/internal/otf2"
	"github.com/weft/weft/subscriber"
)

// NewOTF2 returns an export of an OTF2 archive into a folder, which it makes if need be. Readers
// open traces.otf2 there. The archive takes the place of an earlier export. If other files have
// its names, the error is an [io/fs.ErrExist].
//
// A process is a location group, and a track is a location. A span is a visit to a region, and a mark or
// a change in scheduling is a visit that takes no time. Messages, collectives, communicators, teams and
// samples are OTF2's own events. The line of an MPI call is its attribute SOURCE_CODE_LOCATION. The peers
// and roots of events are ranks in their communicator, while the attributes peer and root stay ranks of the
// world. A begin or an end that the trace or the window lacks has the attribute truncated, and one that weft
// worked out has inferred. Control characters are escaped as in Go.
//
// Ranks that are left out have an empty location, so that the others keep their numbers. The notes say what
// the archive cannot show, and are kept as its description. Its property OTF2::MPI_COMMUNICATION_COMPLETE
// says whether every message and collective has all its sides.
//
// python3-otf2 3.0.2 fails on any archive that has an intercommunicator. ViTE 1.2 has drawn archives
// without samples, outside the tests.
//
// Unlike the other exports, it keeps a span that has not ended by [Export.Finish], as truncated.
func NewOTF2(dir string, selection subscriber.Selection) (*Export, error) {
	a, err := otf2.New(dir, selection)
	if err != nil {
		return nil, err
	}
	return &Export{format: a, finish: a.Finish, cleanUp: a.Abandon, interrupt: a.Abandon}, nil
}
