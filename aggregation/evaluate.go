package aggregation

import (
	"context"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"
	"gonum.org/v1/gonum/floats"

	"hearsay/annotation"
)

// Evaluation holds the metrics of a result against the ground truth.
type Evaluation struct {
	Accuracy, MacroF1 Estimate
	// MAE is the mean distance of the label from the truth, and Correlation is
	// Pearson's, of the score with the truth. Both are NaN for nominal votes.
	MAE, Correlation Estimate
	// Calibration is the expected calibration error over ten confidence bins. It and Brier are NaN for an external
	// result without probabilities.
	Calibration Estimate
	Brier       Estimate
	// P is the p-value of the exact McNemar test against the most accurate result. PAdjusted is P with a Bonferroni
	// correction for every pair of results, since the same items select the most accurate. Both are NaN for that result.
	P, PAdjusted float64
	// Advantage is the number of correct labels minus that of the most accurate result, on the items that both label.
	// It can be positive only for a result that cannot be the reference.
	Advantage int
}

// Evaluate computes the metrics of results fitted to the same votes, each on the items that it labels. All intervals
// except that of accuracy come from a bootstrap of the items. The reference of the paired tests is the most accurate
// result that labels every item of t; if there is none, it is the first.
func (t *Truth) Evaluate(ctx context.Context, results []*Result, seed uint64) ([]Evaluation, error) {
	return t.EvaluateWithOthers(ctx, results, nil, seed)
}

// EvaluateWithOthers is [Truth.Evaluate] for results followed by others, which are never the reference.
func (t *Truth) EvaluateWithOthers(ctx context.Context, results, others []*Result, seed uint64) ([]Evaluation, error) {
	all := slices.Concat(results, others)
	evaluations := make([]Evaluation, len(all))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for m, r := range all {
		group.Go(func() error {
			covered := t.Restrict(r)
			if covered.Len() == 0 {
				return annotation.Errorf(annotation.ErrInvalid, "%s labels no item of the truth", r.Method)
			}
			evaluations[m] = covered.evaluate(ctx, r, seed)
			return ctx.Err()
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	best, bestAccuracy := 0, -1.0
	for m, r := range results {
		if accuracy := evaluations[m].Accuracy.Value; accuracy > bestAccuracy && t.Restrict(r).Len() == t.Len() {
			best, bestAccuracy = m, accuracy
		}
	}
	for m, r := range all {
		e := &evaluations[m]
		e.P = math.NaN()
		if m != best {
			onlyResult, onlyBest := t.countDiscordantItems(r, all[best])
			e.P, e.Advantage = computeMcNemarP(onlyResult, onlyBest), onlyResult-onlyBest
		}
		e.PAdjusted = min(1, e.P*float64(len(results)*(len(results)-1)/2+len(others)))
	}
	return evaluations, nil
}

// itemOutcome holds a result's prediction and errors on one item.
type itemOutcome struct {
	label, truth                                       int
	confidence, brier, absoluteError, score, trueScore float64
}

func (t *Truth) evaluate(ctx context.Context, r *Result, seed uint64) Evaluation {
	scale := r.Votes.Scale
	outcomes, counts := make([]itemOutcome, t.Len()), make([]float64, t.Len())
	for n, item := range t.items {
		p := r.Distribution(item)
		o := itemOutcome{label: r.Value(item), truth: t.values[n], confidence: r.Confidence(item), trueScore: t.scores[n]}
		o.brier = floats.Dot(p, p) + 1
		if o.truth < len(p) {
			o.brier = computeBrierScore(p, o.truth)
		}
		if scale.Ordinal() {
			o.absoluteError, o.score = math.Abs(scale.Scores[o.label]-o.trueScore), r.Score(item)
		}
		outcomes[n], counts[n] = o, 1
	}
	observed := computeMetrics(outcomes, counts, len(scale.Values))
	var draws [len(observed)][]float64
	random := rand.New(rand.NewPCG(seed, 6))
	// Cap the total work. With many items the intervals are narrow and need fewer resamples.
	for n := min(500, max(80, 2_000_000/t.Len())); n > 0 && ctx.Err() == nil; n-- {
		clear(counts)
		for range counts {
			counts[random.IntN(len(counts))]++
		}
		for m, value := range computeMetrics(outcomes, counts, len(scale.Values)) {
			draws[m] = append(draws[m], value)
		}
	}
	e := Evaluation{Accuracy: t.Accuracy(r)}
	for m, field := range []*Estimate{&e.MacroF1, &e.MAE, &e.Correlation, &e.Calibration, &e.Brier} {
		*field = newPercentileEstimate(observed[m], draws[m])
	}
	if r.lacksProbabilities {
		e.Calibration = Estimate{math.NaN(), math.NaN(), math.NaN()}
		e.Brier = e.Calibration
	}
	return e
}

// computeMetrics returns macro-F1, MAE, correlation, calibration error and Brier score for k values, with outcomes[n]
// weighted by counts[n].
func computeMetrics(outcomes []itemOutcome, counts []float64, k int) [5]float64 {
	truePositives, marginalCounts := make([]float64, k+1), make([]float64, k+1)
	var calibrationErrors [10]float64
	var brier, absoluteError float64
	var s moments
	for n, o := range outcomes {
		w, bin := counts[n], min(int(o.confidence*10), 9)
		marginalCounts[o.label] += w
		marginalCounts[o.truth] += w
		brier += w * o.brier
		calibrationErrors[bin] += w * o.confidence
		if o.label == o.truth {
			truePositives[o.label] += w
			calibrationErrors[bin] -= w
		}
		if !math.IsNaN(o.trueScore) {
			absoluteError += w * o.absoluteError
			s.add(w, o.trueScore, o.score)
		}
	}
	var f1, classes float64
	for value, n := range marginalCounts {
		if n > 0 {
			f1 += 2 * truePositives[value] / n
			classes++
		}
	}
	correlation := math.NaN()
	if varianceT, varianceY := s.n*s.tt-s.t*s.t, s.n*s.yy-s.y*s.y; min(varianceT, varianceY) > epsilon*s.n*s.n {
		correlation = (s.n*s.ty - s.t*s.y) / math.Sqrt(varianceT*varianceY)
	}
	n := float64(len(outcomes))
	return [5]float64{f1 / classes, absoluteError / s.n, correlation, floats.Norm(calibrationErrors[:], 1) / n, brier / n}
}

// Differences returns the indexes of the items on which the labels of results differ. All results must come from the
// same votes.
func Differences(results []*Result) (items []int) {
	for i := 0; len(results) > 0 && i < len(results[0].values); i++ {
		if slices.ContainsFunc(results[1:], func(r *Result) bool { return r.values[i] >= 0 && r.values[i] != results[0].values[i] }) {
			items = append(items, i)
		}
	}
	return items
}

// Curve returns the accuracy of m with at most sizes[i] votes per item, averaged over repeats random subsamples.
func (t *Truth) Curve(ctx context.Context, m Method, v *Votes, sizes []int, repeats int, seed uint64) ([]Estimate, error) {
	draws := make([]Estimate, len(sizes)*repeats)
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for n := range draws {
		group.Go(func() error {
			r, err := Fit(ctx, m, v.Thin(sizes[n/repeats], seed+uint64(n%repeats)))
			if err == nil {
				draws[n] = t.Accuracy(r)
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	curve, weight := make([]Estimate, len(sizes)), 1/float64(repeats)
	for n, draw := range draws {
		e := &curve[n/repeats]
		*e = Estimate{e.Value + weight*draw.Value, e.Low + weight*draw.Low, e.High + weight*draw.High}
	}
	return curve, nil
}
