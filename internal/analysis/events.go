package analysis

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"hearsay/annotation"
	"hearsay/internal/formats"
	"hearsay/internal/report"
	"hearsay/internal/stage"
	"hearsay/market"
)

// EventOptions configures an event study.
type EventOptions struct {
	Before, After int     // sessions on each side of an event
	Tail          float64 // the share of an asset's earlier values that is extreme, on each side
}

// DefaultEventOptions returns the options of a run's event study.
func DefaultEventOptions() EventOptions { return EventOptions{Before: 5, After: 10, Tail: 0.05} }

// EventResult holds the cumulative abnormal returns around each group of events.
type EventResult struct {
	Cells   []market.EventCell
	Aligned *AlignedPanel

	options   EventOptions
	selection string // a sentence on how the events were chosen
	skip      int    // see [market.EventOptions]
}

// RunEvents studies the sessions in which a channel's primary series is extreme for its asset.
func RunEvents(ctx context.Context, p *AlignedPanel, o EventOptions) (*EventResult, error) {
	if !(o.Tail > 0 && o.Tail < 0.5) {
		return nil, annotation.Errorf(annotation.ErrInvalid, "the tail is a share between 0 and 0.5, not %g", o.Tail)
	}
	var groups []market.EventGroup
	measures := p.listPrimaryMeasures()
	for _, measure := range measures {
		high, low := p.FindExtremes(measure, o.Tail)
		groups = append(groups, market.EventGroup{Channel: measure.Channel, Name: "high", Events: high},
			market.EventGroup{Channel: measure.Channel, Name: "low", Events: low})
	}
	skip := boolToInt(p.summary.HasPostsAfterClose || p.summary.Averaged) +
		p.summary.countLookaheadSessions(p.summary.listZoneAssumedChannels()...)
	cells, err := p.StudyEvents(ctx, groups, market.EventOptions{Before: o.Before, After: o.After, Benchmark: p.benchmark, Skip: skip})
	selection := fmt.Sprintf("An event is a session whose %s is among the highest or lowest %.3g%% of the asset's previous 250 values.",
		measures[0].Series, 100*o.Tail)
	return &EventResult{cells, p, o, selection, skip}, err
}

// RunDatedEvents studies the user's events. An event belongs to the first session that closes after it.
func RunDatedEvents(
	ctx context.Context, env stage.Env, events []formats.EventRecord, assets []AssetPrices, m MarketOptions, o EventOptions,
) (*EventResult, error) {
	if len(assets) == 0 {
		_, err := SelectAsset(assets, "")
		return nil, err
	}
	frames, indexesByName, allIndexes := make([]*AlignedFrame, len(assets)), map[string]int{}, make([]int, len(assets))
	for i, asset := range assets {
		var err error
		frames[i], err = alignPrices(asset, m)
		if err != nil {
			return nil, err
		}
		indexesByName[annotation.NormalizeAssetName(asset.Name)], allIndexes[i] = i, i
	}
	p, err := newAlignedPanel(env, assets, frames, nil, m.JumpOptions)
	if err != nil {
		return nil, err
	}
	type groupedEvent struct {
		group int
		market.Event
	}
	var groups []market.EventGroup
	isAdded := map[groupedEvent]bool{}
	for _, event := range events {
		group := slices.IndexFunc(groups, func(g market.EventGroup) bool { return g.Name == event.Name })
		if group < 0 {
			group, groups = len(groups), append(groups, market.EventGroup{Name: event.Name})
		}
		if len(groups) > maxEventGroups {
			return nil, annotation.WithHints(annotation.Errorf(annotation.ErrInvalid, "there are over %d kinds of event", maxEventGroups),
				annotation.FieldHint("study them as one", "columns", "event="))
		}
		indexes, err := findEventAssets(event, assets, indexesByName)
		if err != nil {
			return nil, err
		}
		if indexes == nil {
			indexes = allIndexes
		}
		for _, i := range indexes {
			if err := checkEventClock(event, frames[i], assets[i].overrideClock(m.SeriesOptions)); err != nil {
				return nil, err
			}
			session, ok := frames[i].SessionOf(event.Time, frames[i].Series.Clock)
			if key := (groupedEvent{group, market.Event{Asset: i, Session: session}}); ok && !isAdded[key] {
				isAdded[key], groups[group].Events = true, append(groups[group].Events, key.Event)
			}
		}
	}
	cells, err := p.StudyEvents(ctx, groups, market.EventOptions{Before: o.Before, After: o.After, Benchmark: p.benchmark})
	return &EventResult{cells, p, o, fmt.Sprintf("The file gave %s.", report.FormatPlural(len(events), "date")), 0}, err
}

