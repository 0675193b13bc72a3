package estimation_test

import (
	"errors"
	"testing"

	"hearsay/estimation"
)

func TestAltTestPassesOnlyAModelAsGoodAsTheAnnotators(t *testing.T) {
	buildInstances := func(count int, modelValue float64, isOrdinal bool) (instances []estimation.Instance) {
		for range count {
			humans := []estimation.Answer{{Annotator: "a", Value: 1}, {Annotator: "b", Value: 1}, {Annotator: "c", Value: 3}}
			instances = append(instances, estimation.Instance{Model: modelValue, Humans: humans, IsOrdinal: isOrdinal})
		}
		return instances
	}
	for _, c := range []struct {
		modelValue          float64
		isOrdinal           bool
		expectedWinningRate float64
	}{{1, false, 1}, {2, true, 1}, {2, false, 1.0 / 3}, {5, true, 0}} {
		actual, err := estimation.RunAltTest(buildInstances(30, c.modelValue, c.isOrdinal), estimation.DefaultEpsilon)
		expected := estimation.AltTest{Annotators: 3, WinningRate: c.expectedWinningRate, AdvantageProbability: c.expectedWinningRate}
		if err != nil || actual != expected || actual.HasPassed() != (c.expectedWinningRate == 1) {
			t.Errorf("%+v: got %+v, %v", c, actual, err)
		}
	}
	if _, err := estimation.RunAltTest(buildInstances(29, 1, false), 0); !errors.Is(err, estimation.ErrTooFewLabels) {
		t.Errorf("29 instances gave %v", err)
	}
	questions := buildInstances(30, 1, false)
	questions[0].Item, questions[1].Item = "x", "x"
	if _, err := estimation.RunAltTest(questions, 0); !errors.Is(err, estimation.ErrTooFewLabels) {
		t.Errorf("30 instances of 29 items gave %v", err)
	}
}
