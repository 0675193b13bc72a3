package estimation

import (
	"math"
	"sort"

	"gonum.org/v1/gonum/stat"
)

// Method selects the weight on the predictions.
type Method int

// The methods of [EstimateMean].
const (
	Tuned      Method = iota // PPI++: the weight from 0 to 1 that minimizes the variance
	Untuned                  // the original prediction-powered inference: weight 1
	LabelsOnly               // weight 0
)

// Event counts at which the corrections of [Mean.buildInterval] have half their weight.
const (
	skewHalfEventCount       = 100
	continuityHalfEventCount = 20
)

// MeanOptions configures [EstimateMean]. The zero value gives a 95% PPI++ interval for a share.
type MeanOptions struct {
	Level    float64 // zero for DefaultLevel
	Min, Max float64 // the range of a label's value; both zero for 0 to 1
	Method   Method
}

// Mean is the estimate of a share or of a mean score.
type Mean struct {
	Interval
	// PredictionWeight is the coefficient of the difference between the mean prediction of all items and that of the sample.
	PredictionWeight float64
	// EquivalentLabels is the number of labels that would give the same variance without predictions.
	// It is NaN if either variance is zero.
	EquivalentLabels float64

	options               MeanOptions
	itemCount, labelCount int
	effectiveLabelCount   float64 // Kish's effective sample size
	eventCount            float64
	sampleVariance        float64 // decreases with the number of labels
	populationVariance    float64 // decreases with the number of items
	// lowSlope and highSlope are the increase of sampleVariance per unit that the true mean is below or above Value.
	lowSlope, highSlope float64
}

// EstimateMean estimates the mean label of all items. predictions has one value for each item, labelled or not, such
// as a class probability. The error wraps [ErrTooFewLabels] if there are fewer than [MinLabels] labels.
func EstimateMean(predictions []float64, labels []Label, o MeanOptions) (Mean, error) {
	weights, err := normalizeWeights(predictions, labels)
	if err != nil {
		return Mean{}, err
	}
	o.Level, err = resolveLevel(o.Level)
	if err != nil {
		return Mean{}, err
	}
	if o.Min == 0 && o.Max == 0 {
		o.Max = 1
	}
	values, sampled := make([]float64, len(labels)), make([]float64, len(labels))
	for j, label := range labels {
		if !(o.Min <= label.Value && label.Value <= o.Max) {
			return Mean{}, invalidf("label %d is %g, outside the range %g to %g", j, label.Value, o.Min, o.Max)
		}
		values[j], sampled[j] = label.Value, predictions[label.Index]
	}
	m := Mean{options: o, itemCount: len(predictions), labelCount: len(labels)}
	m.fit(predictions, sampled, values, weights)
	m.Interval = m.buildInterval(1)
	return m, nil
}

