package pipeline

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"hearsay/annotation"
	"hearsay/db"
	"hearsay/internal/estimates"
	"hearsay/internal/labeling"
	"hearsay/internal/report"
	"hearsay/internal/stage"
	"hearsay/internal/streams"
	"hearsay/models"
)

// Stage identifies the part of a run that a report section belongs to.
type Stage string

// The stages, in the order of a report.
const (
	VerdictStage     Stage = "verdict"
	LabelStage       Stage = "labels"
	ModelStage       Stage = "models"
	EstimateStage    Stage = "estimates"
	MarketStage      Stage = "market"
	BacktestStage    Stage = "backtest"
	SensitivityStage Stage = "sensitivity"
	MethodsStage     Stage = "methods"
)

// buildDocument returns the report, with the verdict first and then the stages in execution order, and the stage of
// each section.
func (r *RunResult) buildDocument(
	study *db.Study, o RunOptions, itemCounts map[string]int, seed uint64,
) (d report.Document, stages []Stage) {
	d = report.Document{
		Title: study.Name, Subtitle: "Does what people say about " + study.Topic + " lead its market?", Simulated: study.Simulated,
	}
	title := "Verdict"
	if !r.hasAssets {
		d.Subtitle, title = "Labels and classifiers of what people say about "+study.Topic, "Summary"
	}
	addSections := func(sectionStage Stage, sections ...report.Section) {
		d.Sections = append(d.Sections, sections...)
		stages = append(stages, slices.Repeat([]Stage{sectionStage}, len(sections))...)
	}
	blocks := []report.Block{r.buildVerdict(), r.buildStats(itemCounts)}
	if r.Series == nil || r.Market.Series != nil && len(r.Market.Series.Series) > 0 {
		blocks = append(blocks, r.describeSeries())
	}
	if r.Question != "" {
		blocks = append(blocks, report.Collapsible{Summary: "The scores of every question", Blocks: []report.Block{r.BuildScoreTable()}})
	}
	if r.Market.IsTested() {
		blocks = append(blocks, report.Collapsible{Summary: "The findings", Blocks: []report.Block{r.Market.Verdict.Table()}})
	}
	addSections(VerdictStage, report.Section{Title: title, Blocks: blocks})
	for _, question := range r.listQuestions() {
		if question.Labels != nil {
			addSections(LabelStage, question.qualify(question.Labels.Section(), question.buildAgreementSection())...)
		}
		addSections(ModelStage, question.qualify(question.Classifiers.Section())...)
		addSections(EstimateStage, question.qualify(question.estimateSection)...)
		if question.Series != nil {
			addSections(MarketStage, question.buildSeriesSections()...)
		}
	}
	if r.Series == nil {
		addSections(MarketStage, r.Market.Sections()...)
	}
	addSections(BacktestStage, r.buildBacktestSections(o)...)
	if r.Sensitivity != nil {
		addSections(SensitivityStage, r.Sensitivity.Section())
	}
	addSections(MethodsStage, report.Section{Title: "Methods", Blocks: r.buildMethodsParagraphs(study, o, seed)})
	return d, stages
}

// Conclusions returns the verdict and the backtest results, one message per line.
func (r *RunResult) Conclusions() []annotation.Message {
	messages := r.buildVerdict().Messages()
	for _, b := range r.Backtests {
		verdict := b.Block()
		verdict.Headline = "Backtest of " + b.Aligned.Asset + ": " + verdict.Headline
		messages = append(messages, verdict.Messages()...)
	}
	if r.Portfolio != nil {
		messages = append(messages, r.Portfolio.Block().Messages()...)
	}
	for _, reason := range r.SkippedBacktests {
		messages = append(messages, annotation.Message{Text: reason})
	}
	return messages
}

func (r *RunResult) buildVerdict() report.Verdict {
	verdict := r.summarizeClassifiers()
	if r.hasAssets {
		verdict = r.Market.Block()
	}
	if r.Question != "" && r.Market.IsTested() {
		verdict.Details = append(verdict.Details, "The sentiment is that of the question "+r.Question+".")
	}
	verdict.Details = append(verdict.Details, r.SkippedQuestions...)
	if r.Estimates != nil && len(r.Market.Assets) > 0 {
		verdict.Details = append(verdict.Details, r.Estimates.DescribeAttenuation()...)
	}
	if r.Sensitivity != nil {
		verdict.Details = append(verdict.Details, r.Sensitivity.Summary())
	}
	return verdict
}

func (r *RunResult) buildStats(itemCounts map[string]int) report.Stats {
	labelledIDs := map[string]bool{}
	for _, question := range r.listQuestions() {
		for _, best := range question.Classifiers.SelectBest() {
			for _, example := range best.Data.Examples {
				labelledIDs[example.ID] = true
			}
		}
	}
	stats := report.Stats{
		{Label: "Channels", Value: report.FormatCount(len(itemCounts))},
		{Label: "All items", Value: report.FormatCount(streams.SumValues(itemCounts))},
		{Label: "Labelled", Value: report.FormatCount(len(labelledIDs))},
	}
	if r.hasAssets {
		stats = append(stats, report.Stat{Label: "Market tests", Value: report.FormatCount(r.Market.Verdict.TestCount)})
	}
	return stats
}

