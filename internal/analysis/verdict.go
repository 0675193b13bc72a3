package analysis

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"hearsay/internal/report"
	"hearsay/market"
)

// Evidence holds the p-values of one table of tests on one asset.
type Evidence struct {
	Test  string
	Cells []TestCell

	aligned *AlignedFrame
	weight  float64 // its relative share of the error rate
	// grid is set only for a forward correlation or a panel.
	grid interface{ ComputeDetectableCorrelation(alpha float64) float64 }
}

// TestCell is one cell of a table. PAdjusted is adjusted for that table only.
type TestCell struct {
	market.Link
	PClassic, P, PAdjusted float64
	Err                    error
}

func (e Evidence) getMaxLag() (lag int) {
	for _, c := range e.Cells {
		lag = max(lag, c.Lag)
	}
	return lag
}

func (e Evidence) hasValues() bool {
	return slices.ContainsFunc(e.Cells, func(c TestCell) bool { return !math.IsNaN(c.PAdjusted) })
}

// Finding is a link between a channel and an asset's price, volume or volatility that is significant over all tables.
type Finding struct {
	Asset, Channel, Series string
	Subject                string // price, volume or volatility
	Direction              market.Direction
	Tests                  []string // names of the tests that found it
	P                      float64  // adjusted over all the tables

	// Lead is the lag in sessions, and R the partial correlation at that lag. Both are set only if sentiment leads.
	Lead int
	R    float64
	// Ambiguous is true if posts from after the close, or an unknown UTC offset, could produce the lead.
	Ambiguous bool

	aligned        *AlignedFrame
	bestCell       TestCell // the most significant cell, preferring those of linear tests
	bestP          float64
	maxLag         int
	hasLinearTests bool // correlation or Granger tests have results
}

// VerdictResult holds the findings over all tables and assets.
type VerdictResult struct {
	Findings                  []Finding // unambiguous leads, then ambiguous leads, then the rest, each by ascending P
	TestCount                 int       // the cells that have a p-value
	ClassicalSignificantCount int       // the cells whose classical p-value is at most 0.05
	MinLeadP                  float64   // the smallest adjusted p-value of any lead, significant or not; NaN if none was tested
	DetectableR               float64   // the largest detectable correlation of any asset; NaN if unknown, +Inf for sparse sentiment
	Untested                  []string  // a sentence for each channel and asset that has no test, with the cause

	cellErr   error    // the first reason that a cell has no p-value
	zoneNotes []string // the distinct results of [AlignedFrame.describeAssumedZones]
}

// ComputeVerdict combines tables of tests. Each table controls its own family-wise error rate, and [market.Alpha] is
// divided among them by weight (Bonferroni), so the probability of any false finding is at most Alpha.
func ComputeVerdict(tables ...Evidence) *VerdictResult {
	v := &VerdictResult{MinLeadP: math.NaN(), DetectableR: math.NaN()}
	totalWeight, hasLinearTests := 0.0, false
	for _, e := range tables {
		if e.hasValues() {
			totalWeight += e.weight
			hasLinearTests = hasLinearTests || e.Test != entropyTest
		}
	}
	for i, e := range tables {
		if !slices.ContainsFunc(tables[:i], func(earlier Evidence) bool { return earlier.aligned == e.aligned }) {
			v.addCaveats(e.aligned, tables)
		}
		share := e.weight / totalWeight
		if e.grid != nil && e.hasValues() {
			v.DetectableR = -nanMin(-v.DetectableR, -e.grid.ComputeDetectableCorrelation(market.Alpha*share))
		}
		for _, c := range e.Cells {
			v.addCell(e, c, min(1, c.PAdjusted/share))
		}
	}
	for i := range v.Findings {
		v.Findings[i].hasLinearTests = hasLinearTests
		v.Findings[i].estimateLead()
	}
	slices.SortStableFunc(v.Findings, func(a, b Finding) int {
		return cmp.Or(
			cmp.Compare(b.Direction, a.Direction),
			boolToInt(a.Ambiguous)-boolToInt(b.Ambiguous),
			cmp.Compare(a.P, b.P),
			cmp.Compare(math.Abs(b.R), math.Abs(a.R)),
		)
	})
	return v
}

// addCaveats records the untested channels and the assumed zones of a.
func (v *VerdictResult) addCaveats(a *AlignedFrame, tables []Evidence) {
	v.Untested = append(v.Untested, a.listUntestedMessages(tables...)...)
	note := a.describeAssumedZones()
	if note != "" && !slices.Contains(v.zoneNotes, note) {
		v.zoneNotes = append(v.zoneNotes, note)
	}
}

