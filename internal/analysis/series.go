package analysis

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"hearsay/annotation"
	"hearsay/internal/formats"
	"hearsay/internal/report"
	"hearsay/internal/stage"
	"hearsay/internal/tabular"
	"hearsay/market"
)

// SeriesOptions configures [BuildSeries]. The zero value selects days in UTC.
type SeriesOptions struct {
	Every     market.Period `json:"every,omitempty"`
	TimeZone  string        `json:"timeZone,omitempty"`  // an IANA name
	Close     string        `json:"close,omitempty"`     // posts from this time of day on count toward the next day
	KeepZeros bool          `json:"keepZeros,omitempty"` // keep every count, and detect no outages
	Channels  []string      `json:"channels,omitempty"`  // empty for all
	// NoHindsight omits the periods whose classifier was trained on later items, and detects no outages, since that uses
	// later periods. Backtests and forecasts require it.
	NoHindsight bool `json:"-"`
}

// SeriesResult holds each channel's series, without the rows of its outages.
type SeriesResult struct {
	Clock       market.Clock
	Series      []market.Series
	Outages     []market.Outage
	Notes       []annotation.Message
	HasCoverage bool // true if any channel has recorded collection coverage

	hindsightUntil map[string]time.Time // by channel, the last period whose classifier was trained on later items
}

// BuildSeries aggregates data by channel and period.
func BuildSeries(_ context.Context, env stage.Env, data *SentimentData, o SeriesOptions) (*SeriesResult, error) {
	clock, err := o.buildClock(data)
	if err != nil {
		return nil, err
	}
	for _, name := range o.Channels {
		if !slices.Contains(data.listKnownChannels(), name) {
			return nil, annotation.NewUnknownNameError("channel", name, data.listKnownChannels())
		}
		if !slices.Contains(data.Channels(), name) {
			return nil, annotation.Errorf(annotation.ErrInvalid,
				"the channel %s has no series: %s", name, data.getMissingCause(name))
		}
	}
	r := &SeriesResult{Clock: clock, hindsightUntil: map[string]time.Time{}}
	var notes []string
	r.Series, notes, err = data.buildSeries(clock, annotation.Asset{Channels: o.Channels}.IncludesChannel)
	if err != nil {
		return nil, err
	}
	for _, note := range notes {
		r.Notes = append(r.Notes, annotation.Message{Text: note})
	}
	for i, s := range r.Series {
		r.Series[i], err = r.dropMissingPeriods(s, data.Coverage, o.KeepZeros || o.NoHindsight)
		if err != nil {
			return nil, err
		}
		if r.Series[i].IsCapped {
			r.Notes = append(r.Notes, annotation.Messagef(
				"A source of %s caps its posts per day, so its counts measure no volume, and tests use its tone.", s.Channel))
		}
		if last, hasHindsight := data.trainedUntil[s.Channel]; hasHindsight && len(data.precomputed) > 0 {
			r.hindsightUntil[s.Channel] = last
		} else if hasHindsight {
			r.hindsightUntil[s.Channel] = clock.Label(last)
		}
	}
	if o.NoHindsight {
		if err := r.dropHindsight(); err != nil {
			return nil, err
		}
	}
	for _, note := range r.Notes {
		env.Note(note)
	}
	return r, nil
}

// dropHindsight removes the rows up to each channel's hindsightUntil. It returns an error if fewer than minOverlap remain.
func (r *SeriesResult) dropHindsight() error {
	hint := annotation.Hint{Action: "score each item by a classifier of earlier items", Command: "train series", Field: "walk-forward"}
	maxRowCount := 0
	for i, s := range r.Series {
		if last, hasHindsight := r.hindsightUntil[s.Channel]; hasHindsight {
			r.Series[i].Rows = slices.DeleteFunc(s.Rows, func(row market.Row) bool { return !row.Time.After(last) })
			r.Notes = append(r.Notes, annotation.Messagef("Left out %s up to %s, since its classifier was trained on items until then.",
				s.Channel, r.Clock.Every.Format(last)).WithHints(hint))
		}
		maxRowCount = max(maxRowCount, len(r.Series[i].Rows))
	}
	if len(r.hindsightUntil) > 0 && maxRowCount < minOverlap {
		return annotation.WithHints(annotation.Errorf(ErrUntestable,
			"these posts were scored by a classifier that was trained on later items, so the scores were not known at the time"), hint)
	}
	clear(r.hindsightUntil)
	return nil
}

