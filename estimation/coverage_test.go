package estimation_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"hearsay/estimation"
)

const (
	drawCount   = 1000
	minCoverage = 0.93
)

// scenario simulates groups that are consecutive periods. The share and the classifier's bias change linearly between them.
type scenario struct {
	name                  string
	firstShare, lastShare float64
	separation            float64 // of the classes' mean logits, in standard deviations; 0 for a useless classifier
	isHard                bool    // predictions are 0 or 1
	sizes                 []int
	labelsPerGroup        int
}

type draw struct {
	predictions []float64
	labels      []estimation.Label
}

func (s scenario) getShare(group int) float64 {
	return s.firstShare + (s.lastShare-s.firstShare)*float64(group)/float64(max(1, len(s.sizes)-1))
}

// simulateGroup returns one group's items. They are independent, so the first labelsPerGroup are a random sample.
func (s scenario) simulateGroup(random *rand.Rand, group int) draw {
	size := s.sizes[group]
	d := draw{predictions: make([]float64, size)}
	bias := -0.6 + 1.2*float64(group)/float64(len(s.sizes))
	for i := range size {
		value := 0.0
		if random.Float64() < s.getShare(group) {
			value = 1
		}
		d.predictions[i] = 1 / (1 + math.Exp(-2*(s.separation*(value-0.5)+bias+random.NormFloat64())))
		if s.isHard {
			d.predictions[i] = math.Round(d.predictions[i])
		}
		if i < s.labelsPerGroup {
			d.labels = append(d.labels, estimation.Label{Index: i, Value: value, Weight: float64(size) / float64(s.labelsPerGroup)})
		}
	}
	return d
}

func mustEstimate(t *testing.T, d draw, o estimation.MeanOptions) estimation.Mean {
	t.Helper()
	mean, err := estimation.EstimateMean(d.predictions, d.labels, o)
	if err != nil {
		t.Fatal(err)
	}
	return mean
}

func TestIntervalsCoverInStratifiedSamples(t *testing.T) {
	sizes := []int{150, 300, 900, 450}
	for _, s := range []scenario{
		{"drifting bias", 0.25, 0.5, 1.5, false, sizes, 50},
		{"drifting bias, hard labels", 0.25, 0.5, 1.5, true, sizes, 50},
		{"accurate classifier", 0.25, 0.5, 4.5, true, sizes, 50},
		{"rare class", 0.02, 0.02, 2, false, sizes, 50},
		{"rare class, accurate classifier", 0.01, 0.04, 5, true, sizes, 50},
		{"useless classifier", 0.1, 0.5, 0, false, sizes, 50},
		{"minimum sample", 0.1, 0.5, 2, false, sizes, estimation.MinLabels},
	} {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			random, coverage := rand.New(rand.NewPCG(1, 2)), map[string]float64{}
			for range drawCount {
				for name, isCovered := range checkCoverage(t, s, random) {
					coverage[name] += map[bool]float64{true: 1.0 / drawCount}[isCovered]
				}
			}
			t.Log(coverage)
			for name, rate := range coverage {
				if rate < minCoverage {
					t.Errorf("%s: coverage %.3f, expected at least %g", name, rate, minCoverage)
				}
			}
		})
	}
}

// checkCoverage simulates s once, and reports whether each interval contains its true value.
func checkCoverage(t *testing.T, s scenario, random *rand.Rand) map[string]bool {
	isCovered := map[string]bool{}
	var all draw
	var groups []estimation.Mean
	var covariates []float64
	var expectedTotal float64
	for group, size := range s.sizes {
		d := s.simulateGroup(random, group)
		groups = append(groups, mustEstimate(t, d, estimation.MeanOptions{}))
		isCovered[fmt.Sprint("group ", group)] = groups[group].Contains(s.getShare(group))
		for _, label := range d.labels {
			label.Index += len(all.predictions)
			all.labels = append(all.labels, label)
		}
		all.predictions = append(all.predictions, d.predictions...)
		for range size {
			covariates = append(covariates, 1, float64(group)-1.5)
		}
		expectedTotal += s.getShare(group) * float64(size)
	}
	isCovered["all"] = mustEstimate(t, all, estimation.MeanOptions{}).Contains(expectedTotal / float64(len(all.predictions)))
	isCovered["difference"] = groups[3].Subtract(groups[0].Interval).Contains(s.lastShare - s.firstShare)
	// A sample without a positive label gives an error, which is not a false interval.
	trend, err := estimation.Regress(mat.NewDense(len(all.predictions), 2, covariates), all.predictions, all.labels,
		estimation.RegressionOptions{})
	isCovered["slope"] = err != nil || trend.Coefficients[1].Contains(s.getShare(1)-s.getShare(0))
	return isCovered
}

