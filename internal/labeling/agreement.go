package labeling

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"hearsay/aggregation"
	"hearsay/annotation"
	"hearsay/internal/formats"
	"hearsay/internal/report"
	"hearsay/internal/stage"
)

// AgreementOptions configures [MeasureAgreement].
type AgreementOptions struct {
	Method       string // infers the labels that annotators are evaluated against; defaults as in AggregateOptions
	MeasuresOnly bool   // skip label inference and the annotator statistics
}

// AgreementResult holds inter-annotator agreement measures and the inputs of the annotator statistics.
type AgreementResult struct {
	Set      *VoteSet
	Measures []aggregation.Measure
	Labels   *aggregation.Result // nil without annotator ids

	humanMeasures []aggregation.Measure // human votes only; nil unless Set counts both model and human votes
}

// MeasureAgreement computes the inter-annotator agreement of votes.
func MeasureAgreement(ctx context.Context, env stage.Env, votes *VoteSet, o AgreementOptions) (*AgreementResult, error) {
	method, err := votes.resolveMethod(env, o.Method, 0)
	if err != nil {
		return nil, err
	}
	env.Step("measuring agreement", 0)
	a := &AgreementResult{Set: votes}
	a.Measures, err = aggregation.Agreement(ctx, votes.Votes, env.Seed)
	if err == nil && votes.countsModelVotes() {
		a.humanMeasures, err = votes.measureHumanAgreement(ctx, env.Seed)
	}
	if err == nil && votes.Named() && !o.MeasuresOnly {
		a.Labels, err = aggregation.Fit(ctx, method, votes.Votes)
	}
	if err != nil {
		return nil, err
	}
	return a, nil
}

// ReadOrigins sets the channel and source of each voted item from the items file at path.
func (s *VoteSet) ReadOrigins(path string, readOptions formats.Options) error {
	return stage.ForEach(formats.ReadItems(path, readOptions), func(record formats.ItemRecord) {
		s.setOrigin(record.ID, origin{record.Channel, record.Source})
	})
}

// Table returns one row per agreement measure.
func (a *AgreementResult) Table() report.Table {
	t := report.Table{Name: "agreement", Title: "Measures", Columns: []string{"measure", "value", "low", "high", "note"}}
	for _, m := range a.Measures {
		note := m.Reason
		if note == "" && !a.Set.Scale.Ordinal() && a.Set.Scale.OnScale == nil && (m.Name == "alpha_ordinal" || m.Name == "alpha_interval") {
			note = "only if the codes are in order"
		}
		t.Add(m.Name, m.Value, m.Low, m.High, note)
	}
	return t
}

func (s *VoteSet) groupBySource() []VoteGroup {
	return s.groupVotes(func(o origin) string { return o.source })
}

// Distribution returns each value's share of the votes: overall, by channel and by source.
func (a *AgreementResult) Distribution() report.Table {
	t := report.Table{Name: "vote-distribution", Title: "Vote distribution", Columns: []string{"by", "name", "items", "votes"}}
	for _, value := range a.Set.Scale.Values {
		t.Columns = append(t.Columns, "share_"+value)
	}
	addGroups := func(dimension string, groups []VoteGroup) {
		for _, group := range groups {
			total := floats.Sum(group.Counts)
			row := []any{dimension, group.Name, group.itemCount, int(math.Round(total))}
			for _, n := range group.Counts {
				row = append(row, n/total)
			}
			t.Add(row...)
		}
	}
	addGroups("all", a.Set.groupByChannel()[:1])
	addGroups("channel", a.Set.groupVotes(func(o origin) string { return o.channel }))
	addGroups("source", a.Set.groupBySource())
	return t
}

