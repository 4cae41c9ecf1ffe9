package tracefile

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func fileWith(t *testing.T, content []byte) *os.File {
	path := filepath.Join(t.TempDir(), "trace.weft")
	require.NoError(t, os.WriteFile(path, content, 0o644))
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	require.NoError(t, err)
	t.Cleanup(func() { file.Close() })
	return file
}

func TestATraceThatStartedAfterThisRecorderIsAnothers(t *testing.T) {
	began := time.Now().Add(-time.Minute)
	for after, want := range map[time.Duration]error{-time.Millisecond: nil, time.Millisecond: ErrInUse, 24 * time.Hour: nil} {
		claim, err := ClaimExisting(fileWith(t, AppendHeader(nil, began.Add(after))), began)
		assert.Equal(t, want, err, after)
		claim.Release()
	}
}

func TestATraceThatEndedAfterThisRecorderBeganIsAnothers(t *testing.T) {
	began := time.Now().Add(-time.Minute)
	for length, want := range map[time.Duration]error{time.Hour - time.Millisecond: nil, time.Hour + time.Millisecond: ErrInUse} {
		trace := (&Block{Type: FinalSeal, Last: int64(length)}).Append(AppendHeader(nil, began.Add(-time.Hour)))
		claim, err := ClaimExisting(fileWith(t, trace), began)
		assert.Equal(t, want, err, length)
		claim.Release()
	}
}

// A file that is open only for reading refuses the lock, as a file system with none does.
func TestWithNoLocksAFileThatMayBeGrowingIsAnothers(t *testing.T) {
	header := AppendHeader(nil, time.Now().Add(-time.Hour))
	for name, test := range map[string]struct {
		content []byte
		age     time.Duration
		want    error
	}{
		"just made":  {nil, 0, ErrInUse},
		"unfinished": {(&Block{Type: Seal}).Append(header), 0, ErrInUse},
		"abandoned":  {header, time.Hour, nil},
		"finished":   {(&Block{Type: FinalSeal}).Append(header[:HeaderSize:HeaderSize]), 0, nil},
	} {
		path := fileWith(t, test.content).Name()
		require.NoError(t, os.Chtimes(path, time.Time{}, time.Now().Add(-test.age)))
		file, err := os.Open(path)
		require.NoError(t, err)
		claim, err := ClaimExisting(file, time.Now())
		assert.Equal(t, test.want, err, name)
		claim.Release()
		file.Close()
	}
}

func TestTheFileOfAProgramThatRunsOnIsNotWaitedFor(t *testing.T) {
	first := fileWith(t, nil)
	waiting, err := ClaimNew(first)
	require.NoError(t, err)
	waiting.Release()
	MarkRunning(first)
	second, err := os.OpenFile(first.Name(), os.O_WRONLY, 0)
	require.NoError(t, err)
	defer second.Close()
	defer time.AfterFunc(Patience/2, func() { first.Close() }).Stop() // a claim that waited would succeed
	_, err = ClaimExisting(second, time.Now())
	require.ErrorIs(t, err, ErrInUse)
}

func TestTheFileOfAKilledJobIsTakenOnceItIsFinished(t *testing.T) {
	first := fileWith(t, nil)
	waiting, err := ClaimNew(first)
	require.NoError(t, err)
	second, err := os.OpenFile(first.Name(), os.O_WRONLY, 0)
	require.NoError(t, err)
	defer second.Close()
	_, err = ClaimExisting(second, time.Now())
	require.ErrorIs(t, err, ErrInUse)

	waiting.Release()
	time.AfterFunc(100*time.Millisecond, func() {
		_, _ = first.Write((&Block{Type: FinalSeal}).Append(AppendHeader(nil, time.Now())))
		first.Close()
	})
	claim, err := ClaimExisting(second, time.Now())
	require.NoError(t, err)
	claim.Release()
}
