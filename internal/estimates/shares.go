package estimates

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"hearsay/annotation"
	"hearsay/estimation"
	"hearsay/internal/report"
	"hearsay/internal/stage"
)

// Options configures [Estimate].
type Options struct {
	By         string   // a column, one of Periods, or both with a comma between; empty for all items only
	Covariates []string // the columns that [Result.BuildRegressionTable] regresses on
	TimeZone   string   // of the periods; empty for UTC
	Level      float64  // zero for [estimation.DefaultLevel]

	DecimalMark string // of the covariates: "." or ","; inferred if empty
}

// ListColumns returns the names in o that may be columns of the items.
func (o Options) ListColumns() []string {
	column, period := splitBy(o.By)
	columns := slices.Concat([]string{column, period}, o.Covariates)
	slices.Sort(columns)
	return slices.DeleteFunc(slices.Compact(columns), func(name string) bool { return name == "" || name == channelColumn })
}

// Result holds the corrected shares of one question.
type Result struct {
	design   *sampleDesign
	options  Options
	outcomes []outcome
	groups   []groupEstimates // the first is allGroup

	period  string // that splits each group; then options.By is the column alone
	periods []periodEstimates
}

// groupEstimates holds a group's estimates, parallel to Result.outcomes.
type groupEstimates struct {
	group
	uncorrected []float64
	means       []estimation.Mean // nil if the group has too few labels
}

// getInterval returns the interval of outcome k, which is NaN if the group has too few labels.
func (g groupEstimates) getInterval(k int) estimation.Interval {
	if g.means == nil {
		return estimation.Interval{Value: math.NaN(), Low: math.NaN(), High: math.NaN()}
	}
	return g.means[k].Interval
}

// Estimate computes each class's share and the mean score, for all items and for each group. The error wraps
// [estimation.ErrTooFewLabels] if there are too few labels in total.
func Estimate(env stage.Env, data *Data, o Options) (*Result, error) {
	zone, err := time.LoadLocation(o.TimeZone)
	if err != nil {
		return nil, annotation.Errorf(annotation.ErrInvalid, "unknown time zone %q", o.TimeZone)
	}
	if countApplicable(data.labels) < estimation.MinLabels {
		err := annotation.Errorf(annotation.ErrNotFound, "%s has %w: %d are of randomly sampled items, and an estimate needs %d",
			data.Name, estimation.ErrTooFewLabels, countApplicable(data.labels), estimation.MinLabels)
		return nil, annotation.WithHints(err, annotation.CommandHint("draw a random sample to label", "annotate sample"))
	}
	o.Level = cmp.Or(o.Level, estimation.DefaultLevel)
	r := &Result{options: o, outcomes: data.listOutcomes()}
	r.options.By, r.period = splitBy(o.By)
	strata := slices.DeleteFunc(o.ListColumns(), func(name string) bool { return name != r.options.By && data.columns[name] == nil })
	r.design, err = data.newSampleDesign(env, zone, strata)
	if err != nil {
		return nil, err
	}
	r.groups, err = r.estimateGroups(r.options.By)
	if err == nil && r.period != "" {
		r.periods, err = r.estimatePeriods(r.period)
	}
	return r, err
}

func (r *Result) estimateGroups(by string) ([]groupEstimates, error) {
	groups, err := r.design.listGroups(by)
	if err != nil {
		return nil, err
	}
	return r.estimateEach(groups)
}

func (r *Result) estimateEach(groups []group) ([]groupEstimates, error) {
	estimates := make([]groupEstimates, len(groups))
	var workers errgroup.Group
	workers.SetLimit(runtime.GOMAXPROCS(0))
	for i, g := range groups {
		workers.Go(func() (err error) {
			estimates[i], err = r.estimateGroup(g)
			return err
		})
	}
	return estimates, workers.Wait()
}

func (r *Result) estimateGroup(g group) (groupEstimates, error) {
	estimates, predictions := groupEstimates{group: g}, r.design.gatherPredictions(g)
	method := estimation.Tuned
	if !r.design.canUsePredictions(g) {
		method = estimation.LabelsOnly
	}
	for _, o := range r.outcomes {
		values := predictions.computeValues(o)
		estimates.uncorrected = append(estimates.uncorrected, averageKnown(values.uncorrected))
		mean, err := estimateApplicableMean(values,
			estimation.MeanOptions{Level: r.options.Level, Min: slices.Min(o.values), Max: slices.Max(o.values), Method: method})
		if err == nil {
			estimates.means = append(estimates.means, mean)
		} else if !errors.Is(err, estimation.ErrTooFewLabels) {
			return estimates, err
		}
	}
	return estimates, nil
}

