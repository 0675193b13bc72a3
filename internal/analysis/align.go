package analysis

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"hearsay/annotation"
	"hearsay/internal/report"
	"hearsay/internal/stage"
	"hearsay/internal/streams"
	"hearsay/market"
)

// MarketOptions holds the settings of the market tests. Each test reads the fields that apply to it. The zero value
// selects the defaults.
type MarketOptions struct {
	SeriesOptions
	JumpOptions
	BenchmarkOptions
	Measures []string        `json:"measures,omitempty"` // the series to test; empty for positive, negative, net and tone
	Metrics  []market.Metric `json:"metrics,omitempty"`
	Lags     int             `json:"lags,omitempty"` // the longest lag and horizon; 0 for 5

	// NoControls fits a panel's slopes without each asset's own past.
	NoControls bool `json:"noControls,omitempty"`

	// Correlation settings.
	Backward bool `json:"backward,omitempty"`
	Extreme  bool `json:"extreme,omitempty"`

	// Granger and transfer entropy settings.
	NoDifference bool `json:"noDifference,omitempty"`
	Controls     bool `json:"controls,omitempty"`

	// Transfer entropy settings.
	Bins       int `json:"bins,omitempty"`       // 0 for 3
	Surrogates int `json:"surrogates,omitempty"` // 0 for 499
	Window     int `json:"window,omitempty"`     // in months; 0 for the whole span
	Step       int `json:"step,omitempty"`       // in months; 0 for 1

	// VerdictOnly skips one asset's classical statistics, the stationarity table and the rolling entropy. The result
	// then has its findings, but cannot build Sections or count the classical tests.
	VerdictOnly bool `json:"-"`
}

// AlignedFrame holds one asset's prices and its channels' sentiment series on the same sessions. The tests do not
// modify it.
type AlignedFrame struct {
	*market.Frame
	Asset  string
	Series *SeriesResult
	Notes  []string // omitted data and assumptions

	zoneAssumed map[string]bool // the channels whose zone was assumed
	untested    []untestedChannel
	closeHints  []annotation.Hint // see listCloseHints
	panelCells  market.PanelCells // set if the frame stands for the assets of a panel

	PriceColumns []string // the columns that the closes came from, in time order; nil if not recorded
}

// ErrUntestable indicates that an asset's prices are unusable, or share fewer than minOverlap sessions with the
// sentiment series. It wraps [annotation.ErrInvalid].
var ErrUntestable = annotation.Errorf(annotation.ErrInvalid, "untestable")

// minOverlap is the minimum number of sessions with both sentiment and a price.
const minOverlap = 4

// defaultClose is the closing time of a market with closed days, unless the asset or the options set one.
var defaultClose = time.Time{}.Add(market.DefaultClose).Format("15:04")

// defaultCloseZone is the only zone in which defaultClose is known to be correct. Tokyo and Shanghai close earlier.
const defaultCloseZone = "America/New_York"

// Align maps the sentiment of asset's channels to its sessions. The asset's zone and closing time override those of o.
func Align(ctx context.Context, env stage.Env, data *SentimentData, asset AssetPrices, o MarketOptions) (*AlignedFrame, error) {
	seriesOptions := asset.overrideClock(o.SeriesOptions)
	data = data.selectAsset(asset, o.Channels)
	channels, untested, err := data.selectChannels(asset.Asset, seriesOptions.Channels)
	if err != nil {
		return nil, err
	}
	seriesOptions.Channels = channels
	seriesOptions = data.adoptDayClock(seriesOptions)
	clock, err := seriesOptions.buildClock(data)
	if err != nil {
		return nil, err
	}
	a := &AlignedFrame{Asset: asset.Name, zoneAssumed: map[string]bool{}, untested: untested}
	m, err := a.buildMarket(env, o.ApplyTo(asset), clock)
	if err != nil {
		return nil, err
	}
	if m.BlankBarCount > 0 {
		a.addNotef(env, "%s: treated %s with a zero or empty price as missing.", asset.Name, report.FormatPlural(m.BlankBarCount, "row"))
	}
	if m.StaleBarCount > 0 {
		a.addNotef(env, "%s: left out %s with no volume and an unchanged price.", asset.Name, report.FormatPlural(m.StaleBarCount, "row"))
	}
	if slices.ContainsFunc(asset.Bars, func(b market.Bar) bool { return b.Spot }) {
		a.addNotef(env, "%s: read the prices as spot prices, so a price at midnight is the previous day's close.", asset.Name)
	}
	if len(m.Times) > 1 && !slices.ContainsFunc(m.Change(market.LogPrice, 1), func(r float64) bool { return !math.IsNaN(r) }) {
		a.addNotef(env, "%s has no prices for two %ss in a row, which the tests need.", asset.Name, clock.Every)
	}
	if m.Averaged {
		a.addNote(env, annotation.Messagef("%s: took the prices as averages. The change to the next one overlaps the posts' own %s, "+
			"so p, forecasts and trades start a session later.", asset.Name, clock.Every).
			WithHints(annotation.FieldHint("read the prices as closes", "stamps", "period")))
	}
	if err := data.checkSeriesSteps(channels, m); err != nil {
		return nil, err
	}
	lateSeries := data.findLateSeries(channels, clock)
	if lateSeries != nil && !m.HasClosedDays {
		return nil, newLateSeriesError(lateSeries, asset.Name, clock)
	}
	if m.HasClosedDays && clock.Every == market.Day {
		m.HasPostsAfterClose = lateSeries != nil || data.mayIncludePostsAfterClose(seriesOptions)
		a.closeHints = listCloseHints(data, seriesOptions)
		seriesOptions.Close = cmp.Or(seriesOptions.Close, defaultClose)
		a.addNotef(env, "%s does not trade every day: horizons count trading days, and posts from closed days join the next session.%s",
			asset.Name, describeClose(data, m, seriesOptions))
	}
	if asset.calendar != nil {
		m = m.ExtendBack(asset.calendar)
	}
	m, err = a.applyBenchmark(env, m, asset, o.JumpOptions)
	if err != nil {
		return nil, err
	}
	a.Series, err = BuildSeries(ctx, env, data, seriesOptions)
	if err != nil {
		return nil, err
	}
	for _, note := range a.Series.Notes {
		a.Notes = append(a.Notes, note.Text)
	}
	alignSeries := market.Align
	if asset.isPanelMember {
		alignSeries = market.AlignForPanel
	}
	a.Frame, err = alignSeries(m, a.Series.Series, o.Measures)
	if err != nil {
		return nil, err
	}
	for _, s := range a.Series.Series {
		if s.ZoneAssumed {
			a.zoneAssumed[s.Channel] = true
		}
		if m.IsOverlappedBy(s) {
			a.addNotef(env, "The hours of %s end after those of %s, so each joins the next session.", s.Channel, asset.Name)
		}
	}
	if err := a.checkOverlap(m); err != nil {
		return a, err
	}
	a.recordDisjointChannels()
	return a, nil
}

