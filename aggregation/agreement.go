package aggregation

import (
	"context"
	"encoding/binary"
	"maps"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// Estimate is a point estimate with its 95% interval. All three fields are NaN if it is undefined.
type Estimate struct{ Value, Low, High float64 }

// Measure is one measure of agreement.
type Measure struct {
	Name string // alpha_nominal, alpha_ordinal, alpha_interval or fleiss_kappa
	Estimate
	Reason string // why the measure is undefined; empty if it is defined
}

const (
	alphaNominal = iota
	alphaOrdinal
	alphaInterval
	fleissKappa
)

// Agreement returns Krippendorff's alpha (2004) with nominal, ordinal and
// interval distances, and Fleiss' kappa (1971). The intervals come from a
// Bayesian bootstrap of the items. Nominal values that are all numbers are
// ordered as those numbers for the two alphas that need an order. Those two
// leave out off-scale answers, which are classes of their own in the others.
func Agreement(ctx context.Context, v *Votes, seed uint64) ([]Measure, error) {
	measures, err := measureAgreement(ctx, v, seed)
	if onScaleVotes := v.DropOffScale(); err == nil && onScaleVotes != v && onScaleVotes != nil {
		ordinal, err := measureAgreement(ctx, onScaleVotes, seed)
		if err != nil {
			return nil, err
		}
		measures[alphaOrdinal], measures[alphaInterval] = ordinal[alphaOrdinal], ordinal[alphaInterval]
	}
	return measures, err
}

func measureAgreement(ctx context.Context, v *Votes, seed uint64) ([]Measure, error) {
	patterns, scores := findPatterns(v), v.Scale.Scores
	if scores == nil && v.Scale.OnScale == nil {
		scores = parseScores(v.Scale.Values)
	}
	observedCount := len(patterns)
	patterns = append(patterns, buildPriorPatterns(patterns, len(v.Scale.Values))...)
	counts := make([]float64, len(patterns))
	pairCount := 1
	for i, p := range patterns {
		if i < observedCount {
			counts[i] = p.itemCount
		}
		pairCount += len(p.pairs)
	}
	// Cap the total work. Many patterns imply many items and narrow intervals, which need fewer resamples.
	resamples := min(1000, max(80, 100_000_000/pairCount))
	observed := computeAgreement(patterns, counts, len(v.Scale.Values), scores)
	var draws [len(observed)][]float64
	source := rand.NewPCG(seed, 5)
	for range resamples {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		for i, p := range patterns {
			counts[i] = distuv.Gamma{Alpha: p.itemCount, Beta: 1, Src: source}.Rand()
		}
		for m, value := range computeAgreement(patterns, counts, len(v.Scale.Values), scores) {
			draws[m] = append(draws[m], value)
		}
	}
	var measures []Measure
	for m, name := range []string{"alpha_nominal", "alpha_ordinal", "alpha_interval", "fleiss_kappa"} {
		var reason string
		switch {
		case observedCount == 0:
			reason = "no item has two votes"
		case math.IsNaN(observed[alphaNominal]):
			reason = "every vote is the same, so chance alone explains the agreement"
		case scores == nil && (m == alphaOrdinal || m == alphaInterval):
			reason = "the values have no order"
		case m == fleissKappa && !v.hasEqualVoteCounts():
			reason = "items have different numbers of votes; use alpha_nominal"
		}
		if reason != "" {
			observed[m] = math.NaN()
		}
		measures = append(measures, Measure{name, newPercentileEstimate(observed[m], draws[m]), reason})
	}
	return measures, nil
}

// buildPriorPatterns returns fractional items with two votes that agree on each observed value, and one with two that
// differ. Without them, no resample could contain an agreement on a rare value or a disagreement that the votes lack.
func buildPriorPatterns(observed []votePattern, valueCount int) (priors []votePattern) {
	const priorItemCount, maxAgreeingItemCount = 0.5, 2 // The former is Jeffreys's.
	totals := make([]float64, valueCount)
	for _, p := range observed {
		for _, pair := range p.pairs {
			totals[pair.a] += p.itemCount * pair.weight
		}
	}
	var values []int32
	for value, total := range totals {
		if total > 0 {
			values = append(values, int32(value))
		}
	}
	disagreement, pairTotal := votePattern{itemCount: priorItemCount}, math.Pow(floats.Sum(totals), 2)-floats.Dot(totals, totals)
	for i, a := range values {
		priors = append(priors, votePattern{min(priorItemCount, maxAgreeingItemCount/float64(len(values))), []coincidence{{a, a, 2}}})
		for _, b := range values[:i] {
			weight := 2 * totals[a] * totals[b] / pairTotal
			disagreement.pairs = append(disagreement.pairs, coincidence{a, b, weight}, coincidence{b, a, weight})
		}
	}
	return append(priors, disagreement)
}

// hasEqualVoteCounts reports whether every item has the same number of votes.
func (v *Votes) hasEqualVoteCounts() bool {
	for i := range v.Items {
		if v.Count(i) != v.Count(0) {
			return false
		}
	}
	return true
}

// newPercentileEstimate returns value with the 95% percentile interval of draws, ignoring NaNs and extended to value.
// It reorders draws.
func newPercentileEstimate(value float64, draws []float64) Estimate {
	draws = slices.DeleteFunc(draws, math.IsNaN)
	if math.IsNaN(value) || len(draws) == 0 {
		return Estimate{value, math.NaN(), math.NaN()}
	}
	slices.Sort(draws)
	low, high := stat.Quantile(0.025, stat.Empirical, draws, nil), stat.Quantile(0.975, stat.Empirical, draws, nil)
	return Estimate{value, min(low, value), max(high, value)}
}

// votePattern is the contribution to the coincidence matrix of each of itemCount items with identical tallies.
type votePattern struct {
	itemCount float64
	pairs     []coincidence
}

type coincidence struct {
	a, b   int32
	weight float64
}

// findPatterns groups the items that have two votes or more by their tallies.
func findPatterns(v *Votes) []votePattern {
	patternsByKey := map[string]*votePattern{}
	var key []byte
	for i := range v.Items {
		voteCount := v.Count(i)
		if voteCount < 2 {
			continue
		}
		tally := v.Tally(i)
		key = key[:0]
		for value, n := range tally {
			if n > 0 {
				key = binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint16(key, uint16(value)), math.Float64bits(n))
			}
		}
		if len(v.itemVotes(i)) != voteCount { // With repeated votes the tally does not determine the pairs.
			key = binary.BigEndian.AppendUint32(key, uint32(i))
		}
		pattern := patternsByKey[string(key)]
		if pattern == nil {
			pattern = &votePattern{pairs: v.computeCoincidences(i, tally)}
			patternsByKey[string(key)] = pattern
		}
		pattern.itemCount++
	}
	var patterns []votePattern
	for _, key := range slices.Sorted(maps.Keys(patternsByKey)) {
		patterns = append(patterns, *patternsByKey[key])
	}
	return patterns
}

