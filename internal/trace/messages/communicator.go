package messages

import "github.com/weft/weft/metadata"

// World is the ID of the communicator that has all ranks of a job.
const World = 1

// Communicator is one as a process describes it.
type Communicator struct {
	ID uint64
	// Remote is empty unless it joins two groups. Sources are the neighbours that the process receives from.
	Members, Remote, Sources Ranks

	WorldRank, WorldSize int32
	// Job is 0 if the launcher did not name it.
	Job uint64
}

// ReadCommunicator takes the attributes of a definition. It returns false if they make no sense.
func ReadCommunicator(attrs metadata.Set) (Communicator, bool) {
	rank, size := attrs.Get(KeyWorldRank), attrs.Get(KeyWorldSize)
	c := Communicator{ID: attrs.Get(KeyComm).Unsigned(), WorldRank: small(&rank), WorldSize: small(&size), Job: attrs.Get(KeyJob).Unsigned()}
	ok := 0 <= c.WorldRank && c.WorldRank < c.WorldSize && c.WorldSize <= MostRanks
	list := func(key metadata.Key) Ranks {
		ranks, isList := ParseRanks(attrs.Get(key).String())
		ok = ok && isList
		return ranks
	}
	c.Members = list(KeyMembers)
	c.Remote = list(KeyRemote)
	c.Sources = list(KeySources)
	return c, ok && c.Members.Len() > 0
}

// Size returns how many ranks take part in its collectives.
func (c *Communicator) Size() int { return c.Members.Len() + c.Remote.Len() }
