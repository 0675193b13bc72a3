package training

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"hearsay/internal/formats"
	"hearsay/internal/report"
	"hearsay/models"
	"hearsay/models/linear"
)

// maxListedErrors is the number of misclassified items listed per model.
const maxListedErrors = 10

// Table returns each model's scores on each channel.
func (v *ValidationResult) Table() report.Table {
	t := report.Table{
		Name: "classifier-scores", Title: "Scores",
		Columns: []string{
			"channel", "model", "n", "accuracy", "macro_f1", "baseline", "accuracy_low", "accuracy_high", "log_loss", "calibration_error",
			"scored_against",
		},
	}
	hasSoftLabels, hasSplits := len(v.Set.softLabels) > 0, v.Options.listHeldOutSplits() != nil
	if hasSoftLabels {
		t.Columns = append(t.Columns, "cross_entropy", "manhattan")
	}
	if hasSplits {
		t.Columns = append(t.Columns, "fold")
	}
	for _, c := range v.Candidates {
		if c.Scores.N == 0 {
			t.Add(append([]any{c.Data.Channel, c.Model, 0}, make([]any, len(t.Columns)-3)...)...)
			continue
		}
		for i, split := range v.Options.groupBySplit(c) {
			s := c.Scores // of the first split, from before [ValidationResult.ReleaseTexts]
			if i > 0 {
				s = models.Score(v.Set.getScoredData(c.Data), split.OutOfFold)
			}
			row := []any{
				c.Data.Channel, c.Model, s.N, s.Accuracy, s.MacroF1, s.Baseline, s.Low, s.High, s.LogLoss, s.CalibrationError,
				v.Set.describeReference(c.Data),
			}
			if hasSoftLabels {
				crossEntropy, manhattan := v.Set.scoreSoftLabels(c.Data, split.OutOfFold)
				row = append(row, crossEntropy, manhattan)
			}
			if hasSplits {
				row = append(row, split.name)
			}
			t.Add(row...)
		}
	}
	return t
}

// ClassTable returns the precision, recall and F1 of each class.
func (v *ValidationResult) ClassTable() report.Table {
	t := report.Table{
		Name: "classifier-classes", Title: "Scores by class",
		Columns: []string{"channel", "model", "class", "n", "precision", "recall", "f1"},
	}
	for _, c := range v.Candidates {
		for k, s := range c.Scores.ByClass() {
			t.Add(c.Data.Channel, c.Model, c.Data.ClassNames()[k], s.Labelled, s.Precision, s.Recall, s.F1)
		}
	}
	return t
}

// ConfusionTable counts the items with each label and prediction.
func (v *ValidationResult) ConfusionTable() report.Table {
	t := report.Table{Name: "classifier-confusion", Title: "Confusion", Columns: []string{"channel", "model", "label", "predicted", "n"}}
	for _, c := range v.Candidates {
		for label, row := range c.Scores.Confusion {
			for predicted, n := range row {
				t.Add(c.Data.Channel, c.Model, c.Data.ClassNames()[label], c.Data.ClassNames()[predicted], n)
			}
		}
	}
	return t
}

// CurveTable returns the learning curves. It has no rows unless [ModelOptions.Curve] was set.
func (v *ValidationResult) CurveTable() report.Table {
	t := report.Table{
		Name: "learning-curves", Title: "Learning curves",
		Columns: []string{"channel", "model", "trained_on", "accuracy", "macro_f1", "accuracy_low", "accuracy_high"},
	}
	for _, c := range v.Candidates {
		for _, p := range c.Curve {
			t.Add(c.Data.Channel, c.Model, p.Examples, p.Accuracy, p.MacroF1, p.Low, p.High)
		}
	}
	return t
}

// ErrorTable returns the misclassified items whose label has the lowest probability under each channel's best model.
func (v *ValidationResult) ErrorTable() report.Table {
	t := report.Table{
		Name: "classifier-errors", Title: "Worst errors",
		Note:    "Check these labels first: some will be the votes' errors, not the model's.",
		Columns: []string{"channel", "model", "item", "label", "predicted", "p_label", "votes", "text"},
	}
	for _, c := range v.SelectBest() {
		examples := v.Set.getScoredData(c.Data).Examples
		for _, row := range listWorstErrors(examples, c.OutOfFold) {
			e, classes := examples[row], c.Data.ClassNames()
			t.Add(c.Data.Channel, c.Model, e.ID, classes[e.Class], classes[models.ArgMax(c.OutOfFold[row])], c.OutOfFold[row][e.Class],
				v.Set.formatVotes(e.ID), strings.Join(strings.Fields(e.Text), " "))
		}
	}
	return t
}

