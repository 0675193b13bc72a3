package market

import "gonum.org/v1/gonum/floats"

// countEffectiveDates returns the effective number of dates on which a regressor varies. squares holds its sum of
// squares at each date.
func countEffectiveDates(squares []float64) float64 {
	total := floats.Sum(squares)
	return total * total / floats.Dot(squares, squares)
}

// isSparse reports whether a regressor varies on too few dates for the usual power formula: a self-normalised sum of k
// terms is at most √k. squares is as for [countEffectiveDates], with dateCount dates in the sample.
func isSparse(squares []float64, dateCount int) bool {
	const minDates, minDateShare = 30, 0.2 // A normal regressor has a share of a third.
	return countEffectiveDates(squares) < min(minDates, minDateShare*float64(dateCount))
}

// raiseSparseVariance returns robustVariance, the estimated variance of the sum of a slope's scores, raised towards its
// value for equal residual variances if the regressor varies on few dates. The fit then absorbs those dates' residuals.
func raiseSparseVariance(robustVariance, residualVariance float64, squares []float64) float64 {
	const halfWeightDates = 20
	ratio := countEffectiveDates(squares) / halfWeightDates
	return robustVariance + max(0, residualVariance*floats.Sum(squares)-robustVariance)/(1+ratio*ratio)
}