// dropMissingPeriods returns s without its missing periods, and records them in r. It uses the channel's collection
// coverage where that is recorded, and elsewhere outage detection, unless keepZeros is set.
func (r *SeriesResult) dropMissingPeriods(
	s market.Series, coverages map[string]market.CollectionCoverage, keepZeros bool,
) (_ market.Series, err error) {
	ranges := []market.Series{s}
	if coverage, collected := coverages[s.Channel]; collected {
		var gaps []market.Outage
		r.HasCoverage = true
		s, ranges, gaps, err = s.SplitByCoverage(r.Clock, coverage)
		if err != nil {
			return s, err
		}
		r.addOutages(gaps, "that its sources have not covered in full, treated as missing")
	} else {
		s.Rows = nil
	}
	var outages []market.Outage
	for _, part := range ranges {
		var detected []market.Outage
		if !keepZeros {
			part, detected = part.WithoutOutages()
		}
		s.Rows, outages = append(s.Rows, part.Rows...), append(outages, detected...)
	}
	r.addOutages(outages, "with few or no posts, improbable at its posting rate and treated as missing", keepZerosHint)
	slices.SortFunc(s.Rows, func(a, b market.Row) int { return a.Time.Compare(b.Time) })
	return s, nil
}

var keepZerosHint = annotation.FieldHint("keep their counts", "keep-zeros")

func (r *SeriesResult) addOutages(outages []market.Outage, reason string, hints ...annotation.Hint) {
	if len(outages) > 0 {
		r.Outages = append(r.Outages, outages...)
		r.Notes = append(r.Notes, annotation.Message{Text: formatOutageNote(r.Clock.Every, outages, reason), Hints: hints})
	}
}

func (o SeriesOptions) buildClock(data *SentimentData) (clock market.Clock, err error) {
	clock.Every, err = market.ParsePeriod(string(o.Every))
	if err != nil {
		return clock, err
	}
	if len(data.precomputed) > 0 {
		if o.Every != "" && o.Every != data.precomputed[0].Every {
			return clock, annotation.Errorf(annotation.ErrInvalid,
				"the series steps by %s; to count by %s, give the predictions instead", data.precomputed[0].Every, o.Every)
		}
		clock.Every = data.precomputed[0].Every
	}
	clock.Zone, err = annotation.ParseZone(o.TimeZone)
	if err != nil {
		return clock, err
	}
	clock.Close, err = annotation.ParseClose(o.Close)
	return clock, err
}

func formatOutageNote(every market.Period, outages []market.Outage, reason string) string {
	const maxListed = 20
	var spans []string
	periods := 0
	for i, o := range outages {
		periods += o.Periods
		switch {
		case i == maxListed:
			spans = append(spans, fmt.Sprintf("and %d more", len(outages)-maxListed))
		case i > maxListed:
		case o.Periods == 1:
			spans = append(spans, every.Format(o.From))
		default:
			spans = append(spans, every.Format(o.From)+" to "+every.Format(o.To))
		}
	}
	return fmt.Sprintf("%s has %s %s: %s.", outages[0].Channel, every.Count(periods), reason, strings.Join(spans, ", "))
}

// Table has a row for each channel and period that is not missing, in order of time.
func (r *SeriesResult) Table() report.Table {
	t := report.Table{Name: "series", Title: "Series", Columns: []string{"date", "channel"}}
	counted, customNames := true, []string(nil)
	type entry struct {
		series *market.Series
		*market.Row
	}
	var entries []entry
	for i, s := range r.Series {
		counted, customNames = s.Counted, s.Own // the same for every channel
		for j := range s.Rows {
			entries = append(entries, entry{&r.Series[i], &s.Rows[j]})
		}
	}
	hasAssetColumn := slices.ContainsFunc(r.Series, func(s market.Series) bool { return s.Asset != "" })
	if hasAssetColumn {
		t.Columns = append(t.Columns, formats.AssetColumn)
	}
	if counted {
		t.Columns = append(t.Columns, market.Positive, market.Negative, market.Neutral, market.Tone, market.Net, market.NonNeutral)
	}
	t.Columns = append(t.Columns, customNames...)
	hasMetadata := r.selectMetadataColumns()
	t.Columns = appendIncluded(t.Columns, listMetadataColumns(), hasMetadata)
	slices.SortStableFunc(entries, func(a, b entry) int { return a.Time.Compare(b.Time) })
	for _, e := range entries {
		row := append(make([]any, 0, len(t.Columns)), r.formatDateCell(e.series, e.Time), e.series.Channel)
		if hasAssetColumn {
			row = append(row, annotation.AssetNames(e.series.Asset).FormatCell())
		}
		if counted {
			row = append(row, formatCountCell(e.Positive), formatCountCell(e.Negative), formatCountCell(e.Neutral),
				e.Tone(), formatCountCell(e.Net()), e.NonNeutral())
		}
		for _, v := range e.Own {
			row = append(row, v)
		}
		t.Add(appendIncluded(row, r.listMetadataCells(e.series, e.Time), hasMetadata)...)
	}
	return t
}