// listWorstErrors returns up to maxListedErrors misclassified rows, by ascending probability of their label.
func listWorstErrors(examples []models.Example, predictions models.OutOfFold) (rows []int) {
	for row, p := range predictions {
		if p != nil && examples[row].Class >= 0 && models.ArgMax(p) != examples[row].Class {
			rows = append(rows, row)
		}
	}
	getLabelProbability := func(row int) float64 { return predictions[row][examples[row].Class] }
	slices.SortFunc(rows, func(a, b int) int { return cmp.Or(cmp.Compare(getLabelProbability(a), getLabelProbability(b)), a-b) })
	return rows[:min(len(rows), maxListedErrors)]
}

// ReleaseTexts clears the texts of the examples, except those that [ValidationResult.ErrorTable] shows. The tables and
// sections of v stay the same, but v.Set can no longer be trained on.
func (v *ValidationResult) ReleaseTexts() {
	for _, c := range v.SelectBest() {
		shownRows := listWorstErrors(v.Set.getScoredData(c.Data).Examples, c.OutOfFold)
		for row := range c.Data.Examples {
			if !slices.Contains(shownRows, row) {
				c.Data.Examples[row].Text = ""
			}
		}
	}
}

// PredictionTable returns every out-of-fold prediction.
func (v *ValidationResult) PredictionTable() report.Table {
	var file models.File
	for _, c := range v.SelectBest() {
		file.Channels = append(file.Channels, models.NewChannelModel(c.Data))
	}
	classes, _ := mergeClasses(file.Channels)
	t := report.Table{Columns: append([]string{"channel", "model", "item", "label", "predicted"}, buildProbabilityColumns(classes)...)}
	for _, c := range v.Candidates {
		examples := v.Set.getScoredData(c.Data).Examples
		for row, p := range c.OutOfFold {
			if p == nil || examples[row].Class < 0 {
				continue
			}
			e, probabilityCells := examples[row], make([]any, len(classes))
			for k, class := range c.Data.ClassNames() {
				probabilityCells[slices.Index(classes, class)] = p[k]
			}
			names := c.Data.ClassNames()
			t.Add(append([]any{c.Data.Channel, c.Model, e.ID, names[e.Class], names[models.ArgMax(p)]}, probabilityCells...)...)
		}
	}
	return t
}

// WordTable returns the most influential words of each channel's model, by class.
func (c *Classifiers) WordTable() report.Table {
	t := report.Table{
		Name: "strongest-words", Title: "Strongest words", Note: "The effect is what the word alone adds to the class's log odds.",
		Columns: []string{"channel", "model", "class", "word", "effect"},
	}
	for i, channel := range c.File.Channels {
		for k, words := range c.TopWords[i] {
			for _, w := range words {
				t.Add(channel.Channel, channel.Card.Method, channel.Classes[k], w.Word, w.Effect)
			}
		}
	}
	return t
}

// BuildCardTable returns one row per model card in file.
func BuildCardTable(file *models.File) report.Table {
	questions := file.ListQuestions()
	if questions[0] == "" {
		return buildCardRows(file.Channels)
	}
	tables := make([]report.Table, len(questions))
	for i, question := range questions {
		tables[i] = buildCardRows(listQuestionModels(file, question))
	}
	return report.ConcatTables(formats.QuestionColumn, questions, tables)
}

func buildCardRows(channels []models.ChannelModel) report.Table {
	t := report.Table{Columns: []string{
		"channel", "model", "n", "accuracy", "macro_f1", "baseline", "classes", "detail", "evaluation", "data", "simulated",
		"first", "last", "seed", "software",
	}}
	for _, channel := range channels {
		card, scores := channel.Card, models.Scores{Accuracy: math.NaN(), MacroF1: math.NaN(), Baseline: math.NaN()}
		if card.Scores != nil {
			scores = *card.Scores
		}
		t.Add(channel.Channel, card.Method, scores.N, scores.Accuracy, scores.MacroF1, scores.Baseline, strings.Join(channel.Classes, ", "),
			card.Detail, card.Evaluation, card.Data, card.Simulated, card.First, card.Last, fmt.Sprint(card.Seed), card.Software)
	}
	return t
}

// Section shows the scores, and the confusion matrix and worst errors of each channel's best model.
func (v *ValidationResult) Section() report.Section {
	section := report.Section{Title: "Classifiers"}
	section.Add(report.Text("Scores come from " + v.Evaluation +
		". Gold items and items picked for their uncertainty train the models but are not scored."))
	if text := v.Set.DescribeClassOptions(v.Candidates[0].Data); text != "" {
		section.Add(report.Text(text))
	}
	if warnings := append(formatSkips(v.Skipped), v.ListWarnings()...); len(warnings) > 0 {
		section.Add(report.List(warnings))
	}
	section.Add(v.buildAccuracyChart(), v.Table())
	confusion := report.Collapsible{Summary: "Confusion matrices and scores by class"}
	for i, c := range v.SelectBest() {
		if c.Scores.N > 0 {
			confusion.Blocks = append(confusion.Blocks, c.buildConfusionChart(i))
		}
	}
	confusion.Blocks = append(confusion.Blocks, v.ClassTable(), v.ConfusionTable())
	section.Add(confusion, report.Collapsible{Summary: "Worst errors", Blocks: []report.Block{v.ErrorTable()}})
	if v.Options.Curve {
		section.Add(report.Heading("Learning curves"))
		section.Add(v.buildCurveCharts()...)
		section.Add(report.Collapsible{Summary: "Learning curves as a table", Blocks: []report.Block{v.CurveTable()}})
	}
	return section
}

