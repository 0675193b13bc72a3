package aggregation

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mathext"
	"gonum.org/v1/gonum/stat"
)

func TestEvaluationMatchesHandComputedMetrics(t *testing.T) {
	// Majority says 1, 1, -1, 0 with confidence 1, 2/3, 1, 1; the truth is 1, -1, -1, 0.
	v := must(parseVotes(Builder{}, "a,,1 b,,1 b,,1 b,,-1 c,,-1 d,,0 gold,,1 gold=1 unknown,,1"))
	truth := must(v.Truth(map[string]string{"a": "1", "b": "negative", "c": "-1.0", "d": "0", "gold": "1", "other": "1"}))
	e := must(truth.Evaluate(t.Context(), []*Result{fitAndValidate(t, Majority{}, v)}, 1))[0]
	for name, c := range map[string][2]float64{
		"accuracy":     {e.Accuracy.Value, 0.75},
		"Wilson low":   {e.Accuracy.Low, 0.300642},
		"Wilson high":  {e.Accuracy.High, 0.954413},
		"macro-F1":     {e.MacroF1.Value, (2.0/3 + 2.0/3 + 1) / 3},
		"MAE":          {e.MAE.Value, 0.5},
		"correlation":  {e.Correlation.Value, stat.Correlation([]float64{1, 1.0 / 3, -1, 0}, []float64{1, -1, -1, 0}, nil)},
		"calibration":  {e.Calibration.Value, 2.0 / 3 / 4},
		"Brier score":  {e.Brier.Value, 8.0 / 9 / 4},
		"MAE at least": {e.MAE.Low, 0},
	} {
		if !(math.Abs(c[0]-c[1]) < 1e-6) {
			t.Errorf("%s = %v, want %v", name, c[0], c[1])
		}
	}
}

func TestPairedTestIsExactMcNemar(t *testing.T) {
	v := must(parseVotes(Builder{}, "1,,a 2,,a 3,,a 4,,a 5,,a 6,,a 7,,a 8,,b"))
	best := fitAndValidate(t, Majority{}, v)
	worse := &Result{Votes: v, p: best.p, values: []int32{1, 1, 1, 1, 1, 1, 1, 0}}
	answers := map[string]string{}
	for _, item := range v.Items {
		answers[item] = "a"
	}
	e := must(must(v.Truth(answers)).Evaluate(t.Context(), []*Result{worse, best, best}, 1))
	// Of eight discordant items one favours the worse result: 2 × (1 + 8) / 256. There are three pairs.
	if actual := fmt.Sprintf("%.4f %.4f %v %v", e[0].P, e[0].PAdjusted, e[1].P, e[2].P); actual != "0.0703 0.2109 NaN 1" {
		t.Errorf("p-values = %s", actual)
	}
	if actual := Differences([]*Result{best, best, worse}); len(actual) != 8 || Differences([]*Result{best, best}) != nil {
		t.Errorf("differences = %v", actual)
	}
}

func TestTruthOffTheScale(t *testing.T) {
	v := must(parseVotes(Builder{}, "1,,1 2,,-1"))
	truth := must(v.Truth(map[string]string{"1": "0.8", "2": "unsure"}))
	if actual := truth.Accuracy(fitAndValidate(t, Majority{}, v)).Value; actual != 0.5 || truth.OffScale != 1 {
		t.Errorf("accuracy %v with %d off the scale", actual, truth.OffScale)
	}
	for expected, answers := range map[string]map[string]string{"covers none": {"9": "1"}, `such as "cat"`: {"1": "cat"}} {
		if _, err := v.Truth(answers); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("error = %v, want %q", err, expected)
		}
	}
}

func TestAccuracyIncreasesWithVoteCount(t *testing.T) {
	v, truth, _ := simulateVotes(func(c *Crowd) { c.Scale, c.Votes = threeClasses, 9 })
	curve := must(truth.Curve(t.Context(), OneCoin{}, v, []int{1, 3, 9}, 2, 1))
	if curve[0].High > curve[1].Low || curve[1].High > curve[2].Low || curve[2] != truth.Accuracy(fitAndValidate(t, OneCoin{}, v)) {
		t.Errorf("curve = %v", curve)
	}
	if thin := v.Thin(2, 1); thin.Len() != 2*len(v.Items) || slices.Contains(thin.countByAnnotator(), 0) {
		t.Errorf("thinned to %d votes, with activity %v", thin.Len(), thin.countByAnnotator())
	}
}

func TestResamplePreservesCountsAndMatchesBootstrapVariance(t *testing.T) {
	for _, votes := range []string{"i,,-1 i,,-1 i,,1 i,,1", "i,p,-1 i,q,-1 i,r,1 i,s,1"} {
		v := must(parseVotes(Builder{}, votes))
		var means []float64
		for seed := range uint64(2000) {
			r := v.Resample(seed)
			means = append(means, r.Mean(0))
			if r.Count(0) != 4 {
				t.Fatalf("%d votes", r.Count(0))
			}
		}
		// The Bayesian bootstrap's variance is that of the votes over n+1.
		if actual := stat.Variance(means, nil); math.Abs(actual-0.2) > 0.02 || v.Mean(0) != 0 {
			t.Errorf("%s: variance of the mean = %v, want 0.2", votes, actual)
		}
	}
	v, _, _ := simulateVotes(func(c *Crowd) { c.Items = 60 })
	forEachMethod(t, func(t *testing.T, m Method) { fitAndValidate(t, m, v.Resample(1)) })
}