// listMetadataColumns returns the last columns of a series file, which tell a reader when and how its posts were counted.
func listMetadataColumns() []string {
	return []string{formats.HindsightColumn, formats.ZoneAssumedColumn, formats.CappedColumn, formats.DayEndColumn}
}

// selectMetadataColumns reports for each of [listMetadataColumns] whether any series differs from a reader's default.
func (r *SeriesResult) selectMetadataColumns() []bool {
	var hasAssumedZone, isCapped, hasDayEnd bool
	for _, s := range r.Series {
		hasAssumedZone, isCapped = hasAssumedZone || s.ZoneAssumed, isCapped || s.IsCapped
		hasDayEnd = hasDayEnd || len(s.Rows) > 0 && s.DayClock != nil && formats.FormatDayEnd(s.DayClock) != formats.DefaultDayEnd
	}
	return []bool{len(r.hindsightUntil) > 0, hasAssumedZone && r.Clock.Every != market.Hour, isCapped, hasDayEnd}
}

// listMetadataCells returns the cell of each of [listMetadataColumns] for the row of s with the given label.
func (r *SeriesResult) listMetadataCells(s *market.Series, label time.Time) []any {
	hasHindsight := !label.After(r.hindsightUntil[s.Channel])
	return []any{boolToInt(hasHindsight), boolToInt(s.ZoneAssumed), boolToInt(s.IsCapped), formats.FormatDayEnd(s.DayClock)}
}

// formatDateCell returns the cell of label. An hour is written without a zone if that of s was assumed.
func (r *SeriesResult) formatDateCell(s *market.Series, label time.Time) any {
	if s.ZoneAssumed && r.Clock.Every == market.Hour {
		return tabular.TimeCell(label, true)
	}
	return r.Clock.Every.Format(label)
}

func boolToInt(b bool) int {
	if b {
		return 1
	}
	return 0
}

// formatCountCell returns count as an int if it is a whole number, so that tables print it without decimals.
func formatCountCell(count float64) any {
	if count == math.Trunc(count) {
		return int(count)
	}
	return count
}

// OutageTable lists the outages.
func (r *SeriesResult) OutageTable() report.Table {
	t := report.Table{
		Name: "outages", Title: "Outages",
		Note: "Periods that the channel's sources have not covered, and runs with few or no posts that are improbable at its " +
			"posting rate. They are treated as missing.",
		Columns: []string{"channel", "from", "to", "periods", "expected_posts"},
	}
	for _, o := range r.Outages {
		t.Add(o.Channel, r.Clock.Every.Format(o.From), r.Clock.Every.Format(o.To), o.Periods, formatCountCell(math.Trunc(o.Expected)))
	}
	return t
}

// Section returns a chart of each channel's tone and post count.
func (r *SeriesResult) Section() report.Section {
	s := report.Section{Title: "Sentiment over time"}
	for _, series := range r.Series {
		if series.Counted && len(series.Rows) > 0 {
			s.Add(buildSeriesChart(series))
		}
	}
	s.Add(r.buildDetailBlocks()...)
	return s
}

func (r *SeriesResult) buildDetailBlocks() []report.Block {
	var blocks []report.Block
	if len(r.Outages) > 0 {
		blocks = append(blocks, r.OutageTable())
	}
	return append(blocks, report.Collapsible{Summary: "The series", Blocks: []report.Block{r.Table()}})
}

func buildSeriesChart(s market.Series) report.Lines {
	chart := report.Lines{Name: "tone-" + s.Channel, Title: "Uncorrected tone and posts: " + s.Channel, Label: "tone", RightLabel: "posts"}
	var tones, posts []float64
	for _, row := range s.Rows {
		chart.Times = append(chart.Times, row.Time)
		tones, posts = append(tones, row.Tone()), append(posts, row.Posts())
	}
	window := chooseSmoothingWindow(len(tones))
	chart.Note = "Both are means over the last " + s.Every.Count(window) + "."
	chart.Series = []report.Series{
		{Name: "tone", Values: market.TrailingMean(tones, window)},
		{Name: "posts", Values: market.TrailingMean(posts, window), Right: true, Muted: true},
	}
	if s.IsCapped {
		chart.Title, chart.RightLabel, chart.Series = "Uncorrected tone: "+s.Channel, "", chart.Series[:1]
		chart.Note = "It is a mean over the last " + s.Every.Count(window) + "."
	}
	return chart
}

// chooseSmoothingWindow returns the moving-average length for periodCount points: 1 below 60, else a multiple of 7
// near periodCount/50, from 7 to 168.
func chooseSmoothingWindow(periodCount int) int {
	if periodCount < 60 {
		return 1
	}
	return 7 * min(max(1, periodCount/350), 24)
}