// Annotators returns each annotator's vote count, bias, reliability and median time, followed by the method's
// annotator parameters. It has no rows if the votes have no annotator IDs.
func (a *AgreementResult) Annotators() report.Table {
	t := report.Table{
		Name: "annotators", Title: "Annotators",
		Note: "Reliability is the share of votes that equal the gold answer, or else the other annotators' weighted majority. " +
			"Bias is the mean vote less theirs. Seconds is the median time on a task.",
		Columns: []string{"annotator", "votes", "bias", "reliability", "seconds", "gold", "gold_right"},
	}
	if a.Labels == nil {
		return t
	}
	traits := a.Labels.AnnotatorTraits
	for _, trait := range traits {
		t.Columns = append(t.Columns, trait.Name)
	}
	for annotatorIndex, record := range a.Labels.Annotators() {
		seconds := math.NaN()
		if durations := a.Set.seconds[record.Name]; durations != nil {
			seconds = annotation.Median(*durations)
		}
		row := []any{record.Name, record.Votes, record.Bias, record.Reliability, seconds, record.Gold, record.GoldCorrect}
		for _, trait := range traits {
			row = append(row, trait.Values[annotatorIndex])
		}
		t.Add(row...)
	}
	slices.SortStableFunc(t.Rows, func(x, y []any) int { return y[1].(int) - x[1].(int) })
	return t
}

// Pairs returns the pairwise agreement of the 50 annotators with the most votes.
func (a *AgreementResult) Pairs() report.Table {
	const maxAnnotators = 50
	t := report.Table{Name: "annotator-pairs", Columns: []string{"annotator", "other", "items", "agreement", "cohen_kappa"}}
	for _, p := range a.Set.Pairs(maxAnnotators) {
		t.Add(p.A, p.B, p.Items, p.Agreement, p.Kappa)
	}
	return t
}

// Section shows the measures, the distribution of votes and the annotators.
func (a *AgreementResult) Section() report.Section {
	section := report.Section{Title: "Agreement"}
	section.Add(a.Set.buildStats(), report.Text(a.Summary()))
	chart := report.Intervals{
		Name: "agreement", Title: "Agreement, with 95% intervals", Label: "0 is chance, 1 is perfect", ReferenceLines: []float64{0, 1},
	}
	for _, m := range a.Measures {
		if m.Reason == "" {
			chart.Rows = append(chart.Rows, report.Interval{
				Label: report.FormatDisplayName(m.Name), Value: m.Value, Low: m.Low, High: m.High,
			})
		}
	}
	if chart.Rows != nil {
		section.Add(chart)
	}
	section.Add(a.Table(), a.Set.buildDistributionChart("votes-by-channel", "Vote distribution", a.Set.groupByChannel()))
	if sources := a.Set.groupBySource(); len(sources) > 1 {
		section.Add(a.Set.buildDistributionChart("votes-by-source", "Vote distribution by source", sources))
	}
	if a.Labels != nil {
		section.Add(a.Annotators())
	}
	return section
}

// Summary interprets the alpha for the scale's type by Krippendorff's thresholds (0.667 and 0.8). It uses human votes
// only, since agreement among models does not measure the reliability of human votes.
func (a *AgreementResult) Summary() string {
	switch {
	case !a.Set.countsModelVotes():
		return a.interpretAlpha(a.Measures)
	case a.humanMeasures == nil:
		return "All of these votes are by models, so their agreement does not measure the reliability of human votes."
	}
	return "The measures include model votes. Among the human votes alone: " + a.interpretAlpha(a.humanMeasures)
}

func (a *AgreementResult) interpretAlpha(measures []aggregation.Measure) string {
	m, kind, ordinalNote := measures[0], "nominal", ""
	switch ordinal := measures[1]; {
	case a.Set.Scale.Ordinal():
		m, kind = ordinal, "ordinal"
	case a.Set.Scale.OnScale != nil && ordinal.Reason == "":
		m, kind = ordinal, "ordinal"
		ordinalNote = fmt.Sprintf(" It leaves out the off-scale answers; with them, the nominal alpha is %.2f.", measures[0].Value)
	case ordinal.Reason == "" && len(a.Set.Scale.Values) > 2:
		ordinalNote = fmt.Sprintf(" If the codes are in order, the ordinal alpha of %.2f is the one to report.", ordinal.Value)
	}
	interpretation := "single votes are unreliable, so rest each label on several"
	switch {
	case m.Reason != "":
		return "Agreement cannot be measured: " + m.Reason + "."
	case m.Value >= 0.667 && m.Low < 0.5:
		interpretation = fmt.Sprintf("it may be as low as %.2f, so have more items labelled twice", m.Low)
	case m.Value >= 0.8:
		interpretation = "single votes are reliable"
	case m.Value >= 0.667:
		interpretation = "single votes support tentative conclusions"
	}
	return fmt.Sprintf("Krippendorff's %s alpha is %.2f: %s.%s", kind, m.Value, interpretation, ordinalNote)
}