// nanMin returns the smaller of a and b, ignoring a NaN.
func nanMin(a, b float64) float64 {
	if math.IsNaN(a) || b < a {
		return b
	}
	return a
}

// addCell counts cell c of table e, and adds it to the findings if p, its p-value adjusted for all tables, is significant.
func (v *VerdictResult) addCell(e Evidence, c TestCell, p float64) {
	if math.IsNaN(c.PAdjusted) {
		v.cellErr = cmp.Or(v.cellErr, c.Err)
		return
	}
	v.TestCount++
	if c.PClassic <= market.Alpha {
		v.ClassicalSignificantCount++
	}
	if c.Direction == market.SentimentToMarket {
		v.MinLeadP = nanMin(v.MinLeadP, p)
	}
	if p > market.Alpha {
		return
	}
	i := slices.IndexFunc(v.Findings, func(f Finding) bool {
		return f.aligned == e.aligned && f.Channel == c.Channel && f.Subject == c.Metric.Subject() && f.Direction == c.Direction
	})
	if i < 0 {
		i = len(v.Findings)
		v.Findings = append(v.Findings, Finding{
			Asset: e.aligned.Asset, Channel: c.Channel, Subject: c.Metric.Subject(), Direction: c.Direction,
			P: math.Inf(1), R: math.NaN(), aligned: e.aligned, maxLag: e.getMaxLag(),
		})
	}
	f := &v.Findings[i]
	f.P = min(f.P, p)
	if !slices.Contains(f.Tests, e.Test) {
		f.Tests = append(f.Tests, e.Test)
	}
	// Prefer the series of a linear test, since only its effect has a sign.
	if (e.Test != entropyTest || f.isEntropyOnly()) && (f.Series == "" || p < f.bestP || p == f.bestP && c.P < f.bestCell.P) {
		f.Series, f.bestCell, f.bestP = c.Series, c, p
	}
}

// isEntropyOnly reports whether no linear test found the link, which then has no sign.
func (f *Finding) isEntropyOnly() bool { return slices.Equal(f.Tests, []string{entropyTest}) }

// estimateLead sets f.Lead, f.R and f.Ambiguous if sentiment is the cause.
func (f *Finding) estimateLead() {
	if f.Direction != market.SentimentToMarket {
		return
	}
	f.Lead = f.bestCell.Lag
	switch {
	case f.aligned.panelCells != nil:
		f.Lead += f.aligned.Gap(f.bestCell.Metric)
		f.R = f.aligned.findPanelPartial(f.bestCell.Link)
	case !f.isEntropyOnly():
		isFindingSeries := func(t market.SentimentSeries) bool { return t.Channel == f.Channel && t.Series == f.Series }
		series := f.aligned.Sentiment[slices.IndexFunc(f.aligned.Sentiment, isFindingSeries)]
		if lag, r := f.aligned.EstimateLead(series, f.bestCell.Metric, f.maxLag); lag > 0 {
			f.Lead, f.R = lag, r
		}
	default:
		f.Lead += f.aligned.Gap(f.bestCell.Metric)
	}
	f.Ambiguous = f.isExplainedByPostsAfterClose() || f.isExplainedByOffset()
}

// Found reports whether any sentiment series unambiguously leads a market.
func (v *VerdictResult) Found() bool {
	return len(v.Findings) > 0 && v.Findings[0].Direction == market.SentimentToMarket && !v.Findings[0].Ambiguous
}

