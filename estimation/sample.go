package estimation

import (
	"cmp"
	"errors"
	"math"

	"gonum.org/v1/gonum/stat/distuv"

	"hearsay/annotation"
)

// MinLabels is the minimum number of labels for an estimate.
const MinLabels = 10

// DefaultLevel is the confidence level that a zero Level selects.
const DefaultLevel = 0.95

// ErrTooFewLabels is wrapped by the error for a sample that cannot support an interval.
var ErrTooFewLabels = errors.New("too few labels")

// Label is the label of one randomly sampled item. The item's prediction must not come from a model trained on this label.
type Label struct {
	Index  int     // of the item in the predictions
	Value  float64 // 0 or 1 for a share
	Weight float64 // proportional to the inverse of the item's inclusion probability; zero means 1
}

// Interval is a point estimate with its confidence interval.
type Interval struct{ Value, Low, High float64 }

// Width returns High - Low.
func (i Interval) Width() float64 { return i.High - i.Low }

// Contains reports whether value is within [Low, High].
func (i Interval) Contains(value float64) bool { return i.Low <= value && value <= i.High }

// Subtract returns the interval of i - other for independent estimates, such as those of disjoint groups. It combines
// the half-widths on each side in quadrature (Newcombe's method), which retains the asymmetry of a rare class's interval.
func (i Interval) Subtract(other Interval) Interval {
	difference := i.Value - other.Value
	return Interval{
		Value: difference,
		Low:   difference - math.Hypot(i.Value-i.Low, other.High-other.Value),
		High:  difference + math.Hypot(i.High-i.Value, other.Value-other.Low),
	}
}

func invalidf(format string, args ...any) error {
	return annotation.Errorf(annotation.ErrInvalid, format, args...)
}

func isFinite(value float64) bool { return !math.IsNaN(value) && !math.IsInf(value, 0) }

// resolveLevel validates level and applies its default.
func resolveLevel(level float64) (float64, error) {
	level = cmp.Or(level, DefaultLevel)
	if !(level > 0 && level < 1) {
		return 0, invalidf("the confidence level must be between 0 and 1, not %g", level)
	}
	return level, nil
}

// normalizeWeights validates the inputs of an estimator and returns the weights of labels, scaled to sum to 1.
func normalizeWeights(predictions []float64, labels []Label) ([]float64, error) {
	for i, prediction := range predictions {
		if !isFinite(prediction) {
			return nil, invalidf("prediction %d is %g, expected a finite number", i, prediction)
		}
	}
	weights, isLabelled, total := make([]float64, len(labels)), make([]bool, len(predictions)), 0.0
	for j, label := range labels {
		switch {
		case label.Index < 0 || label.Index >= len(predictions):
			return nil, invalidf("label %d has index %d, but there are %d predictions", j, label.Index, len(predictions))
		case isLabelled[label.Index]:
			return nil, invalidf("item %d has more than one label", label.Index)
		case !isFinite(label.Value) || !isFinite(label.Weight) || label.Weight < 0:
			return nil, invalidf("label %d has value %g and weight %g, expected finite numbers and no negative weight",
				j, label.Value, label.Weight)
		}
		isLabelled[label.Index] = true
		weights[j] = cmp.Or(label.Weight, 1)
		total += weights[j]
	}
	if len(labels) < MinLabels {
		return nil, invalidf("%w: %d, and an estimate needs %d", ErrTooFewLabels, len(labels), MinLabels)
	}
	for j := range weights {
		weights[j] /= total
	}
	return weights, nil
}

// influenceSums accumulates the powers of the labels' contributions to an estimate's error.
type influenceSums struct{ squares, fourthPowers float64 }

func (s *influenceSums) add(influence float64) {
	s.squares += influence * influence
	s.fourthPowers += influence * influence * influence * influence
}

// countEvents returns the effective number of labels that the variance estimate rests on. For a rare class or an
// accurate classifier, it is about the number of positives or of errors.
func (s influenceSums) countEvents() float64 {
	if s.fourthPowers == 0 {
		return 0
	}
	return s.squares * s.squares / s.fourthPowers
}

// computeCorrectionWeight returns the weight of a small-sample correction: 1 for no events, 1/2 at halfEventCount, and
// tending to 0, so that large samples get the normal interval of PPI++.
func computeCorrectionWeight(eventCount, halfEventCount float64) float64 {
	ratio := eventCount / halfEventCount
	return 1 / (1 + ratio*ratio)
}

// computeCriticalValue returns the two-sided Student's t quantile for level. degreesOfFreedom may be infinite.
func computeCriticalValue(level, degreesOfFreedom float64) float64 {
	if degreesOfFreedom > 1e6 {
		return distuv.UnitNormal.Quantile((1 + level) / 2)
	}
	return distuv.StudentsT{Sigma: 1, Nu: max(1, degreesOfFreedom)}.Quantile((1 + level) / 2)
}
