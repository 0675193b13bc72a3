package labeling

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"hearsay/aggregation"
	"hearsay/internal/report"
	"hearsay/internal/streams"
)

// Table returns one row per entry. The accuracy column is empty without ground truth.
func (c *ComparisonResult) Table() report.Table {
	t := report.Table{Name: "methods", Title: "Methods", Columns: []string{"method", "accuracy", "agreement", "differences", "n"}}
	if !c.HasTruth {
		for _, e := range c.Entries {
			var differences any
			if !math.IsNaN(e.Agreement) {
				differences = int(math.Round((1 - e.Agreement) * float64(e.Items)))
			}
			t.Add(e.Name, nil, e.Agreement, differences, e.Items)
		}
		return t
	}
	measures := []string{"accuracy", "macro_f1", "mae", "correlation", "calibration", "brier"}
	t.Columns = slices.Concat([]string{"method"}, measures, []string{"p", "p_adjusted", "agreement", "n"})
	for _, name := range measures {
		t.Columns = append(t.Columns, name+"_low", name+"_high")
	}
	for _, e := range c.Entries {
		row, trailingCells := []any{e.Name}, []any{e.P, e.PAdjusted, e.Agreement, e.Items}
		for _, x := range []aggregation.Estimate{e.Accuracy, e.MacroF1, e.MAE, e.Correlation, e.Calibration, e.Brier} {
			row, trailingCells = append(row, x.Value), append(trailingCells, x.Low, x.High)
		}
		t.Add(append(row, trailingCells...)...)
	}
	return t
}

// BuildSummaryTable returns the main columns of [ComparisonResult.Table], omitting empty ones.
func (c *ComparisonResult) BuildSummaryTable() report.Table {
	full := c.Table()
	summary := report.Table{Title: full.Title, Rows: make([][]any, len(full.Rows))}
	for _, name := range []string{
		"method", "accuracy", "accuracy_low", "accuracy_high", "macro_f1", "mae", "correlation", "calibration",
		"p_adjusted", "agreement", "differences", "n",
	} {
		column := slices.Index(full.Columns, name)
		if column < 0 || !slices.ContainsFunc(full.Rows, func(row []any) bool { return report.FormatCell(row[column]) != "" }) {
			continue
		}
		summary.Columns = append(summary.Columns, strings.TrimPrefix(name, "accuracy_"))
		for i, row := range full.Rows {
			summary.Rows[i] = append(summary.Rows[i], row[column])
		}
	}
	return summary
}

// BuildIntervalTable returns each entry's accuracy with its interval and paired test. Unlike those of
// [ComparisonResult.BuildSummaryTable], its columns do not depend on the votes. It requires ground truth.
func (c *ComparisonResult) BuildIntervalTable() report.Table {
	t := report.Table{Name: "accuracy", Columns: []string{"method", "accuracy", "low", "high", "p_adjusted", "n"}}
	for _, e := range c.Entries {
		t.Add(e.Name, e.Accuracy.Value, e.Accuracy.Low, e.Accuracy.High, e.PAdjusted, e.Items)
	}
	return t
}

// BuildPairTable returns McNemar's test of each pair of methods, with the more accurate one first. It requires ground truth.
func (c *ComparisonResult) BuildPairTable() report.Table {
	t := report.Table{Name: "pairs", Columns: []string{"method", "other", "wins", "losses", "p", "p_adjusted"}}
	for _, test := range c.truth.TestAllPairs(c.Results) {
		t.Add(c.Results[test.A].Method, c.Results[test.B].Method, test.OnlyA, test.OnlyB, test.P, test.PAdjusted)
	}
	return t
}

// Differences returns the items on which the methods differ, with each method's label, sorted by the number of methods
// that differ from the first, descending.
func (c *ComparisonResult) Differences() report.Table {
	t := report.Table{Name: "differences", Title: "Items on which the methods differ", Columns: []string{"item", "dissent", "votes"}}
	for _, r := range c.Results {
		t.Columns = append(t.Columns, r.Method)
	}
	values := c.Set.Scale.Values
	for _, item := range aggregation.Differences(c.Results) {
		var voteCounts []string
		for value, n := range c.Set.Tally(item) {
			if n > 0 {
				voteCounts = append(voteCounts, fmt.Sprintf("%.4g×%s", n, values[value]))
			}
		}
		row, disagreementCount := []any{c.Set.Items[item], nil, strings.Join(voteCounts, ", ")}, 0
		for _, r := range c.Results {
			if r.Value(item) < 0 {
				row = append(row, "")
				continue
			}
			row = append(row, values[r.Value(item)])
			if r.Value(item) != c.Results[0].Value(item) {
				disagreementCount++
			}
		}
		row[1] = disagreementCount
		t.Add(row...)
	}
	slices.SortStableFunc(t.Rows, func(a, b []any) int { return b[1].(int) - a[1].(int) })
	return t
}