// Block returns the verdict as a headline with details.
func (v *VerdictResult) Block() report.Verdict {
	if v.TestCount == 0 {
		b := report.Verdict{Headline: "The data is not enough for a verdict."}
		if v.cellErr != nil {
			b.Details = []string{"No test could be run: " + v.cellErr.Error() + "."}
		}
		b.Details = append(b.Details, v.Untested...)
		return b
	}
	nothingFound := "Nothing found: no channel's sentiment is shown to "
	if len(v.Untested) > 0 {
		nothingFound = "Nothing found: no tested channel's sentiment is shown to "
	}
	b := report.Verdict{Found: v.Found(), Headline: nothingFound + "lead the market."}
	hasLead := len(v.Findings) > 0 && v.Findings[0].Direction == market.SentimentToMarket
	switch {
	case hasLead:
		b.Headline = v.Findings[0].formatClaim() + "."
	case len(v.Findings) > 0 && math.IsNaN(v.MinLeadP):
		b.Headline = "Sentiment follows the market."
	case len(v.Findings) > 0:
		b.Headline = "No lead found: sentiment follows the market, and is not shown to lead it."
	case math.IsNaN(v.MinLeadP):
		b.Headline = nothingFound + "follow the market."
	}
	if !hasLead && math.IsInf(v.DetectableR, 1) {
		b.Details = append(b.Details, "Sentiment varies in so few sessions that even a strong link may go undetected.")
	} else if !hasLead && !math.IsNaN(v.DetectableR) {
		b.Details = append(b.Details, fmt.Sprintf(
			"This sample has 80%% power to detect a correlation of %.*f with the next move. A weaker link may still exist.",
			2+boolToInt(v.DetectableR < 0.05), v.DetectableR))
	}
	const maxListed = 12
	for i, f := range v.Findings[:min(maxListed, len(v.Findings))] {
		detail := f.formatSupport()
		if i > 0 || !hasLead { // otherwise the claim is the headline
			detail = f.formatClaim() + ". " + detail
		}
		b.Details = append(b.Details, detail)
	}
	if omittedCount := len(v.Findings) - maxListed; omittedCount > 0 {
		b.Details = append(b.Details, "The tables hold "+report.FormatPlural(omittedCount, "further finding")+".")
	}
	if slices.ContainsFunc(v.Findings, func(f Finding) bool { return f.isExplainedByPostsAfterClose() }) {
		b.Details = append(b.Details, afterCloseExplanation)
		b.Hints = append(b.Hints, closeHint)
	}
	if len(v.zoneNotes) > 0 {
		b.Hints = append(b.Hints, zoneHint)
	}
	b.Details = slices.Concat(b.Details, v.zoneNotes, v.Untested)
	b.Details = append(b.Details, fmt.Sprintf(
		"The classical p, which ignores autocorrelation and shared cycles, is under 0.05 in %d of %s. "+
			"The verdict allows a 5%% probability of any false finding among them all.",
		v.ClassicalSignificantCount, report.FormatPlural(v.TestCount, "test")))
	if b.Found {
		b.Details = append(b.Details, "A lead is not a cause: both may react to the same news.")
	}
	return b
}

func (f Finding) formatClaim() string {
	sentiment, subject := formatSentimentName(f.Channel), "the "+f.Subject+" of "+f.Asset
	if f.Direction == market.MarketToSentiment {
		return fmt.Sprintf("%s follows %s", sentiment, subject)
	}
	verb := "leads"
	if f.Ambiguous {
		verb = "may lead"
	}
	claim := fmt.Sprintf("%s %s %s by %s", sentiment, verb, subject, f.aligned.Count(f.Lead))
	switch {
	case math.IsNaN(f.R) && f.hasLinearTests && f.isEntropyOnly():
		return claim + ", in a way that the linear tests do not show"
	case math.IsNaN(f.R):
		return claim
	}
	increase, known := map[string]string{
		market.Positive: "more positive posts", market.Negative: "more negative posts", market.Neutral: "more neutral posts",
		market.Net: "more positive sentiment", market.Tone: "a more positive tone",
		market.NonNeutral: "a larger share of non-neutral posts",
	}[f.Series]
	if !known {
		increase = "a higher " + f.Series
	}
	if f.R > 0 {
		return claim + ": it rises after " + increase
	}
	return claim + ": it falls after " + increase
}

func (f Finding) formatSupport() string {
	tests := strings.Replace(strings.Join(f.Tests, " and "), " and ", ", ", max(0, len(f.Tests)-2))
	verb := "Found"
	if f.Ambiguous {
		verb = "Suggested"
	}
	support := fmt.Sprintf("%s by %s, most clearly in the %s series (adjusted p = %.2g", verb, tests, f.Series, f.P)
	if !math.IsNaN(f.R) {
		support += fmt.Sprintf("; partial correlation %+.2f", f.R)
	}
	return support + ")."
}

// Table has a row for each finding, except ambiguous leads.
func (v *VerdictResult) Table() report.Table {
	t := report.Table{Name: "findings", Title: "Findings", Columns: []string{
		"asset", "channel", "series", "subject", "direction", "lead", "r_partial", "p_adjusted", "tests",
	}}
	for _, f := range v.Findings {
		if f.Ambiguous {
			continue
		}
		var lead any
		if f.Lead > 0 {
			lead = f.Lead
		}
		t.Add(f.Asset, f.Channel, f.Series, f.Subject, string(f.Direction), lead, f.R, f.P, strings.Join(f.Tests, ", "))
	}
	return t
}

// Section returns a section with the verdict.
func (v *VerdictResult) Section() report.Section {
	return report.Section{Title: "Verdict", Blocks: []report.Block{v.Block()}}
}
