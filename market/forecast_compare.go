package market

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"
)

// Comparison compares a forecaster with two baselines: the same model without sentiment, and the naive forecast.
type Comparison struct {
	N                                   int // forecasts with a known outcome
	WithScore, WithoutScore, NaiveScore Accuracy

	// PWithout and PNaive test whether the squared errors are smaller than that baseline's: the one-sided
	// Diebold-Mariano test with the correction of Harvey, Leybourne and Newbold.
	PWithout, PNaive float64
	// P tests whether the forecast has predictive value given both baselines, trends, seasonality and the last
	// returns. It is 1 unless the RMSE is below both baselines'. PAdjusted is P adjusted over all forecasters by
	// Holm's method.
	P, PAdjusted float64
}

// Accuracy holds the error measures of a set of forecasts.
type Accuracy struct {
	RMSE    float64 // for probabilities, the square root of the Brier score
	HitRate float64 // the share of the rises and falls that were predicted correctly
}

// Skill returns the relative reduction in mean squared error of the forecasts with sentiment against baseline.
func (c Comparison) Skill(baseline Accuracy) float64 {
	return 1 - c.WithScore.RMSE*c.WithScore.RMSE/(baseline.RMSE*baseline.RMSE)
}

// ComputeCumulativeGain returns, for each session, the cumulative squared error of baseline minus that of f.With.
func (f *Forecast) ComputeCumulativeGain(baseline []float64) []float64 {
	gains, sum := makeNaNs(len(baseline)), 0.0
	for _, t := range f.findScoredRows() {
		sum += f.computeLossDifference(baseline, t)
		gains[t] = sum
	}
	return gains
}

func (f *Forecast) findScoredRows() []int {
	return findCompleteRows(len(f.With), term{f.With, 0}, term{f.Without, 0}, term{f.Outcome, 0})
}

func (f *Forecast) computeLossDifference(baseline []float64, t int) float64 {
	baselineError, modelError := f.Outcome[t]-baseline[t], f.Outcome[t]-f.With[t]
	return baselineError*baselineError - modelError*modelError
}

// compareForecasts sets each forecast's Comparison. overlap is the lag up to which forecast errors may be autocorrelated.
func compareForecasts(forecasts []*Forecast, model seasonalModel, returns []float64, overlap int) {
	for _, f := range forecasts {
		rows := f.findScoredRows()
		f.Comparison = Comparison{
			N:            len(rows),
			WithScore:    f.computeAccuracy(f.With, rows),
			WithoutScore: f.computeAccuracy(f.Without, rows),
			NaiveScore:   f.computeAccuracy(f.Naive, rows),
			PWithout:     f.testDieboldMariano(f.Without, rows, overlap),
			PNaive:       f.testDieboldMariano(f.Naive, rows, overlap),
			P:            1,
		}
		if f.WithScore.RMSE < min(f.WithoutScore.RMSE, f.NaiveScore.RMSE) {
			f.P = f.testEncompassing(model, returns, overlap)
		}
	}
	pValues := mapValues(forecasts, func(f *Forecast) float64 { return f.P })
	for i, adjusted := range adjustHolm(pValues) {
		forecasts[i].PAdjusted = adjusted
	}
}

func (f *Forecast) computeAccuracy(forecasts []float64, rows []int) (a Accuracy) {
	threshold, moveCount := indicator(f.Direction)/2, 0.0
	for _, t := range rows {
		residual := f.Outcome[t] - forecasts[t]
		a.RMSE += residual * residual
		if f.Outcome[t] != threshold {
			a.HitRate += indicator(forecasts[t] > threshold == (f.Outcome[t] > threshold))
			moveCount++
		}
	}
	return Accuracy{math.Sqrt(a.RMSE / float64(len(rows))), a.HitRate / moveCount}
}

// testDieboldMariano returns the one-sided p-value of a t test of the loss differences between baseline and f.With.
func (f *Forecast) testDieboldMariano(baseline []float64, rows []int, overlap int) float64 {
	differences, identical := make([]float64, len(rows)), true
	for i, t := range rows {
		differences[i] = f.computeLossDifference(baseline, t)
		identical = identical && math.Abs(f.With[t]-baseline[t]) <= roundingTolerance*math.Abs(baseline[t])
	}
	sum, n, h := floats.Sum(differences), float64(len(rows)), float64(1+overlap)
	center(differences)
	se := estimateSumSE(differences, overlap)
	if identical || se == 0 {
		return 1
	}
	return distuv.StudentsT{Sigma: 1, Nu: n - 1}.Survival(sum / se * math.Sqrt((n+1-2*h+h*(h-1)/n)/n))
}

// estimateSumSE returns the standard error of the sum of e, whose elements may be autocorrelated up to lag overlap.
func estimateSumSE(e []float64, overlap int) float64 {
	variance := floats.Dot(e, e)
	for lag := 1; lag <= overlap; lag++ {
		variance += 2 * max(0, floats.Dot(e[lag:], e[:len(e)-lag]))
	}
	return math.Sqrt(variance)
}

// testEncompassing returns the p-value of f.With in a regression of the outcome on competing forecasts (Fair and
// Shiller 1990), from a one-sided heteroskedasticity-robust score test. The last returns are controls, since a second
// noisy estimate of their effect would otherwise count as new information.
func (f *Forecast) testEncompassing(model seasonalModel, returns []float64, overlap int) float64 {
	filledReturns := mapValues(returns, func(r float64) float64 {
		if isFinite(r) {
			return r
		}
		return 0
	})
	controls := []term{{f.Without, 0}, {f.Naive, 0}}
	for lag := range stateDepth {
		controls = append(controls, term{filledReturns, lag})
	}
	forecasts, outcomes := model.removeComponent(f.With), model.removeComponent(f.Outcome)
	controls = append(controls, estimateTrend(forecasts, model.cycle).getSlowTerms(0)...)
	controls = append(controls, estimateTrend(winsorise(outcomes), model.cycle).getAllTerms(overlap)...)
	return testPositiveCorrelation(forecasts, outcomes, overlap, controls...)
}
