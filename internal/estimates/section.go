package estimates

import (
	"fmt"
	"slices"
	"time"

	"hearsay/estimation"
	"hearsay/internal/report"
	"hearsay/internal/stage"
)

const (
	// minChartLabels is the median label count per period that the default period of the charts needs.
	minChartLabels = 50
	// maxCharts is the number of outcomes that get a chart; the tables have all.
	maxCharts = 12
	// maxChartGroups is the number of groups above which they are shown in a table only.
	maxChartGroups = 30
)

// SectionTitle is the title of [Result.Section].
const SectionTitle = "Corrected shares"

// Methods describes the estimator for the methods section of a paper.
const Methods = "Class shares were estimated by prediction-powered inference with a tuned weight (PPI++), from the predictions " +
	"for all items and the labels of the random sample, weighted by inclusion probability."

// Section returns the corrected shares beside the uncorrected ones: overall, by group, and over time. Without a
// grouping, the groups are the channels. Without a period, it uses the shortest that has enough labels.
func (r *Result) Section() (report.Section, error) {
	s := report.Section{Title: SectionTitle}
	s.Add(report.Text("An estimate is the share that the labels would give if every item had one. " +
		"An uncorrected share counts the predictions as they are, with the classifier's bias."))
	s.Add(report.List(slices.Concat(r.Summarize()[:1], r.design.notes)), r.buildStats(), r.buildShareTable("estimates", r.groups[:1]))
	by, period := r.options.By, r.options.By
	if by == "" || r.design.isPeriod(by) {
		by = channelColumn
	} else {
		period = r.period
	}
	if period == "" {
		period = r.choosePeriod(1)
	}
	for _, name := range []string{period, by} {
		groups, err := r.groups, error(nil)
		if name != r.options.By {
			groups, err = r.estimateGroups(name)
		}
		if err != nil {
			return s, err
		}
		if name != "" && len(groups) > 2 {
			s.Add(r.buildGroupBlocks(name, groups[1:])...)
		}
	}
	if by == r.options.By {
		blocks, err := r.buildGroupPeriodBlocks()
		if err != nil {
			return s, err
		}
		s.Add(blocks...)
	}
	if r.design.hasTimes() {
		trends, err := r.BuildTrendTable(stage.Env{})
		if err != nil {
			return s, err
		}
		trends.Title = "Slope over time"
		s.Add(trends)
	}
	return s, nil
}

// choosePeriod returns the shortest period whose median label count is minChartLabels for each of groupCount groups. If none
// is, it returns the longest that gives three periods, or "" if the items span fewer than three days.
func (r *Result) choosePeriod(groupCount int) (chosen string) {
	for _, period := range Periods {
		periods, starts := r.design.buildPeriodFactor(period, r.design.zone)
		if len(starts) < 3 || !r.design.isPeriod(period) {
			break
		}
		counts := make([]int, len(periods.names))
		for _, label := range r.design.labels {
			counts[periods.codes[label.Index]]++
		}
		slices.Sort(counts)
		chosen = period
		if counts[len(counts)/2] >= minChartLabels*groupCount {
			break
		}
	}
	return chosen
}

func (r *Result) buildGroupBlocks(by string, groups []groupEstimates) []report.Block {
	blocks := []report.Block{report.Heading("By " + by)}
	for _, sentence := range describeSparseGroups(groups) {
		blocks = append(blocks, report.Text(sentence))
	}
	fileName := "estimates-by-group"
	if r.design.isPeriod(by) {
		fileName = "estimates-by-" + by
	}
	for k, o := range r.outcomes[:min(len(r.outcomes), maxCharts)] {
		name, title := fmt.Sprintf("%s-%d", fileName, k+1), r.formatTitle(o)
		if r.design.isPeriod(by) {
			chart := buildPeriodChart(groups, k)
			chart.Name, chart.Title, chart.Percent = name, title+" by "+by, o.name != ScoreClass
			chart.Note = fmt.Sprintf("The band is each %s's %.4g%% interval.", by, 100*r.options.Level)
			blocks = append(blocks, chart)
		} else if len(groups) <= maxChartGroups {
			chart := buildGroupChart(groups, k)
			chart.Name, chart.Title, chart.Percent = name, title+" by "+by, o.name != ScoreClass
			chart.Note = fmt.Sprintf("Each line is a %.4g%% interval.", 100*r.options.Level)
			blocks = append(blocks, chart)
		}
	}
	return append(blocks, report.Collapsible{Summary: "The figures by " + by, Blocks: []report.Block{r.buildShareTable(fileName, groups)}})
}