const maxEventGroups = 50

// checkEventClock returns an error if event has a time of day and o does not determine when the sessions of a close.
func checkEventClock(event formats.EventRecord, a *AlignedFrame, o SeriesOptions) error {
	isDate := event.Time.Equal(event.Time.Truncate(24 * time.Hour))
	if isDate || !a.HasClosedDays || a.Every != market.Day || o.isCloseKnown() {
		return nil
	}
	err := annotation.Errorf(annotation.ErrInvalid, "the session of the event at %s depends on the closing time of %s, which is not set",
		event.Time.Format(time.RFC3339), a.Asset)
	return annotation.WithHints(err, annotation.FieldHint("select New York's close", "time-zone", defaultCloseZone),
		annotation.FieldHint("set another closing time, in the market's zone,", "close", "TIME"))
}

// findEventAssets returns the indexes in assets of those that event names, or nil if it names none.
func findEventAssets(event formats.EventRecord, assets []AssetPrices, indexesByName map[string]int) (indexes []int, err error) {
	for _, name := range event.Assets.List() {
		index, exists := indexesByName[name]
		switch {
		case exists:
			indexes = append(indexes, index)
		case assets[0].peerNames[name]: // an asset that was not selected
			indexes = append([]int{}, indexes...)
		default:
			return nil, annotation.NewUnknownNameError("asset with prices", name, listNames(assets))
		}
	}
	return indexes, nil
}

// alignPrices returns a frame with all sessions of asset and no sentiment.
func alignPrices(asset AssetPrices, o MarketOptions) (*AlignedFrame, error) {
	options := asset.overrideClock(o.SeriesOptions)
	clock, err := options.buildClock(new(SentimentData))
	if err != nil {
		return nil, err
	}
	a := &AlignedFrame{Asset: asset.Name}
	m, err := a.buildMarket(stage.Env{}, o.ApplyTo(asset), clock)
	if err != nil {
		return nil, err
	}
	if m.HasClosedDays && clock.Every == market.Day {
		clock.Close, err = annotation.ParseClose(cmp.Or(options.Close, defaultClose))
	}
	a.Frame, a.Series = &market.Frame{Market: *m}, &SeriesResult{Clock: clock}
	return a, err
}

// Table has a row for each group of events and offset.
func (r *EventResult) Table() report.Table {
	t := report.Table{
		Name: "events", Title: "Cumulative abnormal returns",
		Note: fmt.Sprintf("Up to offset %d, car accumulates from the start of the window. From offset %d it restarts, and measures what followed.",
			r.skip, r.skip+1),
		Columns: []string{"channel", "event", "offset", "events", "car", "low", "high", "p", "p_adjusted", "note"},
	}
	for _, c := range r.Cells {
		t.Add(c.Channel, c.Name, c.Offset, c.EventCount, c.CAR, c.Low, c.High, c.P, c.PAdjusted, formatErrorCell(c.Err))
	}
	return t
}

// Method describes the events and the model of normal returns.
func (r *EventResult) Method() string {
	model := "a market model on " + cmp.Or(r.Aligned.benchmarkName, "the mean return of the other assets")
	switch {
	case !slices.ContainsFunc(r.Cells, func(c market.EventCell) bool { return !c.HasNoBenchmark }):
		model = "the asset's mean return"
	case slices.ContainsFunc(r.Cells, func(c market.EventCell) bool { return c.HasNoBenchmark }):
		model += " (for events that the assets share, of the asset's mean return)"
	}
	return r.selection + " Abnormal log returns are net of " + model + ", fitted to the 250 sessions that end 20 before the window. " +
		"An event needs 30 of those sessions and a whole window. p sums the returns by calendar date, so events may share dates."
}