// Section extends [ValidationResult.Section] with a summary and the most influential words of each selected model.
func (c *Classifiers) Section() report.Section {
	if !c.HasLabels() {
		return report.Section{Title: "Classifiers", Blocks: []report.Block{
			report.Text("These models were not trained or evaluated on this data."), BuildCardTable(c.File),
		}}
	}
	section := c.ValidationResult.Section()
	var summaries report.List
	for _, channel := range c.File.Channels {
		summaries = append(summaries, channel.Summary())
	}
	section.Add(report.Collapsible{Summary: "The chosen models and their strongest words", Blocks: []report.Block{summaries, c.WordTable()}})
	return section
}

// HasLabels reports whether any candidate had labelled examples.
func (v *ValidationResult) HasLabels() bool {
	return slices.ContainsFunc(v.Candidates, func(c *Candidate) bool { return len(c.Data.Examples) > 0 })
}

// ListWarnings returns a sentence for each channel whose best model is not significantly better than the baseline, or
// is miscalibrated.
func (v *ValidationResult) ListWarnings() (warnings []string) {
	for _, c := range v.SelectBest() {
		if c.Scores.N > 0 && c.Scores.Low <= c.Scores.Baseline {
			warnings = append(warnings,
				c.Data.Channel+": the model is not clearly more accurate than always answering the larger class. More labels may help.")
		}
		// 1/sqrt(N) allows for the sampling error of a calibration error over ten bins.
		_, isUncalibrated := c.trainer.(linear.Trainer)
		if isUncalibrated && c.Scores.CalibrationError > 0.05+1/math.Sqrt(float64(c.Scores.N)) {
			warnings = append(warnings, fmt.Sprintf(
				"%s: the uncalibrated probabilities of %s are off by %.2f on average; the model %[2]s+calibrated corrects them.",
				c.Data.Channel, c.Model, c.Scores.CalibrationError))
		}
	}
	return warnings
}

func (v *ValidationResult) buildAccuracyChart() report.Intervals {
	chart := report.Intervals{Name: "classifier-accuracy", Title: "Accuracy", Note: "With 95% intervals.", Label: "accuracy", Percent: true}
	for i, c := range v.Candidates {
		if s := c.Scores; s.N > 0 {
			chart.Rows = append(chart.Rows, report.Interval{
				Label: c.Data.Channel + ": " + c.Model, Value: s.Accuracy, Low: s.Low, High: s.High,
			})
			if i+1 == len(v.Candidates) || v.Candidates[i+1].Data != c.Data {
				chart.Rows = append(chart.Rows, report.Interval{
					Label: c.Data.Channel + ": larger class", Value: s.Baseline, Low: s.Baseline, High: s.Baseline, Muted: true,
				})
			}
		}
	}
	return chart
}

func (c *Candidate) buildConfusionChart(index int) report.Heatmap {
	classes := c.Data.ClassNames()
	values := models.NewMatrix(len(classes), len(classes))
	for label, row := range c.Scores.Confusion {
		for predicted, n := range row {
			values[label][predicted] = float64(n)
		}
	}
	return report.Heatmap{
		Name: fmt.Sprintf("confusion-%d", index+1), Title: c.Data.Channel + ": " + c.Model,
		Rows: classes, Columns: classes, Values: values, RowLabel: "label", ColumnLabel: "predicted", Format: "%.0f",
	}
}

func (v *ValidationResult) buildCurveCharts() (charts []report.Block) {
	for i, best := range v.SelectBest() {
		chart := report.Lines{
			Name: fmt.Sprintf("learning-curve-%d", i+1), Title: best.Data.Channel,
			XLabel: "items learned from", Label: "accuracy", Percent: true,
		}
		for _, p := range best.Curve {
			chart.X = append(chart.X, float64(p.Examples))
		}
		for _, c := range v.Candidates {
			if c.Data == best.Data && c.Curve != nil {
				series := report.Series{Name: c.Model}
				for _, p := range c.Curve {
					series.Values = append(series.Values, p.Accuracy)
					series.Low, series.High = append(series.Low, p.Low), append(series.High, p.High)
				}
				chart.Series = append(chart.Series, series)
			}
		}
		if chart.X != nil {
			charts = append(charts, chart)
		}
	}
	return charts
}
