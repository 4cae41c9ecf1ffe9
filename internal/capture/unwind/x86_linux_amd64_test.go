package unwind

import (
	"encoding/hex"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/weft/weft/internal/native"
	_ "github.com/weft/weft/internal/seeded"
)

func TestLengthsAgreeWithObjdump(t *testing.T) {
	native.Require(t, "gcc") // and the binutils that come with it
	// The vector library has SSE, AVX2 and AVX-512, and the loader much else.
	for _, library := range []string{"libmvec.so.1", "ld-linux-x86-64.so.2"} {
		path, err := exec.Command("gcc", "-print-file-name="+library).Output()
		require.NoError(t, err)
		listing, err := exec.Command("objdump", "-d", "--insn-width=15", strings.TrimSpace(string(path))).Output()
		require.NoError(t, err)
		count := 0
		for line := range strings.Lines(string(listing)) {
			columns := strings.Split(line, "\t")
			const wait = "9b " // objdump joins it to the next instruction
			if len(columns) != 3 || strings.HasPrefix(columns[1], wait) {
				continue
			}
			code, _ := hex.DecodeString(strings.ReplaceAll(columns[1], " ", ""))
			if in, ok := decode(append(code, 0, 0, 0, 0)); !ok || in.Len != len(code) {
				require.Failf(t, "wrong length", "%d for %s", in.Len, line)
			}
			count++
		}
		require.Greater(t, count, 10_000)
	}
}

func TestAnyBytesDecode(t *testing.T) {
	telling := rapid.SampledFrom([]byte{0x66, 0x48, 0x0f, 0x3a, 0x62, 0xc4, 0x81, 0x84, 0xb8})
	rapid.Check(t, func(t *rapid.T) {
		prefixes := strings.Repeat("\x48", rapid.IntRange(0, 2*maxInstruction).Draw(t, "prefixes"))
		code := append([]byte(prefixes), rapid.SliceOf(rapid.OneOf(telling, rapid.Byte())).Draw(t, "code")...)
		if in, ok := decode(code); ok {
			require.LessOrEqual(t, in.Len, min(len(code), maxInstruction))
		}
	})
}
