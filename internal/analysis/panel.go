package analysis

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"hearsay/annotation"
	"hearsay/internal/report"
	"hearsay/internal/stage"
	"hearsay/market"
)

// PanelResult is a table of regressions over all assets.
type PanelResult struct {
	Cells   market.PanelCells
	Aligned *AlignedPanel

	summary    *AlignedFrame
	noControls bool
}

// RunPanel regresses the same and later sessions' changes on sentiment, with asset and date fixed effects.
func RunPanel(ctx context.Context, env stage.Env, p *AlignedPanel, o MarketOptions) (*PanelResult, error) {
	if len(p.Assets) < 2 {
		return nil, annotation.WithHints(annotation.Errorf(ErrUntestable, "a panel needs several assets, and only %s has prices and sentiment",
			p.Name()), annotation.CommandHint("test one asset", "train correlate"))
	}
	env.Step("fitting the panel", 0)
	panel := *p.Panel
	if p.benchmark != nil {
		panel.Assets = slices.Clone(panel.Assets)
		for i, asset := range panel.Assets {
			panel.Assets[i].Frame = &market.Frame{Market: *asset.SubtractBenchmark(p.benchmark), Sentiment: asset.Sentiment}
		}
	}
	cells, err := panel.Regress(ctx, market.PanelOptions{Metrics: o.Metrics, Leads: o.Lags, NoControls: o.NoControls})
	if err != nil {
		return nil, err
	}
	summary := *p.summary
	summary.panelCells = cells
	return &PanelResult{cells, p, &summary, o.NoControls}, nil
}

// findPanelPartial returns the partial correlation of the cell of a.panelCells that link identifies.
func (a *AlignedFrame) findPanelPartial(link market.Link) float64 {
	return a.panelCells[slices.IndexFunc(a.panelCells, func(c market.PanelCell) bool {
		return c.Channel == link.Channel && c.Series == link.Series && c.Metric == link.Metric && c.Lead == link.Lag
	})].Partial
}

// Table has a row for each cell.
func (r *PanelResult) Table() report.Table {
	t := report.Table{Name: "panel", Title: "Panel regressions", Columns: []string{
		"channel", "series", "metric", "lead", "n", "assets", "slope", "se", "t", "p_classic", "p", "p_adjusted",
		"r_partial", "se_dk", "t_dk", "note",
	}, Note: "se, t and p_classic are clustered by date, and se_dk is Driscoll and Kraay's. p tests r_partial, and stays valid " +
		"where sentiment follows the market. Lead 0 is the same session."}
	for _, c := range r.Cells {
		t.Add(c.Channel, c.Series, string(c.Metric), c.Lead, c.N, c.AssetCount, c.Slope, c.SE, c.Slope/c.SE, c.PClassic, c.P, c.PAdjusted,
			c.Partial, c.SEDriscollKraay, c.Slope/c.SEDriscollKraay, formatErrorCell(c.Err))
	}
	return r.Evidence().clearAmbiguousCells(t)
}

// Evidence returns the table's p-values for [ComputeVerdict]. The same session is no lead, so its cells have none.
func (r *PanelResult) Evidence() Evidence {
	e := Evidence{Test: "the panel regression", aligned: r.summary, weight: 1, grid: r.Cells}
	for _, c := range r.Cells {
		link := market.Link{Channel: c.Channel, Series: c.Series, Metric: c.Metric, Direction: market.SentimentToMarket, Lag: c.Lead}
		if c.Lead == 0 {
			c.PAdjusted = math.NaN()
		}
		e.Cells = append(e.Cells, TestCell{link, c.PClassic, c.P, c.PAdjusted, c.Err})
	}
	return e
}

// Block returns the verdict of the table.
func (r *PanelResult) Block() report.Verdict {
	return r.addDetails(ComputeVerdict(r.Evidence()).Block())
}

// addDetails returns verdict with what the panel found in the same session and, unless that is its headline, in returns.
func (r *PanelResult) addDetails(verdict report.Verdict) report.Verdict {
	var details, subjects []string
	hasReturnTest, hasReturnLead := false, false
	for _, c := range r.Cells {
		isSignificant := c.PAdjusted <= market.Alpha
		if c.Lead == 0 && isSignificant && !slices.Contains(subjects, c.Metric.Subject()) {
			subjects = append(subjects, c.Metric.Subject())
		}
		if c.Lead > 0 && c.Metric.Subject() == "price" && c.Err == nil {
			hasReturnTest, hasReturnLead = true, hasReturnLead || isSignificant
		}
	}
	if verdict.Found && hasReturnTest && !hasReturnLead {
		verdict.Headline += " No lead in returns was found."
	}
	if subjects != nil {
		details = append(details, "Sentiment moves with the same session's "+strings.Join(subjects, " and ")+", which is no lead.")
	}
	verdict.Details = append(details, verdict.Details...)
	return verdict
}

// Section returns the charts and tables. Their number does not depend on the number of assets.
func (r *PanelResult) Section() report.Section {
	s := report.Section{Title: "Panel of " + r.Aligned.Name()}
	measures := r.Aligned.listPrimaryMeasures()
	for _, measure := range measures {
		cells := slices.DeleteFunc(slices.Clone(r.Cells), func(c market.PanelCell) bool {
			return c.Measure != measure || c.Metric != r.Cells[0].Metric || c.Err != nil
		})
		if len(cells) > 1 {
			s.Add(buildLeadChart(cells), r.buildAssetChart(cells[1]))
		}
	}
	s.Add(report.Collapsible{Summary: "Every regression", Blocks: []report.Block{r.Table()}},
		report.Collapsible{Summary: "The assets", Blocks: []report.Block{r.Aligned.AssetTable(), r.SlopeTable()}})
	if len(r.Aligned.Notes) > 0 {
		s.Add(report.List(r.Aligned.Notes))
	}
	return s
}

