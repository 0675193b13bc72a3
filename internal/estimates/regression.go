package estimates

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"hearsay/annotation"
	"hearsay/estimation"
	"hearsay/internal/report"
	"hearsay/internal/stage"
	"hearsay/internal/tabular"
)

// maxTerms is the maximum number of coefficients of a regression.
const maxTerms = 60

// term is one column of a design matrix.
type term struct {
	name     string
	getValue func(index int32) float64
}

var interceptTerm = term{"intercept", func(int32) float64 { return 1 }}

// buildDesignMatrix returns nil if g has no items.
func buildDesignMatrix(g group, terms []term) *mat.Dense {
	if len(g.indexes) == 0 {
		return nil
	}
	matrix := mat.NewDense(len(g.indexes), len(terms), nil)
	for i, index := range g.indexes {
		for k, t := range terms {
			matrix.Set(i, k, t.getValue(index))
		}
	}
	return matrix
}

// regressGroup regresses o on matrix, which has a row for each item of g.
func (d *Data) regressGroup(g group, matrix *mat.Dense, o outcome, options estimation.RegressionOptions) (estimation.Regression, error) {
	if matrix == nil {
		return estimation.Regression{}, annotation.Errorf(annotation.ErrInvalid, "%w: 0", estimation.ErrTooFewLabels)
	}
	values := d.gatherPredictions(g).computeValues(o)
	return estimation.Regress(matrix, values.expected, values.labels, options)
}

// BuildTrendTable returns the least-squares slope of each outcome on time, per period if the items are grouped by one.
// Otherwise the slope is per year. Each group has its own. It notes the slopes that cannot be estimated.
func (r *Result) BuildTrendTable(env stage.Env) (report.Table, error) {
	t := report.Table{
		Name:    "trends",
		Columns: []string{"group", "class", "per", "n", "n_labelled", "uncorrected", "estimate", "low", "high", "p"},
	}
	if !r.design.hasTimes() {
		return t, r.design.newNoTimesError()
	}
	unit, groups, times := cmp.Or(r.period, "year"), r.groups, r.design.times
	if r.design.isPeriod(r.options.By) {
		unit, groups = r.options.By, groups[:1]
	}
	periodDays := daysPerPeriod[unit]
	getOffset := func(index int32) float64 { return float64(times[index]) / secondsPerDay / periodDays }
	listOffsets := func(g group) []float64 {
		offsets := make([]float64, len(g.indexes))
		for i, index := range g.indexes {
			offsets[i] = getOffset(index)
		}
		return offsets
	}
	var failures []string
	for _, estimates := range groups {
		g := r.design.selectItems(estimates.group, func(index int32) bool { return times[index] != noTime })
		if len(g.indexes) == 0 {
			continue
		}
		// Time is standardized, because the prediction weight is tuned for the sum of the coefficients' variances.
		centre, deviation := stat.PopMeanStdDev(listOffsets(g), nil)
		timeTerm := term{"time", func(index int32) float64 { return (getOffset(index) - centre) / deviation }}
		fitted, predicted := r.design.splitForRegression(g)
		matrix, offsets := buildDesignMatrix(fitted, []term{interceptTerm, timeTerm}), listOffsets(predicted)
		for _, o := range r.outcomes {
			_, uncorrected := stat.LinearRegression(offsets, r.design.gatherPredictions(predicted).computeValues(o).uncorrected, nil, false)
			row := []any{g.name, o.name, unit, len(g.indexes), len(fitted.labels), uncorrected, nil, nil, nil, nil}
			fit, err := r.design.regressGroup(fitted, matrix, o, estimation.RegressionOptions{Level: r.options.Level})
			if err == nil {
				slope := fit.Coefficients[1]
				copy(row[6:], []any{slope.Value / deviation, slope.Low / deviation, slope.High / deviation, slope.P})
			} else {
				failures = append(failures, g.name+" ("+o.name+")")
			}
			t.Add(row...)
		}
	}
	if failures != nil {
		t.Note = fmt.Sprintf("A slope needs %d labels that differ in class and in time. There is none for: %s.",
			2*estimation.MinLabels, report.JoinTruncated(failures))
		env.Notef("%s", t.Note)
	}
	return t, nil
}

