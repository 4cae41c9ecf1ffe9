package record

// The definitions that say how a recording ended.
const (
	Exit    Kind = 0x16 // status; the name of the signal, if one ended the command
	Stopped Kind = 0x17 // the limit on the file's size and, in the last generation, how many events came after
)