func TestUndefinedAgreementReportsReason(t *testing.T) {
	for votes, expected := range map[string][4]string{
		"1,,a 2,,b":                {"two votes", "two votes", "two votes", "two votes"},
		"1,x,a 1,x,b":              {"two votes", "two votes", "two votes", "two votes"},
		"1,,a 1,,a 2,,a 2,,a":      {"the same", "the same", "the same", "the same"},
		"1,,a 1,,a 2,,b 2,,a 2,,b": {"", "no order", "no order", "different numbers"},
	} {
		for i, m := range must(Agreement(t.Context(), must(parseVotes(Builder{}, votes)), 1)) {
			if !strings.Contains(m.Reason, expected[i]) || math.IsNaN(m.Value) != (expected[i] != "") {
				t.Errorf("%s: %+v, want %q", votes, m, expected[i])
			}
		}
	}
}

func TestRepeatingAVoteDoesNotRaiseAgreement(t *testing.T) {
	const votes = "1,x,a 1,y,b 2,x,b 2,y,b 3,x,a 3,y,a"
	once := must(Agreement(t.Context(), must(parseVotes(Builder{}, votes)), 1))[0]
	twice := must(Agreement(t.Context(), must(parseVotes(Builder{}, votes+" 1,x,a")), 1))[0]
	if math.Abs(once.Value-twice.Value) > epsilon {
		t.Errorf("alpha went from %v to %v", once.Value, twice.Value)
	}
}

func TestAgreementIntervalsCoverTheTruth(t *testing.T) {
	alpha := func(items int, seed uint64) Estimate {
		// Keep the annotators fixed and redraw only the items.
		_, _, s := simulateVotes(func(c *Crowd) { c.Items, c.Scale = 1, threeClasses })
		s.Crowd.Items, s.Crowd.Seed = items, seed
		v, _, err := s.Build()
		return must(Agreement(t.Context(), must(v, err), seed))[0].Estimate
	}
	truth, covered := alpha(40_000, 0).Value, 0
	for seed := range uint64(100) {
		if e := alpha(200, seed+1); e.Low <= truth && truth <= e.High {
			covered++
		}
	}
	if covered < 88 || covered == 100 {
		t.Errorf("%d of 100 intervals covered the truth", covered)
	}
}

func TestAgreementIntervalsCoverForRareValuesAndHighAgreement(t *testing.T) {
	for _, c := range []struct {
		itemCount    int
		share, alpha float64
	}{{100, 0.03, 0.8}, {100, 0.03, 0.4}, {30, 0.5, 0.9}} {
		random, missedCount := rand.New(rand.NewPCG(1, 2)), 0
		for seed := range uint64(100) {
			var votes []string
			for item := range c.itemCount {
				first, second := random.Float64() < c.share, random.Float64() < c.share
				if random.Float64() < c.alpha {
					second = first
				}
				votes = append(votes, fmt.Sprintf("%d,x,%t %[1]d,y,%[3]t", item, first, second))
			}
			e := must(Agreement(t.Context(), must(parseVotes(Builder{}, strings.Join(votes, " "))), seed))[0]
			if c.alpha < e.Low || c.alpha > e.High {
				missedCount++
			}
		}
		t.Logf("%+v: %d of 100 intervals missed", c, missedCount)
		if missedCount > 8 {
			t.Errorf("%+v: expected about 5 misses", c)
		}
	}
}

func TestSimulatedAnnotatorKindsAreOrderedByAccuracy(t *testing.T) {
	_, _, s := simulateVotes(func(c *Crowd) { c.Scale, c.Items, c.Annotators = threeClasses, 1, 100 })
	s.Crowd.Items = 4000
	kinds, correct, voteCounts := map[string]string{}, map[string][]float64{}, map[string]int{}
	for _, a := range s.Annotators {
		kinds[a.Name] = a.Kind
	}
	for item := range s.Items() {
		for _, v := range item.Votes {
			hit := 0.0
			voteCounts[v.Annotator]++
			if v.Answer == item.Truth {
				hit = 1
			}
			for _, group := range []string{kinds[v.Annotator], fmt.Sprint("hard ", item.Hard)} {
				correct[group] = append(correct[group], hit)
			}
		}
	}
	for _, order := range [][]string{{Adversary, Spammer, Biased, Ordinary, Expert}, {"hard true", "hard false"}} {
		for i, group := range order[1:] {
			if worse, better := stat.Mean(correct[order[i]], nil), stat.Mean(correct[group], nil); !(worse+0.03 < better) {
				t.Errorf("%s: %.2f right, %s: %.2f", order[i], worse, group, better)
			}
		}
	}
	if maxCount, minCount := voteCounts["sim-annotator-1"], voteCounts["sim-annotator-100"]; maxCount < 10*minCount {
		t.Errorf("activity runs from %d to %d", maxCount, minCount)
	}
}

func TestDigamma(t *testing.T) {
	for _, x := range []float64{0.01, 0.5, 1, 6.99, 7, 1e6} {
		if actual, expected := math.Log(expDigamma(x)), mathext.Digamma(x); math.Abs(actual-expected) > 1e-9 {
			t.Errorf("digamma(%v) = %v, want %v", x, actual, expected)
		}
	}
}

func TestPairsGiveCohensKappa(t *testing.T) {
	// x and y agree on 3 of 4, and would by chance on (3×2 + 1×2)/16.
	v := must(parseVotes(Builder{}, "1,x,a 1,y,a 2,x,a 2,y,a 3,x,a 3,y,b 4,x,b 4,y,b 4,z,b 4,,a"))
	if actual, expected := fmt.Sprint(v.Pairs(2), v.Pairs(9)[1:]), "[{x y 4 0.75 0.5}] [{x z 1 1 NaN} {y z 1 1 NaN}]"; actual != expected {
		t.Errorf("got %s, want %s", actual, expected)
	}
}
