package estimation

import (
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

const (
	// MinAltTestInstances is the number of different items that an annotator needs to be compared with the model.
	MinAltTestInstances = 30
	// MinAltTestAnnotators is the number of compared annotators below which the test's authors consider it unreliable.
	MinAltTestAnnotators = 3
	// DefaultEpsilon is the cost-benefit allowance that the test's authors recommend for crowd workers.
	DefaultEpsilon = 0.1

	altTestFalseDiscoveryRate = 0.05
)

// Answer is one annotator's answer: a score for an ordinal question, and any code for a nominal one.
type Answer struct {
	Annotator string
	Value     float64
}

// Instance is one item and question that both the model and humans answered.
type Instance struct {
	Item      string // shared by the instances of one item's questions; empty if it has only this one
	Model     float64
	Humans    []Answer // at most one per annotator
	IsOrdinal bool
}

// AltTest is the result of [RunAltTest].
type AltTest struct {
	Annotators int // the number compared with the model
	// WinningRate is the fraction of those annotators that the model can replace.
	WinningRate float64
	// AdvantageProbability is the fraction of instances on which the model is at least as good, averaged over annotators.
	AdvantageProbability float64
}

// HasPassed reports whether the model can replace at least half of the annotators.
func (t AltTest) HasPassed() bool { return t.WinningRate >= 0.5 }

// RunAltTest runs the alternative annotator test of Calderon, Reichart and Dror (2025). It leaves out each annotator in
// turn, and tests whether they agree with the other humans more often than the model does by less than epsilon.
// The error wraps [ErrTooFewLabels] if no annotator has [MinAltTestInstances] items with another human's answer.
func RunAltTest(instances []Instance, epsilon float64) (AltTest, error) {
	if !(epsilon >= 0 && epsilon < 1) {
		return AltTest{}, invalidf("epsilon must be at least 0 and below 1, not %g", epsilon)
	}
	// An outcome is 1 if only the annotator wins the instance, -1 if only the model does, and 0 for a tie.
	outcomes, itemCounts, isCounted := map[string][]float64{}, map[string]int{}, map[[2]string]bool{}
	for _, instance := range instances {
		if len(instance.Humans) < 2 {
			continue
		}
		for i, human := range instance.Humans {
			outcomes[human.Annotator] = append(outcomes[human.Annotator], instance.compareWithModel(i))
			if key := [2]string{human.Annotator, instance.Item}; !isCounted[key] {
				isCounted[key] = instance.Item != ""
				itemCounts[human.Annotator]++
			}
		}
	}
	var result AltTest
	var pValues []float64
	for _, annotator := range slices.Sorted(maps.Keys(outcomes)) {
		values := outcomes[annotator]
		if itemCounts[annotator] < MinAltTestInstances {
			continue
		}
		pValues = append(pValues, testMeanBelow(values, epsilon))
		winCount := floats.Count(func(outcome float64) bool { return outcome <= 0 }, values)
		result.AdvantageProbability += float64(winCount) / float64(len(values))
	}
	if len(pValues) == 0 {
		return AltTest{}, invalidf("%w: no annotator has %d items that the model and another annotator also answered",
			ErrTooFewLabels, MinAltTestInstances)
	}
	result.Annotators = len(pValues)
	result.AdvantageProbability /= float64(len(pValues))
	result.WinningRate = float64(countRejections(pValues)) / float64(len(pValues))
	return result, nil
}

// compareWithModel returns the sign of the model's loss minus that of Humans[heldOut], against the other humans.
func (i Instance) compareWithModel(heldOut int) float64 {
	const tieTolerance = 1e-9
	computeLoss := func(value, reference float64) float64 {
		switch {
		case i.IsOrdinal:
			return (value - reference) * (value - reference)
		case value != reference:
			return 1
		}
		return 0
	}
	var difference float64
	for j, other := range i.Humans {
		if j != heldOut {
			difference += computeLoss(i.Model, other.Value) - computeLoss(i.Humans[heldOut].Value, other.Value)
		}
	}
	if math.Abs(difference) < tieTolerance {
		return 0
	}
	return math.Copysign(1, difference)
}

// testMeanBelow returns the p-value of a one-sided t-test that the mean of values is below limit.
func testMeanBelow(values []float64, limit float64) float64 {
	mean, deviation := stat.MeanStdDev(values, nil)
	switch count := float64(len(values)); {
	case deviation > 0:
		return distuv.StudentsT{Sigma: 1, Nu: count - 1}.CDF((mean - limit) / stat.StdErr(deviation, count))
	case mean < limit:
		return 0
	}
	return 1
}

// countRejections applies the Benjamini-Yekutieli procedure to pValues, which it sorts.
func countRejections(pValues []float64) (rejectionCount int) {
	slices.Sort(pValues)
	var harmonicSum float64
	for i := range pValues {
		harmonicSum += 1 / float64(i+1)
	}
	for i, p := range pValues {
		if p <= altTestFalseDiscoveryRate*float64(i+1)/float64(len(pValues))/harmonicSum {
			rejectionCount = i + 1
		}
	}
	return rejectionCount
}