// fit sets every field of m but Low and High. sampled, values and weights have one element per label.
func (m *Mean) fit(predictions, sampled, values, weights []float64) {
	predictionMean, predictionVariance := stat.PopMeanVariance(predictions, nil)
	sampledMean, valueMean := stat.Mean(sampled, weights), stat.Mean(values, weights)
	var covariance, sampledVariance, squaredWeights, labelsOnlyVariance float64
	for j, weight := range weights {
		prediction, value := weight*(sampled[j]-sampledMean), weight*(values[j]-valueMean)
		covariance += prediction * value
		sampledVariance += prediction * prediction
		labelsOnlyVariance += value * value
		squaredWeights += weight * weight
	}
	itemCount, labelCount := float64(m.itemCount), float64(m.labelCount)
	const constantVariance = 1e-20 // rounding error
	switch {
	case m.options.Method == LabelsOnly || m.itemCount == m.labelCount:
	case m.options.Method == Untuned:
		m.PredictionWeight = itemCount / (itemCount - labelCount)
	case sampledVariance > constantVariance:
		m.PredictionWeight = max(0, min(1, covariance/sampledVariance))
	}
	beta := m.PredictionWeight
	m.Value = max(m.options.Min, min(m.options.Max, valueMean+beta*(predictionMean-sampledMean)))
	m.effectiveLabelCount = 1 / squaredWeights

	var sums influenceSums
	var residualCovariance float64
	for j, weight := range weights {
		residual := values[j] - valueMean - beta*(sampled[j]-sampledMean)
		sums.add(weight * residual)
		residualCovariance += weight * residual * (sampled[j] - sampledMean)
		down, up := m.options.Min-values[j], m.options.Max-values[j]
		m.lowSlope += weight * weight * down * (down + 2*residual)
		m.highSlope += weight * weight * up * (up + 2*residual)
	}
	m.lowSlope = normalizeSlope(m.lowSlope, valueMean-m.options.Min)
	m.highSlope = normalizeSlope(m.highSlope, m.options.Max-valueMean)
	const zeroVariance = 1e-24 // rounding error
	if sums.squares >= zeroVariance {
		m.eventCount = sums.countEvents()
	}
	m.sampleVariance = sums.squares
	m.populationVariance = beta * (beta*predictionVariance + 2*residualCovariance) / itemCount
	m.EquivalentLabels = math.NaN()
	if m.eventCount > 0 && labelsOnlyVariance > constantVariance {
		m.EquivalentLabels = labelCount * labelsOnlyVariance / (m.sampleVariance + m.populationVariance)
	}
}

// normalizeSlope divides a variance increase by the distance that the mean moves, or returns 0 if it cannot move.
func normalizeSlope(varianceIncrease, distance float64) float64 {
	if distance < 1e-12 {
		return 0
	}
	return varianceIncrease / distance
}

// buildInterval returns the interval for a sample that is sizeFactor times as large, with the same distribution.
//
// It is a score interval: each bound uses the variance that the estimate would have if the bound were the true mean,
// because a random fraction of the labels were at that end of their range. Without predictions that is Wilson's interval.
// With them, it stays valid if the sample contains none of the classifier's rare errors.
func (m Mean) buildInterval(sizeFactor float64) Interval {
	effectiveCount, eventCount := m.effectiveLabelCount*sizeFactor, m.eventCount*sizeFactor
	variance := max(0, m.sampleVariance/sizeFactor+m.populationVariance)
	if m.PredictionWeight > 0 {
		variance *= effectiveCount / max(1, effectiveCount-2)
	}
	critical := computeCriticalValue(m.options.Level, math.Inf(1))
	skewFactor := critical * critical * computeCorrectionWeight(eventCount, skewHalfEventCount)
	continuity := computeCorrectionWeight(eventCount, continuityHalfEventCount) * (m.options.Max - m.options.Min) / (2 * effectiveCount)
	// The distance d to a bound solves d² = critical² × variance + skewFactor × (slope × d - d² / effectiveCount).
	solveDistance := func(slope float64) float64 {
		a, b := 1+skewFactor/effectiveCount, skewFactor*slope/sizeFactor
		return (b+math.Sqrt(b*b+4*a*critical*critical*variance))/(2*a) + continuity
	}
	return Interval{
		Value: m.Value,
		Low:   max(m.options.Min, m.Value-solveDistance(m.lowSlope)),
		High:  min(m.options.Max, m.Value+solveDistance(m.highSlope)),
	}
}

// PlanLabels returns the total number of labels, sampled like the current ones, at which the interval is expected to
// be no wider than width. It is at least the current number. ok is false if labelling every item is not enough.
func (m Mean) PlanLabels(width float64) (labelCount int, ok bool) {
	additionalCount := sort.Search(m.itemCount-m.labelCount+1, func(additionalCount int) bool {
		return m.buildInterval(float64(m.labelCount+additionalCount)/float64(m.labelCount)).Width() <= width
	})
	return min(m.itemCount, m.labelCount+additionalCount), m.labelCount+additionalCount <= m.itemCount
}
