package estimation_test

import (
	"encoding/csv"
	"errors"
	"math"
	"os"
	"slices"
	"strconv"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"hearsay/annotation"
	"hearsay/estimation"
	"hearsay/internal/testutil/testenv"
)

func parseNumber(t *testing.T, text string) float64 {
	t.Helper()
	number, err := strconv.ParseFloat(text, 64)
	if err != nil {
		t.Fatal(err)
	}
	return number
}

func checkBounds(t *testing.T, name string, actual estimation.Interval, low, high string, tolerance float64) {
	t.Helper()
	difference := max(math.Abs(actual.Low-parseNumber(t, low)), math.Abs(actual.High-parseNumber(t, high)))
	t.Logf("%s differs by %.5f", name, difference)
	if !(difference <= tolerance) {
		t.Errorf("%s: got %+v, expected %s to %s", name, actual, low, high)
	}
}

func TestMeansMatchPPIPython(t *testing.T) {
	var d draw
	for i, row := range testenv.SharedCSV(t, "reference/estimation/sentfin-positive.csv") {
		d.predictions = append(d.predictions, parseNumber(t, row["prediction"]))
		if row["label"] != "" {
			d.labels = append(d.labels, estimation.Label{Index: i, Value: parseNumber(t, row["label"])})
		}
	}
	methods := map[string]estimation.Method{"labels_only": estimation.LabelsOnly, "ppi": estimation.Untuned, "ppi_plus_plus": estimation.Tuned}
	for _, row := range testenv.SharedCSV(t, "reference/estimation/sentfin-positive-intervals.csv") {
		actual := mustEstimate(t, d, estimation.MeanOptions{Method: methods[row["method"]]})
		checkBounds(t, row["method"], actual.Interval, row["low"], row["high"], 1e-3)
	}
}

// simulateRegression returns the same data as testdata/regression.py.
func simulateRegression() (*mat.Dense, draw) {
	const itemCount, labelCount = 5000, 600
	state := int64(1)
	drawUniform := func() float64 {
		state = state * 48271 % math.MaxInt32
		return float64(state) / math.MaxInt32
	}
	drawBernoulli := func(probability float64) float64 { return map[bool]float64{true: 1}[drawUniform() < probability] }
	covariates, d := mat.NewDense(itemCount, 3, nil), draw{}
	for i := range itemCount {
		x, group := 4*drawUniform()-2, drawBernoulli(0.4)
		covariates.SetRow(i, []float64{1, x, group})
		value := drawBernoulli(1 / (1 + math.Exp(0.5-0.6*x-0.8*group)))
		d.predictions = append(d.predictions, math.Abs(value-drawBernoulli(0.05+0.15*group)))
		if i < labelCount {
			d.labels = append(d.labels, estimation.Label{Index: i, Value: value})
		}
	}
	return covariates, d
}

func TestRegressionsMatchPPIPython(t *testing.T) {
	file, err := os.Open("testdata/regression.csv")
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	rows, err := csv.NewReader(file).ReadAll()
	if err != nil || len(rows) != 7 {
		t.Fatal(len(rows), err)
	}
	covariates, d := simulateRegression()
	for _, row := range rows[1:] {
		fit, err := estimation.Regress(covariates, d.predictions, d.labels, estimation.RegressionOptions{Logistic: row[0] == "logistic"})
		if err != nil {
			t.Fatal(err)
		}
		// The small-sample correction widens an interval slightly.
		actual := fit.Coefficients[int(parseNumber(t, row[1]))].Interval
		checkBounds(t, row[0]+" "+row[1], actual, row[2], row[3], 0.01*actual.Width())
	}
}

func TestIntervalsDoNotDependOnTheUnitOfACovariate(t *testing.T) {
	covariates, d := simulateRegression()
	column := mat.Col(nil, 1, covariates)
	var widths []float64
	for _, unit := range []float64{1e3, 1e13} {
		covariates.SetCol(1, floats.ScaleTo(make([]float64, len(column)), unit, column))
		fit, err := estimation.Regress(covariates, d.predictions, d.labels, estimation.RegressionOptions{})
		if err != nil {
			t.Fatal(err)
		}
		widths = append(widths, unit*fit.Coefficients[1].Width())
	}
	if math.Abs(widths[1]/widths[0]-1) > 1e-3 {
		t.Errorf("the widths in the original unit are %g, expected equal values", widths)
	}
}

func TestInvalidInputIsRejected(t *testing.T) {
	covariates, d := simulateRegression()
	for name, label := range map[string]estimation.Label{
		"index": {Index: 5000}, "duplicate": {Index: 0}, "range": {Index: 700, Value: 2}, "weight": {Index: 700, Weight: -1},
	} {
		_, err := estimation.EstimateMean(d.predictions, append(slices.Clone(d.labels), label), estimation.MeanOptions{})
		if !errors.Is(err, annotation.ErrInvalid) {
			t.Errorf("%s: got %v", name, err)
		}
	}
	if _, err := estimation.EstimateMean(d.predictions, d.labels[:9], estimation.MeanOptions{}); !errors.Is(err, estimation.ErrTooFewLabels) {
		t.Errorf("9 labels: got %v", err)
	}
	separating := make([]float64, len(d.predictions))
	for _, label := range d.labels {
		separating[label.Index] = label.Value
	}
	for name, column := range map[string][]float64{"collinear": mat.Col(nil, 1, covariates), "separating": separating} {
		covariates.SetCol(2, column)
		_, err := estimation.Regress(covariates, d.predictions, d.labels, estimation.RegressionOptions{Logistic: true})
		if !errors.Is(err, annotation.ErrInvalid) {
			t.Errorf("%s covariate: got %v", name, err)
		}
	}
}