func (r *Result) formatTitle(o outcome) string {
	if o.name == ScoreClass {
		return "Mean score"
	}
	return "Share of " + r.design.ClassOptions.FormatClass(o.name)
}

// buildStats returns the overall estimate of the first outcomes.
func (r *Result) buildStats() (stats report.Stats) {
	for k, o := range r.outcomes[:min(len(r.outcomes), maxCharts)] {
		value := r.groups[0].getInterval(k).Value
		text := fmt.Sprintf("%.1f%%", 100*value)
		if o.name == ScoreClass {
			text = report.FormatNumber(value)
		}
		stats = append(stats, report.Stat{Label: r.formatTitle(o), Value: text})
	}
	return stats
}

func buildPeriodChart(groups []groupEstimates, k int) report.Lines {
	var times []time.Time
	corrected, uncorrected := report.Series{Name: "corrected"}, report.Series{Name: "uncorrected", Dashed: true, Muted: true}
	for _, g := range groups {
		if interval := g.getInterval(k); !g.start.IsZero() {
			times, uncorrected.Values = append(times, g.start), append(uncorrected.Values, g.uncorrected[k])
			corrected.Values = append(corrected.Values, interval.Value)
			corrected.Low, corrected.High = append(corrected.Low, interval.Low), append(corrected.High, interval.High)
		}
	}
	return report.Lines{Times: times, Series: []report.Series{corrected, uncorrected}}
}

func buildGroupChart(groups []groupEstimates, k int) (chart report.Intervals) {
	for _, g := range groups {
		if interval := g.getInterval(k); g.means != nil {
			chart.Rows = append(chart.Rows,
				report.Interval{Label: g.name, Group: "corrected", Value: interval.Value, Low: interval.Low, High: interval.High})
		}
		if isKnown(g.uncorrected[k]) {
			chart.Rows = append(chart.Rows, report.Interval{Label: g.name, Group: "uncorrected", Value: g.uncorrected[k], Muted: true})
		}
	}
	return chart
}

// DescribeAttenuation returns a sentence on how much the prediction errors weaken a correlation with each channel's
// daily mean score. It returns nil if that cannot be estimated for any channel.
func (r *Result) DescribeAttenuation() []string {
	channels, err := r.design.listGroups(channelColumn)
	if err != nil || r.design.Scores == nil {
		return nil
	}
	days, _ := r.design.buildPeriodFactor("day", r.design.zone)
	var factors []string
	for _, g := range channels[1:] {
		g = r.design.selectItems(g, r.design.hasPrediction)
		g.labels = slices.DeleteFunc(g.labels, func(label estimation.Label) bool { return label.Value == notApplicable })
		periods := make([]int32, len(g.indexes))
		for i, index := range g.indexes {
			periods[i] = days.codes[index]
			if r.design.times[index] == noTime {
				periods[i] = -1
			}
		}
		values := r.design.gatherPredictions(g).computeValues(r.outcomes[len(r.outcomes)-1])
		attenuation, err := estimation.EstimateAttenuation(values.expected, values.labels, periods, len(days.names))
		if err == nil {
			factors = append(factors, fmt.Sprintf("%.0f%% for %s", 100*(1-attenuation.Correlation), g.name))
		}
	}
	if factors == nil {
		return nil
	}
	return []string{"The tests use uncorrected predictions. The classifier's errors attenuate a correlation with daily tone by at most about " +
		report.JoinTruncated(factors) + ", which includes the labels' own errors."}
}