func TestUselessPredictionsCostUnderThreePercent(t *testing.T) {
	for _, labelCount := range []int{50, 1000} {
		s, random := scenario{firstShare: 0.35, sizes: []int{2000}, labelsPerGroup: labelCount}, rand.New(rand.NewPCG(3, 4))
		var width, labelsOnlyWidth float64
		for range drawCount {
			d := s.simulateGroup(random, 0)
			width += mustEstimate(t, d, estimation.MeanOptions{}).Width()
			labelsOnlyWidth += mustEstimate(t, d, estimation.MeanOptions{Method: estimation.LabelsOnly}).Width()
		}
		normalWidth := drawCount * 2 * 1.96 * math.Sqrt(0.35*0.65/float64(labelCount))
		t.Logf("%d labels: %.4f of the labels-only width, %.4f of the normal interval's", labelCount, width/labelsOnlyWidth, width/normalWidth)
		if width > 1.03*min(labelsOnlyWidth, normalWidth) {
			t.Errorf("%d labels: total width %g, labels only %g, normal interval %g", labelCount, width, labelsOnlyWidth, normalWidth)
		}
	}
}

func TestPlannedLabelsGiveTheRequestedWidth(t *testing.T) {
	s, random := scenario{firstShare: 0.3, separation: 2, sizes: []int{20_000}, labelsPerGroup: 500}, rand.New(rand.NewPCG(5, 6))
	pilot := mustEstimate(t, s.simulateGroup(random, 0), estimation.MeanOptions{})
	var ok bool
	s.labelsPerGroup, ok = pilot.PlanLabels(0.03)
	if width := mustEstimate(t, s.simulateGroup(random, 0), estimation.MeanOptions{}).Width(); !ok || math.Abs(width-0.03) > 0.003 {
		t.Errorf("%d labels give width %g, expected 0.03", s.labelsPerGroup, width)
	}
	if count, ok := pilot.PlanLabels(0.5); !ok || count != 500 {
		t.Errorf("a width that is already met needs %d labels, expected the current 500", count)
	}
	if count, ok := pilot.PlanLabels(0.001); ok || count != 20_000 {
		t.Errorf("an unattainable width gives %d, %t", count, ok)
	}
}

func TestAttenuationMatchesTheCorrelationOfTheTwoSeries(t *testing.T) {
	const periodCount, itemsPerPeriod = 2000, 10
	random := rand.New(rand.NewPCG(7, 8))
	var d draw
	var periods []int32
	labelled, predicted := make([]float64, periodCount), make([]float64, periodCount)
	for period := range periodCount {
		level := 0.3 * random.NormFloat64()
		for i := range itemsPerPeriod {
			value := level + random.NormFloat64()
			prediction := 0.5*value + 0.7*random.NormFloat64()
			if i == 0 {
				d.labels = append(d.labels, estimation.Label{Index: len(periods), Value: value})
			}
			d.predictions, periods = append(d.predictions, prediction), append(periods, int32(period))
			labelled[period] += value
			predicted[period] += prediction
		}
	}
	actual, err := estimation.EstimateAttenuation(d.predictions, d.labels, periods, periodCount)
	expected := stat.Correlation(labelled, predicted, nil)
	if err != nil || math.Abs(actual.Correlation-expected) > 0.04 || math.Abs(actual.Slope-0.5) > 0.05 {
		t.Errorf("got %+v, %v; expected correlation %g and slope 0.5", actual, err, expected)
	}
}

// A sandwich variance sees no error in a category whose few labels happen to agree with their predictions.
func TestCoefficientsThatRestOnFewLabelsCover(t *testing.T) {
	const itemCount, labelCount, baseShare, effect = 500, 150, 0.3, 0.2
	newIndicator := func(rareLabelCount int) func(*rand.Rand, int) float64 {
		return func(random *rand.Rand, i int) float64 {
			return map[bool]float64{true: 1}[i < rareLabelCount || i >= labelCount && random.Float64() < 0.04]
		}
	}
	for name, drawCovariate := range map[string]func(random *rand.Rand, index int) float64{
		"1 label": newIndicator(1), "2 labels": newIndicator(2), "3 labels": newIndicator(3), "8 labels": newIndicator(8),
		"heavy tail": func(random *rand.Rand, _ int) float64 { return min(1, math.Exp(2*random.NormFloat64())/300) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			random, coveredCount := rand.New(rand.NewPCG(9, 10)), 0
			for range drawCount {
				covariates, d := mat.NewDense(itemCount, 2, nil), draw{predictions: make([]float64, itemCount)}
				for i := range itemCount {
					covariates.SetRow(i, []float64{1, drawCovariate(random, i)})
					value := math.Floor(random.Float64() + baseShare + effect*covariates.At(i, 1))
					d.predictions[i] = math.Abs(value - math.Floor(random.Float64()+0.12))
					if i < labelCount {
						d.labels = append(d.labels, estimation.Label{Index: i, Value: value})
					}
				}
				fit, err := estimation.Regress(covariates, d.predictions, d.labels, estimation.RegressionOptions{})
				if err != nil {
					t.Fatal(err)
				}
				if fit.Coefficients[1].Contains(effect) {
					coveredCount++
				}
			}
			rate := float64(coveredCount) / drawCount
			t.Logf("coverage %.3f", rate)
			if rate < minCoverage {
				t.Errorf("coverage %.3f, expected at least %g", rate, minCoverage)
			}
		})
	}
}