// BuildRegressionTable regresses each outcome on Options.Covariates. A logistic regression omits the mean score. It
// notes the outcomes that cannot be regressed, and fails if none can.
func (r *Result) BuildRegressionTable(env stage.Env, isLogistic bool) (report.Table, error) {
	t := report.Table{Name: "regression", Columns: []string{"class", "term", "uncorrected", "estimate", "se", "low", "high", "p"}}
	g, terms, err := r.buildTerms(env)
	if err != nil {
		return t, err
	}
	fitted, predicted := r.design.splitForRegression(g)
	matrix, options := buildDesignMatrix(fitted, terms), estimation.RegressionOptions{Level: r.options.Level, Logistic: isLogistic}
	predictedMatrix := matrix
	if !slices.Equal(predicted.indexes, fitted.indexes) {
		predictedMatrix = buildDesignMatrix(predicted, terms)
	}
	var failures []error
	for _, o := range r.outcomes {
		if isLogistic && o.name == ScoreClass {
			continue
		}
		fit, err := r.design.regressGroup(fitted, matrix, o, options)
		if err != nil {
			failures = append(failures, fmt.Errorf("no regression of class %s: %w", o.name, err))
			continue
		}
		predictions := r.design.gatherPredictions(predicted).computeValues(o).uncorrected
		uncorrected := regressUncorrected(predictedMatrix, len(terms), predictions, options)
		for k, c := range fit.Coefficients {
			t.Add(o.name, terms[k].name, uncorrected[k], c.Value, c.StandardError, c.Low, c.High, c.P)
		}
	}
	if t.Rows == nil {
		return t, failures[0]
	}
	for _, failure := range failures {
		env.Notef("%v", failure)
	}
	return t, nil
}

// regressUncorrected returns the coefficients that result from treating predictions as labels, or NaN if the fit fails.
func regressUncorrected(matrix *mat.Dense, termCount int, predictions []float64, o estimation.RegressionOptions) []float64 {
	coefficients := slices.Repeat([]float64{math.NaN()}, termCount)
	if matrix == nil {
		return coefficients
	}
	labels := make([]estimation.Label, len(predictions))
	for i, prediction := range predictions {
		labels[i] = estimation.Label{Index: i, Value: prediction}
	}
	fit, _ := estimation.Regress(matrix, predictions, labels, o) // A failed fit has no coefficients.
	for k, coefficient := range fit.Coefficients {
		coefficients[k] = coefficient.Value
	}
	return coefficients
}

// buildTerms returns the items that have every covariate, and the terms of their design matrix.
func (r *Result) buildTerms(env stage.Env) (group, []term, error) {
	g, covariates := r.groups[0].group, make([]covariate, len(r.options.Covariates))
	for i, name := range r.options.Covariates {
		column, _, err := r.design.findFactor(name, r.design.zone)
		if err != nil {
			return g, nil, err
		}
		numbers, err := tabular.ParseNumbers(column.names, r.options.DecimalMark)
		if err != nil {
			return g, nil, fmt.Errorf("%s: %w", name, err)
		}
		covariates[i] = covariate{column, name, numbers}
		g = r.design.selectItems(g, covariates[i].hasValue)
		if len(g.indexes) == 0 {
			return g, nil, annotation.Errorf(annotation.ErrInvalid, "no item has a value for %q and every covariate before it", name)
		}
	}
	if omittedCount := len(r.groups[0].indexes) - len(g.indexes); omittedCount > 0 {
		env.Notef("The regression leaves out %s with a missing covariate.", report.FormatPlural(omittedCount, "item"))
	}
	terms := []term{interceptTerm}
	for _, c := range covariates {
		terms = append(terms, c.encode(env, g)...)
		if len(terms) > maxTerms {
			return g, nil, annotation.Errorf(annotation.ErrInvalid,
				"a regression has at most %d terms, and the values of %q, which are not all numbers, make %d", maxTerms, c.name, len(terms))
		}
	}
	return g, terms, nil
}

// covariate is a column that a regression uses.
type covariate struct {
	*factor
	name    string
	numbers []float64 // by code, and NaN for a missing value; nil if the column is categorical
}

func (c covariate) hasValue(index int32) bool {
	if c.numbers != nil {
		return !math.IsNaN(c.numbers[c.codes[index]])
	}
	return c.names[c.codes[index]] != ""
}

// encode returns one term for a numeric column, and otherwise an indicator for each value in g but the first.
func (c covariate) encode(env stage.Env, g group) (terms []term) {
	if c.numbers != nil {
		return []term{{c.name, func(index int32) float64 { return c.numbers[c.codes[index]] }}}
	}
	isUsed := make([]bool, len(c.names))
	for _, index := range g.indexes {
		isUsed[c.codes[index]] = true
	}
	levels := slices.DeleteFunc(slices.Clone(c.names), func(level string) bool { return !isUsed[c.codesByName[level]] })
	slices.SortFunc(levels, compareNames)
	env.Notef("The terms of %s are relative to %q.", c.name, levels[0])
	for _, level := range levels[1:] {
		code := c.codesByName[level]
		terms = append(terms, term{c.name + "=" + level, func(index int32) float64 {
			if c.codes[index] == code {
				return 1
			}
			return 0
		}})
	}
	return terms
}