// normalQuantile95 is the half-width of a 95% interval, in standard errors.
const normalQuantile95 = 1.96

func newInterval(label string, value, se float64) report.Interval {
	return report.Interval{Label: label, Value: value, Low: value - normalQuantile95*se, High: value + normalQuantile95*se}
}

func formatMeasure(m market.Measure) string {
	return market.SentimentSeries{Channel: m.Channel, Series: m.Series}.Name()
}

// formatSlopeLabel returns the axis label of the slope of c, with its units.
func formatSlopeLabel(c market.PanelCell) string {
	return fmt.Sprintf("%s per unit of %s", report.FormatDisplayName(string(c.Metric)), formatMeasure(c.Measure))
}

func buildLeadChart(cells market.PanelCells) report.Intervals {
	chart := report.Intervals{
		Name: "panel-leads-" + cells[0].Channel, Title: "Slope on " + formatMeasure(cells[0].Measure) + ", by lead",
		Note:  "Slopes with 95% intervals, clustered by date and not adjusted for the table.",
		Label: formatSlopeLabel(cells[0]), ReferenceLines: []float64{0},
	}
	for _, c := range cells {
		label := "lead " + strconv.Itoa(c.Lead)
		if c.Lead == 0 {
			label = "same session"
		}
		chart.Rows = append(chart.Rows, newInterval(label, c.Slope, c.SE))
	}
	return chart
}

// minSlopeRows is the number of rows that an asset needs for its own slope to be shown.
const minSlopeRows = 20

// listAssetSlopes returns the assets' own slopes in cell, in ascending order.
func (r *PanelResult) listAssetSlopes(cell market.PanelCell) (slopes []report.Interval) {
	for i, s := range cell.AssetSlopes {
		if s.N >= minSlopeRows && !math.IsNaN(s.Slope) && hasDistinctValues(r.Aligned.Assets[i].GetValues(cell.Measure)) {
			slopes = append(slopes, newInterval(r.Aligned.Assets[i].Name, s.Slope, s.SE))
		}
	}
	slices.SortStableFunc(slopes, func(a, b report.Interval) int { return cmp.Compare(a.Value, b.Value) })
	return slopes
}

// hasDistinctValues reports whether values has two different numbers.
func hasDistinctValues(values []float64) bool {
	return len(slices.Compact(slices.DeleteFunc(slices.Clone(values), math.IsNaN))) > 1
}

// SlopeTable has each asset's own slope at a lead of one session, for each primary measure and the first metric.
func (r *PanelResult) SlopeTable() report.Table {
	t := report.Table{
		Name: "panel-slopes", Title: "Slopes by asset, at a lead of one session",
		Columns: []string{"channel", "series", "metric", "asset", "slope", "low", "high"},
	}
	measures := r.Aligned.listPrimaryMeasures()
	for _, c := range r.Cells {
		if c.Lead == 1 && c.Metric == r.Cells[0].Metric && slices.Contains(measures, c.Measure) {
			for _, s := range r.listAssetSlopes(c) {
				t.Add(c.Channel, c.Series, string(c.Metric), s.Label, s.Value, s.Low, s.High)
			}
		}
	}
	return t
}

func (r *PanelResult) buildAssetChart(cell market.PanelCell) report.Block {
	const maxLabelledAssets = 25
	slopes := r.listAssetSlopes(cell)
	name, title, label := "panel-slopes-"+cell.Channel, "Each asset's slope on "+formatMeasure(cell.Measure), formatSlopeLabel(cell)
	note := "At lead " + strconv.Itoa(cell.Lead) + ", with 95% intervals. One in twenty excludes zero by chance."
	if len(slopes) <= maxLabelledAssets {
		pooled := newInterval("all assets", cell.Slope, cell.SE)
		pooled.Muted = true
		return report.Intervals{Name: name, Title: title, Note: note, Label: label, ReferenceLines: []float64{0}, Rows: append(slopes, pooled)}
	}
	chart := report.Lines{Name: name, Title: title, Note: note, Label: label, XLabel: "assets, by slope"}
	own := report.Series{Name: "each asset"}
	for i, s := range slopes {
		chart.X = append(chart.X, float64(i+1))
		own.Values, own.Low, own.High = append(own.Values, s.Value), append(own.Low, s.Low), append(own.High, s.High)
	}
	pooled := report.Series{Name: "all assets", Values: slices.Repeat([]float64{cell.Slope}, len(slopes)), Muted: true, Dashed: true}
	chart.Series = []report.Series{own, pooled}
	return chart
}

// Method describes the regressions.
func (r *PanelResult) Method() string {
	text := fmt.Sprintf("For %s, posts were counted %s. Each session's change, at leads 0 to %d, was regressed on each series with asset "+
		"and date fixed effects", r.Aligned.Name(), describeClock(r.summary.Series.Clock), r.Evidence().getMaxLag())
	if !r.noControls {
		text += " and the asset's last three returns, absolute returns and log volumes"
	}
	if r.Aligned.benchmark != nil {
		text += "; " + describeBenchmark(r.Aligned.benchmarkName)
	} else {
		text += "."
	}
	return text + " For p, asset effects were removed from sentiment by a mean of earlier values and from the change by a mean of later " +
		"ones (Hjalmarsson 2010), returns were scaled by their expected magnitude and clipped, and the larger of the date-clustered and " +
		"the Driscoll-Kraay (1998) standard errors was used. A weighted Bonferroni correction gave a lead one over its square as its " +
		"share, other metrics a quarter of the return's, and post counts against the return a third."
}
