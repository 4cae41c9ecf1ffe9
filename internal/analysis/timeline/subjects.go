package timeline

// Subjects are hashes of content, so those of different processes agree.

import (
	"hash/maphash"

	"github.com/weft/weft/report/model"
)

// Subject is what an instance is the worst of.
type Subject uint64

var seed = maphash.MakeSeed()

func with[T comparable](s Subject, more T) Subject {
	return Subject(maphash.Comparable(seed, struct {
		Subject
		more T
	}{s, more}))
}

// These tell the sorts of subject apart.
const (
	ofCallers Subject = iota
	ofRoot
	ofPlace
	ofFault
	ofFunction
	ofTraffic
)

// The faults that the timeline finds by itself. The others are the causes of a [model.Loss].
const (
	Outlier      = "outlier"
	RepeatedCopy = "repeated_copy"
	Leak         = "leak"
)

// OfConstruct is for its spans.
func OfConstruct(c model.Construct) Subject { return ofCallers.Inside(c) }

// Inside narrows the subject of a construct, or of it and some callers, to the spans with one more caller.
func (s Subject) Inside(caller model.Construct) Subject {
	caller.LaunchOnly = false // processes may disagree
	return with(s, caller)
}

// Outermost narrows it to those that have no more callers.
func (s Subject) Outermost() Subject { return with(s, ofRoot) }

// OnRank narrows the subject of a place to the spans of a rank, or that of a wait to those which the rank caused.
func (s Subject) OnRank(rank int) Subject { return with(s, rank) }

// OfPlace is for the spans there, of any kind.
func OfPlace(p model.Place) Subject { return with(ofPlace, p) }

// OfFault is for the moments at which one cause lost time at a place, or on one side of it. With an empty place it is for all places.
func OfFault(cause, side string, p model.Place) Subject {
	return with(with(ofFault, [2]string{cause, side}), p)
}

// Until narrows the subject of serial code to that which a region ended. The place is empty for the end of the thread.
func (s Subject) Until(next model.Place) Subject { return with(s, next) }

// OfFunction is for the runs of samples that have it on their stacks. [Subject.Inside] narrows it to those that began in a construct.
func OfFunction(f Function) Subject { return with(ofFunction, f) }

// CalledBy narrows the subject of a function to one caller.
func (s Subject) CalledBy(caller Function) Subject { return with(s, caller) }

// OfTraffic is for the messages from one rank to another.
func OfTraffic(from, to int) Subject { return with(ofTraffic, [2]int{from, to}) }