// Block returns the verdict on the returns after the events.
func (r *EventResult) Block() report.Verdict {
	b := report.Verdict{Headline: "Nothing found: no abnormal return is shown to follow the events."}
	var firstErr error
	isTested := false
	for cells := range slices.Chunk(r.Cells, r.options.Before+1+r.options.After) {
		best := market.EventCell{PAdjusted: math.Inf(1)}
		for _, c := range cells[r.options.Before+1:] {
			isTested, firstErr = isTested || c.Err == nil, cmp.Or(firstErr, c.Err)
			if c.PAdjusted < best.PAdjusted {
				best = c
			}
		}
		if best.PAdjusted <= market.Alpha {
			b.Found, b.Headline = true, "Abnormal returns follow the events."
			b.Details = append(b.Details, r.describeCell(best, r.describeWindow(best.Offset)))
		}
		if c := cells[r.options.Before]; c.PAdjusted <= market.Alpha {
			b.Details = append(b.Details, r.describeCell(c, "Up to")+" That is no lead.")
		}
	}
	if !isTested {
		b.Headline, b.Details = "The data is not enough for a verdict.", []string{fmt.Sprintf("No test could be run: %v.", firstErr)}
	}
	if note := r.Aligned.summary.describeAssumedZones(); note != "" {
		b.Details, b.Hints = append(b.Details, note), append(b.Hints, zoneHint)
	}
	return b
}

// describeWindow names the sessions that the cell at offset, which is above r.skip, accumulates.
func (r *EventResult) describeWindow(offset int) string {
	switch {
	case r.skip == 0:
		return "In the " + r.Aligned.summary.Count(offset) + " after"
	case offset == r.skip+1:
		return fmt.Sprintf("In session %d after", offset)
	}
	return fmt.Sprintf("In sessions %d to %d after", r.skip+1, offset)
}

func (r *EventResult) describeCell(c market.EventCell, window string) string {
	return fmt.Sprintf("%s the %s of the kind %q, the mean abnormal return was %+.2f%% (adjusted p = %.2g).",
		window, report.FormatPlural(c.EventCount, "event"), formatEventName(c), 100*c.CAR, c.PAdjusted)
}

func formatEventName(c market.EventCell) string {
	return market.SentimentSeries{Channel: c.Channel, Series: c.Name}.Name()
}

// Section returns the verdict, a chart for each channel and the table.
func (r *EventResult) Section() report.Section {
	s := report.Section{Title: "Events", Blocks: []report.Block{r.Block()}}
	var charts []report.Lines
	zeroOffset := min(r.skip, r.options.After)
	for cells := range slices.Chunk(r.Cells, r.options.Before+1+r.options.After) {
		name := "events-" + cmp.Or(cells[0].Channel, "dates")
		if len(charts) == 0 || charts[len(charts)-1].Name != name {
			charts = append(charts, report.Lines{
				Name: name, Title: "Abnormal returns around the events", Label: fmt.Sprintf("cumulative abnormal return, 0 at offset %d", zeroOffset),
				XLabel: "sessions from the event", Percent: true, Note: "The intervals are 95%, for the return after the event. " + r.Method(),
			})
		}
		chart := &charts[len(charts)-1]
		series := report.Series{Name: fmt.Sprintf("%s (%s)", formatEventName(cells[0]), report.FormatPlural(cells[0].EventCount, "event"))}
		// The path passes through zero at zeroOffset, so both sides are changes from that close.
		chart.X = nil
		for _, c := range append([]market.EventCell{{Offset: -r.options.Before - 1}}, cells...) {
			if c.Offset <= zeroOffset {
				c.CAR -= cells[r.options.Before+zeroOffset].CAR
				c.Low, c.High = c.CAR, c.CAR
			}
			chart.X = append(chart.X, float64(c.Offset))
			series.Values, series.Low, series.High = append(series.Values, c.CAR), append(series.Low, c.Low), append(series.High, c.High)
		}
		chart.Series = append(chart.Series, series)
	}
	for _, chart := range charts {
		s.Add(chart)
	}
	s.Add(report.Collapsible{Summary: "Every offset", Blocks: []report.Block{r.Table()}})
	return s
}
