package page

import (
	"time"

	"github.com/weft/weft/internal/analysis"
	"github.com/weft/weft/internal/analysis/words"
	"github.com/weft/weft/internal/trace/safetext"
	"github.com/weft/weft/recording"
	"github.com/weft/weft/report/model"
	"github.com/weft/weft/stream"
)

const (
	maxEntries = 4000
	maxText    = 300 // letters of a text that is no name
)

// data is what the scripts are given. Each part has a file here, and declares its fields for the scripts in web.
type data struct {
	From   time.Duration `json:"from"`
	Window time.Duration `json:"window"`
	Tables []table       `json:"tables"`

	nameData
	constructData
	leadData
	headingData
	findingData
	lossData
	rankData
	flameData
	memoryData
	metricData
	timelineData
}

func newData(r *model.Result, a *analysis.Summary, ranks []recording.RankRange, sources []*source, top int) *data {
	d := &data{nameData: nameData{nameIndexes: make(map[string]nameIndex)}}
	d.From, d.Window = analysis.Extent(r)
	d.addConstructs(r, a, top)
	d.startLeads(r, a)
	d.addHeading(r, ranks)
	d.addFindings(r, sources, top)
	d.addLosses(r, top)
	d.addRanks(r, top)
	d.addFlame(r)
	d.addTables(r, top)
	d.addMemory(r, a)
	d.addMetrics(r, a, top)
	d.addTimeline(a, top)
	d.addBriefNames()
	return d
}

// shorten also escapes: a browser would hide control characters, or reorder the line by them.
func shorten(raw string) string { return shortenTo(raw, maxText) }

func shortenTo(raw string, most int) string {
	escaped := safetext.Escape(raw)
	if letters := []rune(escaped); len(letters) > most {
		return string(letters[:most]) + "..."
	}
	return escaped
}

func inProcess(name string, of *stream.Process, a *analysis.Summary) string {
	if a.Processes() == 1 {
		return name
	}
	return name + " (" + words.Process(of.PID, words.Rank(of), of.Host) + ")"
}