// buildAgreementSection summarizes the annotators without naming any, since reports are shared.
func (r *RunResult) buildAgreementSection() report.Section {
	s := labeling.OmitVoteSummary(r.Agreement.Section())
	if !r.Labels.Votes.Named() {
		return s
	}
	var reliabilities []float64
	for _, annotator := range r.Labels.Annotators() {
		if !math.IsNaN(annotator.Reliability) {
			reliabilities = append(reliabilities, 100*annotator.Reliability)
		}
	}
	if len(reliabilities) > 1 {
		s.Add(report.Text(fmt.Sprintf("Judged by these labels, the median annotator is right on %.0f%% of their votes, "+
			"the least reliable on %.0f%% and the most reliable on %.0f%%.",
			annotation.Median(reliabilities), slices.Min(reliabilities), slices.Max(reliabilities))))
	}
	return s
}

func (r *RunResult) buildBacktestSections(o RunOptions) (sections []report.Section) {
	for _, b := range r.Backtests {
		s := b.Section()
		if asset := b.Aligned.Asset; len(r.Market.Assets) > 1 {
			s = s.WithQualifier(asset)
		}
		s.Add(report.Text(describeWalkForward(o, listSelected(r.Classifiers))))
		s.Add(report.Text("The verdict does not rest on this backtest, whose p is not adjusted for the report's other tests."))
		sections = append(sections, s)
	}
	if r.Portfolio != nil {
		s := r.Portfolio.Section()
		s.Add(report.Text("The verdict does not rest on this portfolio. " + describeWalkForward(o, listSelected(r.Classifiers))))
		sections = append(sections, s)
	}
	if r.SkippedBacktests != nil {
		sections = append(sections, report.Section{Title: "Backtest", Blocks: []report.Block{report.List(r.SkippedBacktests)}})
	}
	return sections
}

// buildMethodsParagraphs returns a methods section for a paper, with every setting and the seed.
func (r *RunResult) buildMethodsParagraphs(study *db.Study, o RunOptions, seed uint64) (paragraphs []report.Block) {
	var simulationNote, estimateNote, backtestNote report.Text
	if r.Estimates != nil {
		estimateNote = estimates.Methods
	}
	if study.Simulated {
		simulationNote = "All data were simulated."
	}
	if r.Backtests != nil || r.Portfolio != nil {
		backtestNote = report.Text("The backtest's rule was fixed before any result was seen. " +
			describeWalkForward(o, listSelected(r.Classifiers)))
	}
	paragraphs = []report.Block{simulationNote}
	for _, question := range r.listQuestions() {
		if question.Question != "" {
			paragraphs = append(paragraphs, report.Heading(question.Question))
		}
		paragraphs = append(paragraphs, report.Text(question.describeLabeling(o)), report.Text(question.describeClassifiers(o)))
	}
	if r.Question != "" {
		paragraphs = append(paragraphs, report.Heading("All questions"))
	}
	paragraphs = append(paragraphs,
		estimateNote,
		report.Text(cmp.Or(r.Market.Methods(), fmt.Sprintf("The seed was %d.", seed))),
		backtestNote,
		report.Text("The analysis was made with Hearsay "+stage.Version+", on data with the fingerprint "+r.Record.Fingerprint+"."),
	)
	return slices.DeleteFunc(paragraphs, func(paragraph report.Block) bool { return paragraph == report.Text("") })
}

func (r *RunResult) describeLabeling(o RunOptions) string {
	if r.Labels == nil && !r.Classifiers.HasLabels() {
		return "No labels were used."
	}
	if r.Labels == nil {
		return "The labels were imported."
	}
	set := r.Labels.Set
	text := report.FormatPlural(len(set.Items), "item") + " had " + report.FormatPlural(set.Len(), "vote")
	if set.Named() {
		text += " from " + report.FormatPlural(set.CountNamedAnnotators(), "annotator")
	}
	const precedence = "A gold answer or an imported label, where an item had one, took the place of its votes."
	pointCount := len(r.study.Scale.OnScale())
	if offScale := r.study.Scale[pointCount:].Names(); len(offScale) > 0 {
		text += " (" + strings.Join(offScale, " and ") + " counted as labels of their own, and in no score)"
	}
	if r.study.Question().Kind != annotation.KindSentiment || pointCount <= 3 && o.Classes == 3 {
		return fmt.Sprintf("%s, among %d options. %s %s An item's class was its most probable option. %s",
			text, pointCount, r.Agreement.Summary(), r.Labels.Describe(), precedence)
	}
	classRule := map[int]string{
		2: "its side of the scale's midpoint, and items on the midpoint were left out",
		3: fmt.Sprintf("neutral within %g of a step from the scale's midpoint, and otherwise negative or positive", annotation.NeutralBand),
		5: "the nearest of five even points across the scale",
	}[o.Classes]
	return fmt.Sprintf("%s, on a %d-point scale. %s %s An item's class came from its expected value on the scale: %s. %s",
		text, pointCount, r.Agreement.Summary(), r.Labels.Describe(), classRule, precedence)
}

func (r *RunResult) describeClassifiers(o RunOptions) string {
	if o.ModelFile != "" {
		return "The items were scored by the model file " + o.ModelFile + ", which was not trained or evaluated on the study's labels."
	}
	if !r.Classifiers.HasLabels() {
		return "The items were scored by " + DescribeClassifiers(listSelected(r.Classifiers)) + ", which was not evaluated on this data."
	}
	channels := streams.MapSlice(r.Classifiers.File.Channels, func(c models.ChannelModel) string {
		return fmt.Sprintf("%s Its classes were %s.", c.Summary(), strings.Join(c.Classes, ", "))
	})
	return fmt.Sprintf("Each channel had its own classifier of the title and up to %d characters of the body. %s "+
		"They were evaluated by %s. An item that a classifier learned from entered the series with its out-of-fold score.",
		r.Classifiers.File.ExcerptLength, strings.Join(channels, " "), r.Classifiers.Evaluation)
}