// checkSeriesSteps returns an error if a precomputed series of one of channels steps by week or month and m does not.
// Such a row may be labelled with its period's first day, and then holds posts from after the next sessions.
func (t *SentimentData) checkSeriesSteps(channels []string, m *market.Market) error {
	for _, s := range t.precomputed {
		period := market.DetectCalendarPeriod(streams.MapSlice(s.Rows, func(row market.Row) time.Time { return row.Time }))
		if period != "" && slices.Contains(channels, s.Channel) && period != market.DetectCalendarPeriod(m.Times) {
			err := annotation.Errorf(annotation.ErrInvalid, "the series %s steps by %s but the prices by %s, "+
				"so a row may hold posts from after the changes that it would be tested against", s.Channel, period, m.Every)
			hint := annotation.Hint{Action: "count the posts by day", Command: "train series", Field: "every", Values: []string{"day"}}
			return annotation.WithHints(err, hint)
		}
	}
	return nil
}

// hasTimesOfDay reports whether each of channels has posts with a time of day.
func (t *SentimentData) hasTimesOfDay(channels []string) bool {
	return !slices.ContainsFunc(channels, func(name string) bool { return !t.tally.HasTimeOfDay(name) })
}

// mayIncludePostsAfterClose reports whether a day's sentiment may include posts from after the market's close.
func (t *SentimentData) mayIncludePostsAfterClose(o SeriesOptions) bool {
	if len(t.precomputed) > 0 {
		return o.Close == ""
	}
	return !t.hasTimesOfDay(o.Channels) || !o.isCloseKnown()
}

// isCloseKnown reports whether o sets the market's closing time, or the zone in which defaultClose is correct.
func (o SeriesOptions) isCloseKnown() bool { return o.Close != "" || o.TimeZone == defaultCloseZone }

// listCloseHints returns the ways to split the posts of data at the market's close. Posts without a time of day have none.
func listCloseHints(data *SentimentData, o SeriesOptions) []annotation.Hint {
	switch {
	case len(data.precomputed) > 0 && data.precomputed[0].DayClock != nil:
		return []annotation.Hint{{Action: "end the series' days at the close", Command: "train series", Field: "close", Values: []string{"TIME"}}}
	case len(data.precomputed) > 0:
		return []annotation.Hint{annotation.FieldHint("declare that the series' days end at the close", "close", "TIME")}
	case !data.hasTimesOfDay(o.Channels):
		return nil
	case o.TimeZone != "":
		return []annotation.Hint{annotation.FieldHint("set the market's closing time", "close", "TIME")}
	}
	return []annotation.Hint{
		annotation.FieldHint("set the market's zone", "time-zone"), annotation.FieldHint("set its closing time", "close"),
	}
}