// Curve returns accuracy or agreement by votes per item. It has no rows unless [CompareOptions.Curve] was set.
func (c *ComparisonResult) Curve() report.Table {
	t := report.Table{Name: "votes-curve", Columns: []string{"method", "votes", "agreement", "low", "high"}}
	if c.HasTruth {
		t.Columns[2] = "accuracy"
	}
	for _, curve := range c.curves {
		for i, n := range c.voteLimits {
			t.Add(curve.Name, n, curve.Values[i], curve.Low[i], curve.High[i])
		}
	}
	return t
}

// Section shows the comparison's tables and charts.
func (c *ComparisonResult) Section() report.Section {
	section, differences := report.Section{Title: "Methods side by side"}, c.Differences()
	section.Add(c.Set.buildStats())
	if c.HasTruth {
		section.Add(report.Text(c.Summary()), c.BuildAccuracyChart())
	}
	section.Add(report.Text(c.describeDifferences()), c.BuildSummaryTable())
	if len(c.voteLimits) > 1 {
		section.Add(c.buildCurveChart())
	}
	if len(differences.Rows) > 0 {
		section.Add(c.buildDifferenceChart(),
			report.Collapsible{Summary: "The items on which they differ", Blocks: []report.Block{differences}})
	}
	return section
}

func (c *ComparisonResult) describeDifferences() string {
	return fmt.Sprintf("The methods differ on %s of %s. Agreement is the share of all labels that a method shares with %s.",
		report.FormatCount(len(aggregation.Differences(c.Results))), report.FormatPlural(len(c.Set.Items), "item"), c.Results[0].Method)
}

// Summary names the most accurate method or, without ground truth, counts the items on which the methods differ.
func (c *ComparisonResult) Summary() string {
	if !c.HasTruth {
		return c.describeDifferences()
	}
	methods := c.Entries[:len(c.Results)]
	best := methods[slices.IndexFunc(methods, func(e Entry) bool { return math.IsNaN(e.P) })]
	var indistinguishable, better []string
	for i, e := range c.Entries {
		if e.PAdjusted < significanceLevel && e.Advantage > 0 {
			better = append(better, e.Name)
		} else if e.PAdjusted >= significanceLevel && i < len(methods) {
			indistinguishable = append(indistinguishable, e.Name)
		}
	}
	text := fmt.Sprintf("The most accurate method on %s is %s, at %.1f%%.",
		report.FormatPlural(best.Items, "item"), best.Name, 100*best.Accuracy.Value)
	if indistinguishable != nil {
		text += " A paired test cannot tell it from " + strings.Join(indistinguishable, ", ") + "."
	} else if len(methods) > 1 && better == nil {
		text += " A paired test finds every other method worse."
	}
	if better != nil {
		text += " Significantly more accurate on the items that they label: " + strings.Join(better, ", ") + "."
	}
	return text
}

// BuildAccuracyChart returns each entry's accuracy with its interval, in descending order. It requires ground truth.
func (c *ComparisonResult) BuildAccuracyChart() report.Intervals {
	chart := report.Intervals{
		Name: "method-accuracy", Title: "Accuracy, with 95% intervals", Label: "accuracy", Percent: true,
		Note: "Each method is compared with the most accurate by McNemar's test, adjusted for the number of comparisons.",
	}
	byAccuracyDescending := func(a, b Entry) int { return cmp.Compare(b.Accuracy.Value, a.Accuracy.Value) }
	for _, e := range slices.SortedStableFunc(slices.Values(c.Entries), byAccuracyDescending) {
		row := report.Interval{Label: e.Name, Value: e.Accuracy.Value, Low: e.Accuracy.Low, High: e.Accuracy.High}
		row.Group = "not shown to be worse"
		if e.isSignificantlyWorse() {
			row.Group, row.Muted = "worse than the best", true
		}
		chart.Rows = append(chart.Rows, row)
	}
	return chart
}

func (c *ComparisonResult) buildCurveChart() report.Lines {
	chart := report.Lines{
		Name: "votes-curve", Title: "Effect of more votes", XLabel: "maximum votes per item", Label: "accuracy",
		Percent: true, Series: c.curves, X: streams.MapSlice(c.voteLimits, func(n int) float64 { return float64(n) }),
	}
	if !c.HasTruth {
		chart.Label = "agreement"
		chart.Note = "With no truth, a method is compared with its own labels from all the votes, so it ends near 100%."
	}
	return chart
}

func (c *ComparisonResult) buildDifferenceChart() report.Heatmap {
	chart := report.Heatmap{Name: "method-differences", Title: "Percent of labels on which two methods differ", Format: "%.0f"}
	for _, a := range c.Results {
		labels, row := a.AsTruth(), []float64(nil)
		for _, b := range c.Results {
			row = append(row, 100*(1-labels.Accuracy(b).Value))
		}
		chart.Rows, chart.Values = append(chart.Rows, a.Method), append(chart.Values, row)
	}
	chart.Columns = chart.Rows
	return chart
}
