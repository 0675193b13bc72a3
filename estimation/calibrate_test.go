package estimation_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"hearsay/estimation"
)

func TestCalibrateRescalesOnlyAnImbalancedSample(t *testing.T) {
	strata := slices.Concat(slices.Repeat([]int32{0}, 1000), slices.Repeat([]int32{1}, 3000), slices.Repeat([]int32{2}, 1000))
	buildLabels := func(counts ...int) (labels []estimation.Label) {
		for stratum, count := range counts {
			for i := range count {
				labels = append(labels, estimation.Label{Index: slices.Index(strata, int32(stratum)) + i})
			}
		}
		return labels
	}
	if isRescaled, _ := estimation.Calibrate(buildLabels(22, 55, 23), strata, 3); isRescaled {
		t.Error("a proportional sample was rescaled")
	}
	labels := buildLabels(50, 50, 0)
	isRescaled, unsampled := estimation.Calibrate(labels, strata, 3)
	if !isRescaled || !slices.Equal(unsampled, []int{2}) || labels[0].Weight != 20 || labels[99].Weight != 60 {
		t.Errorf("got %t, %v, weights %g and %g", isRescaled, unsampled, labels[0].Weight, labels[99].Weight)
	}
}

func TestCalibrateKeepsCorrectUnequalWeights(t *testing.T) {
	const smallSize, itemCount = 1000, 20_000
	random := rand.New(rand.NewPCG(1, 2))
	for _, stratumCount := range []int{4, 12, 36, 365} {
		for range 25 {
			strata := make([]int32, itemCount)
			for i := range strata {
				strata[i] = random.Int32N(int32(stratumCount))
			}
			var labels []estimation.Label
			for i := range 300 {
				labels = append(labels, estimation.Label{Index: i, Weight: smallSize / 300.0})
			}
			for i := range 50 {
				labels = append(labels, estimation.Label{Index: smallSize + i, Weight: (itemCount - smallSize) / 50})
			}
			if isRescaled, _ := estimation.Calibrate(labels, strata, stratumCount); isRescaled {
				t.Fatalf("the weights were rescaled to %d unrelated strata", stratumCount)
			}
		}
	}
}

func TestCalibrateLetsSmallStrataStandForThoseWithoutLabels(t *testing.T) {
	strata := make([]int32, 10_000) // Half are in stratum 0, and the others in 500 strata of 10.
	for i := range 5000 {
		strata[5000+i] = int32(1 + i/10)
	}
	var labels []estimation.Label
	for i := range 450 {
		labels = append(labels, estimation.Label{Index: 4700 + i})
	}
	estimation.Calibrate(labels, strata, 501)
	if smallTotal := 150 * labels[449].Weight; math.Abs(smallTotal-5000) > 1e-6 || math.Abs(300*labels[0].Weight-5000) > 1e-6 {
		t.Errorf("the small strata have a total weight of %g, and stratum 0 of %g, expected 5000", smallTotal, 300*labels[0].Weight)
	}
}

func TestCalibrateRescalesEachSmallStratumOfAStratifiedSample(t *testing.T) {
	strata := make([]int32, 6000)
	labels := make([]estimation.Label, 100)
	for i := range labels {
		labels[i].Index = i
	}
	for stratum := range int32(60) {
		labels = append(labels, estimation.Label{Index: len(strata)}, estimation.Label{Index: len(strata) + 1})
		strata = append(strata, slices.Repeat([]int32{1 + stratum}, 10+60*int(stratum%2))...)
	}
	estimation.Calibrate(labels, strata, 61)
	if small, large := labels[100].Weight, labels[102].Weight; small != 5 || large != 35 {
		t.Errorf("two labels of 10 and of 70 items have the weights %g and %g", small, large)
	}
}