// describeClose returns the sentences, each with a leading space, that state how posts after the close are treated.
func describeClose(data *SentimentData, m *market.Market, o SeriesOptions) (note annotation.Message) {
	if len(data.precomputed) == 0 && data.hasTimesOfDay(o.Channels) {
		note.Text = fmt.Sprintf(" So do posts from %s %s on.", o.Close, cmp.Or(o.TimeZone, "UTC"))
	}
	if m.UsesNextOpen() {
		note.Text += " A day's sentiment may include posts from after the close, so p and forecasts take the price from the next open."
		note.Hints = listCloseHints(data, o)
	}
	return note
}

// hasAfterCloseAmbiguity reports whether a lead of one session could come from posts after the close, because the
// prices have no opens to measure the change from.
func (a *AlignedFrame) hasAfterCloseAmbiguity() bool {
	return a.HasPostsAfterClose && !a.Averaged && !a.UsesNextOpen()
}

const afterCloseExplanation = "A day's sentiment may include posts from after the close, which react to news that moves the next close. " +
	"Prices with opens, or posts with times of day and the market's closing time, would distinguish that from a lead."

// closeHint accompanies afterCloseExplanation.
var closeHint = annotation.FieldHint("set the time at which each day of posts ends", "close", "TIME")

func (a *AlignedFrame) addNotef(env stage.Env, format string, args ...any) {
	a.addNote(env, annotation.Messagef(format, args...))
}

// addNote records message for the report and passes it to env.
func (a *AlignedFrame) addNote(env stage.Env, message annotation.Message) {
	a.Notes = append(a.Notes, message.Text)
	env.Note(message)
}

func (a *AlignedFrame) checkOverlap(m *market.Market) error {
	if a.Overlap() >= minOverlap {
		return nil
	}
	message := fmt.Sprintf("the sentiment series and the prices of %s share %s: the prices run from %s to %s",
		a.Asset, m.Count(a.Overlap()), m.Every.Format(m.Times[0]), m.Every.Format(m.Times[len(m.Times)-1]))
	for _, s := range a.Series.Series {
		if len(s.Rows) > 0 {
			message += fmt.Sprintf(", and %s from %s to %s",
				s.Channel, m.Every.Format(s.Rows[0].Time), m.Every.Format(s.Rows[len(s.Rows)-1].Time))
		}
	}
	for _, u := range a.untested {
		message += "; for " + u.channel + ", " + u.cause
	}
	return annotation.Errorf(ErrUntestable, "%s", message)
}

// Section returns a chart of each channel's primary series and the price.
func (a *AlignedFrame) Section() report.Section {
	s := report.Section{Title: "Sentiment and price"}
	window := chooseSmoothingWindow(len(a.Times))
	for _, t := range a.listPrimarySeries() {
		s.Add(report.Lines{
			Name: "sentiment-" + t.Channel, Title: formatSentimentName(t.Channel) + " and the price of " + a.Asset,
			Note:  "The " + t.Series + " is uncorrected, and is a mean over the last " + a.Count(window) + ".",
			Times: a.Times, Label: t.Series, RightLabel: "price", RightLog: true,
			Series: []report.Series{
				{Name: t.Name(), Values: market.TrailingMean(t.Values, window)},
				{Name: "price", Values: a.Price, Right: true, Muted: true},
			},
		})
	}
	if len(a.Notes) > 0 {
		s.Add(report.List(a.Notes))
	}
	s.Add(a.Series.buildDetailBlocks()...)
	return s
}

// listPrimarySeries returns each channel's tone or, if tone is not among the tested measures, its first measure.
func (a *AlignedFrame) listPrimarySeries() []market.SentimentSeries {
	var primarySeries []market.SentimentSeries
	for _, t := range a.Sentiment {
		if last := len(primarySeries) - 1; last < 0 || primarySeries[last].Channel != t.Channel {
			primarySeries = append(primarySeries, t)
		} else if t.Series == market.Tone {
			primarySeries[last] = t
		}
	}
	return primarySeries
}

// formatSentimentName returns the capitalised name of a channel's sentiment, for titles and headlines.
func formatSentimentName(channel string) string {
	if channel == annotation.DefaultChannel {
		return "Sentiment"
	}
	return "Sentiment in " + channel
}

// formatErrorCell returns the value of a table's note column: the message of err, or nil.
func formatErrorCell(err error) any {
	if err == nil {
		return nil
	}
	return err.Error()
}

// AssetPrices is an asset with its price bars.
type AssetPrices struct {
	annotation.Asset
	Bars []market.Bar

	StudyZone string // the zone to use if neither the asset nor the options set one

	// These are set by [BenchmarkOptions.LinkAssets].
	benchmark *AssetPrices
	controls  []AssetPrices
	peerNames map[string]bool // the normalized names of all tested assets

	calendar *market.Market // in a panel, the sessions of the asset that was listed first

	isPanelMember bool
}

// overrideClock returns o with the asset's zone and closing time.
func (a AssetPrices) overrideClock(o SeriesOptions) SeriesOptions {
	o.TimeZone, o.Close = cmp.Or(a.TimeZone, o.TimeZone, a.StudyZone), cmp.Or(a.Close, o.Close)
	return o
}
