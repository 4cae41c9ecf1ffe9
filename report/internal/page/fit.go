package page

// Keeping the page under 10 MB.

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"strings"
)

const (
	// maxData leaves room for the scripts within 10 MB.
	maxData = 9_000_000
	// Lists are shortened to so many entries before any name is cut.
	fewEntries = 250
)

// textLimits are tried in turn, in bytes. The first always holds, or one name could crowd out all else.
var textLimits = []int{maxData / 10, 10_000, 1000, 300}

var errTooLarge = errors.New("the page would be larger than 10 MB; narrow the report with --rank, or with --from and --to")

// fit returns as JSON the most data that fits, with at most top entries in a list.
func fit(top int, dataOf func(top int) *data) ([]byte, error) {
	for ; ; top /= 2 {
		encoded, err := json.Marshal(dataOf(top))
		if err != nil {
			return nil, err
		}
		limits := textLimits
		if top > fewEntries {
			limits = limits[:1]
		}
		for _, limit := range limits {
			if cut := cutTexts(encoded, limit); len(cut) <= maxData {
				return cut, nil
			}
		}
		if top <= 1 {
			return nil, errTooLarge
		}
	}
}

// cutTexts cuts each string of some JSON that has more than so many bytes.
func cutTexts(encoded []byte, most int) []byte {
	out := make([]byte, 0, len(encoded))
	for {
		start := bytes.IndexByte(encoded, '"')
		if start < 0 {
			return append(out, encoded...)
		}
		end := start + 1
		for encoded[end] != '"' {
			if encoded[end] == '\\' {
				end++
			}
			end++
		}
		end++
		out = append(out, encoded[:start]...)
		out = append(out, cutText(encoded[start:end], most)...)
		encoded = encoded[end:]
	}
}

// cutText keeps both ends. Between them it says that it has cut, and tells texts apart by a checksum.
func cutText(quoted []byte, most int) []byte {
	if len(quoted) <= most {
		return quoted
	}
	var text string
	_ = json.Unmarshal(quoted, &text) // it was just encoded
	// JSON takes up to six bytes for one of the text.
	kept := int(int64(most) * int64(len(text)) / int64(len(quoted)))
	gap := fmt.Sprintf(" [truncated to fit the page, #%08x] ", crc32.ChecksumIEEE(quoted))
	cut, _ := json.Marshal(strings.ToValidUTF8(text[:kept*2/3]+gap+text[len(text)-kept/3:], "")) // a string cannot fail
	if len(cut) >= len(quoted) {
		return quoted
	}
	return cut
}