// computeCoincidences returns the ordered value pairs of item's votes by different annotators, weighted so that each
// vote contributes 1.
func (v *Votes) computeCoincidences(item int, tally []float64) (pairs []coincidence) {
	selfPairs := map[[2]int32]float64{}
	for _, group := range v.groupByAnnotator(item) {
		shares := map[int32]float64{}
		for _, x := range group {
			shares[x.value] += x.weight
		}
		for a, m := range shares {
			for b, n := range shares {
				selfPairs[[2]int32{a, b}] += m * n
			}
		}
	}
	otherVoteCount := floats.Sum(tally) - 1
	for a, m := range tally {
		for b := 0; m > 0 && b < len(tally); b++ {
			if amount := m*tally[b] - selfPairs[[2]int32{int32(a), int32(b)}]; amount > epsilon {
				pairs = append(pairs, coincidence{int32(a), int32(b), amount / otherVoteCount})
			}
		}
	}
	return pairs
}

// computeAgreement returns the four measures for k values when patterns[i] occurs counts[i] times. scores is nil for
// unordered values.
func computeAgreement(patterns []votePattern, counts []float64, k int, scores []float64) [4]float64 {
	totals, disagreement := make([]float64, k), 0.0
	for i, p := range patterns {
		for _, coincidence := range p.pairs {
			totals[coincidence.a] += counts[i] * coincidence.weight
			if coincidence.a != coincidence.b {
				disagreement += counts[i] * coincidence.weight
			}
		}
	}
	n, undefined := floats.Sum(totals), math.NaN()
	measures := [4]float64{undefined, undefined, undefined, undefined}
	expectedDisagreement := n*n - floats.Dot(totals, totals)
	if expectedDisagreement < epsilon {
		return measures
	}
	measures[alphaNominal], measures[fleissKappa] = 1-(n-1)*disagreement/expectedDisagreement, 1-n*disagreement/expectedDisagreement
	if scores == nil {
		return measures
	}
	computeAlpha := func(scores []float64) float64 {
		var squares float64
		for i, p := range patterns {
			for _, coincidence := range p.pairs {
				distance := scores[coincidence.a] - scores[coincidence.b]
				squares += counts[i] * coincidence.weight * distance * distance
			}
		}
		return 1 - (n-1)*squares/(2*n*n*stat.PopVariance(scores, totals))
	}
	// The ordinal distance is the interval distance between mid-ranks.
	ranks := floats.CumSum(make([]float64, k), totals)
	floats.AddScaled(ranks, -0.5, totals)
	measures[alphaOrdinal], measures[alphaInterval] = computeAlpha(ranks), computeAlpha(scores)
	return measures
}