// Summarize returns sentences on the number of labels that the predictions save, and on the groups without an estimate.
func (r *Result) Summarize() []string {
	all := r.groups[0]
	var equivalentCounts []float64
	for _, mean := range all.means[:len(r.design.Classes)] {
		if !math.IsNaN(mean.EquivalentLabels) {
			equivalentCounts = append(equivalentCounts, mean.EquivalentLabels)
		}
	}
	format, itemCount := "The predictions of %s are corrected with %s; the intervals are %g%%.", r.design.countPredictions(all.group)
	if r.design.ignoresPredictions {
		format, itemCount = "The shares of %s are estimated from %s; the intervals are %g%%.", len(all.indexes)
	}
	summary := fmt.Sprintf(format,
		report.FormatPlural(itemCount, "item"), report.FormatPlural(len(all.labels), "label"), math.Round(1e4*r.options.Level)/100)
	if !r.design.ignoresPredictions && equivalentCounts != nil && annotation.Median(equivalentCounts) > float64(len(all.labels)) {
		median := int(math.Ceil(annotation.Median(equivalentCounts)))
		summary += fmt.Sprintf(" For the median class, that is as precise as %s alone.", report.FormatPlural(median, "label"))
	}
	if applicableCount := countApplicable(all.labels); applicableCount < len(all.labels) {
		summary += fmt.Sprintf(" The shares are of the items that the question applies to, which are %s of the sample.",
			report.FormatPlural(applicableCount, "item"))
	}
	sentences := append([]string{summary}, describeSparseGroups(r.groups)...)
	if count := r.countSparseCells(); count > 0 {
		sentences = append(sentences, fmt.Sprintf("Too few labels for an estimate (fewer than %d) in %s of a group and a %s.",
			estimation.MinLabels, report.FormatPlural(count, "combination"), r.period))
	}
	if text := r.design.ClassOptions.Describe(); text != "" {
		sentences = append(sentences, text)
	}
	return sentences
}

// describeSparseGroups returns a sentence that names the groups without an estimate, or nil if there are none.
func describeSparseGroups(groups []groupEstimates) []string {
	var names []string
	for _, g := range groups {
		if g.means == nil {
			names = append(names, g.name)
		}
	}
	if names == nil {
		return nil
	}
	return []string{fmt.Sprintf("Too few labels for an estimate (fewer than %d) in %s: %s.",
		estimation.MinLabels, report.FormatPlural(len(names), "group"), report.JoinTruncated(names))}
}

// Table returns one row per group and outcome.
func (r *Result) Table() report.Table {
	return r.buildPeriodTable(r.periods, func(groups []groupEstimates) report.Table { return r.buildShareTable("estimates", groups) })
}

func (r *Result) buildShareTable(name string, groups []groupEstimates) report.Table {
	t := report.Table{Name: name, Columns: []string{"group", "class", "n", "n_labelled", "uncorrected", "estimate", "low", "high"}}
	t.Note = r.design.ClassOptions.Describe()
	for _, g := range groups {
		for k, o := range r.outcomes {
			interval := g.getInterval(k)
			t.Add(g.name, o.name, len(g.indexes), countApplicable(g.labels), g.uncorrected[k], interval.Value, interval.Low, interval.High)
		}
	}
	return t
}

// BuildDifferenceTable subtracts the group named reference from each other group. The default is the first group that
// has an estimate.
func (r *Result) BuildDifferenceTable(reference string) (report.Table, error) {
	groups := r.groups[1:]
	if len(groups) < 2 {
		err := annotation.Errorf(annotation.ErrInvalid, "a difference needs two groups, not %d", len(groups))
		return report.Table{}, annotation.WithHints(err, annotation.FieldHint("group the items", "by", "COLUMN"))
	}
	index := slices.IndexFunc(groups, func(g groupEstimates) bool { return g.name == reference || reference == "" && g.means != nil })
	if index < 0 && reference != "" {
		var names []string
		for _, g := range groups {
			names = append(names, g.name)
		}
		return report.Table{}, annotation.NewUnknownNameError("group", reference, names)
	}
	reference = groups[max(index, 0)].name
	return r.buildPeriodTable(r.periods, func(groups []groupEstimates) report.Table { return r.subtractGroup(groups[1:], reference) }), nil
}

// subtractGroup returns the difference of each of groups from the one named reference, or no rows if there is none.
func (r *Result) subtractGroup(groups []groupEstimates, reference string) report.Table {
	t := report.Table{Name: "differences", Columns: []string{"group", "reference", "class", "uncorrected", "estimate", "low", "high"}}
	base := findGroup(groups, reference)
	for _, g := range groups {
		for k := 0; base.name != "" && g.name != base.name && k < len(r.outcomes); k++ {
			difference := g.getInterval(k).Subtract(base.getInterval(k))
			t.Add(g.name, base.name, r.outcomes[k].name, g.uncorrected[k]-base.uncorrected[k], difference.Value, difference.Low, difference.High)
		}
	}
	return t
}

// BuildBudgetTable returns the number of additional labels at which each interval is expected to be width wide, from
// its low to its high bound. labelCost is the price of one label, or zero if unknown.
func (r *Result) BuildBudgetTable(width, labelCost float64) (report.Table, error) {
	if !(width > 0) || !(labelCost >= 0) {
		return report.Table{}, annotation.Errorf(annotation.ErrInvalid, "a budget needs a width above 0 and a cost of at least 0, not %g and %g",
			width, labelCost)
	}
	return r.buildPeriodTable(r.periods, func(groups []groupEstimates) report.Table { return r.planLabels(groups, width, labelCost) }), nil
}

func (r *Result) planLabels(groups []groupEstimates, width, labelCost float64) report.Table {
	t := report.Table{Name: "budget", Columns: []string{"group", "class", "n", "n_labelled", "width", "more_labels", "cost", "note"}}
	for _, g := range groups {
		for k, o := range r.outcomes {
			row := []any{g.name, o.name, len(g.indexes), len(g.labels), g.getInterval(k).Width(), nil, nil, "too few labels to plan from"}
			if g.means != nil {
				labelCount, isAttainable := g.means[k].PlanLabels(width)
				row[5], row[7] = labelCount-len(g.labels), ""
				if labelCost > 0 {
					row[6] = math.Round(100*labelCost*float64(labelCount-len(g.labels))) / 100
				}
				if !isAttainable {
					row[7] = "wider even with every item labelled"
				}
			}
			t.Add(row...)
		}
	}
	return t
}
