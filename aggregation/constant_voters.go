package aggregation

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// findConstantVoters marks each annotator who gives one answer on at least 90% of items, far more often than the other
// voters on those items do, and whose remaining answers do not predict those voters' answers. It needs 30 items, or
// 15 identical answers. It needs 60 items at an ordinal midpoint, which a cautious annotator also selects often.
func findConstantVoters(v *Votes) (isConstant []bool, modes []int32) {
	const minItems, minModeShare, minExcess, significantZ = 30, 0.9, 0.2, 3
	modes = findModalValues(v)
	// The share of the other votes on an item that equal the annotator's mode, by whether the annotator's vote does.
	type shareSums struct{ count, sum, squares, inverseCounts float64 }
	atMode, offMode := make([]shareSums, len(modes)), make([]shareSums, len(modes))
	tally := make([]float64, len(v.Scale.Values))
	for i := range v.Items {
		votes := v.itemVotes(i)
		for _, x := range votes {
			tally[x.value]++
		}
		for _, x := range votes {
			sums, matches := &offMode[x.annotator], tally[modes[x.annotator]]
			if x.value == modes[x.annotator] {
				sums, matches = &atMode[x.annotator], matches-1
			}
			if len(votes) > 1 {
				share := matches / float64(len(votes)-1)
				*sums = shareSums{sums.count + 1, sums.sum + share, sums.squares + share*share, sums.inverseCounts + 1/float64(len(votes)-1)}
			}
		}
		for _, x := range votes {
			tally[x.value] = 0
		}
	}
	isConstant = make([]bool, len(modes))
	for annotator, at := range atMode {
		off := offMode[annotator]
		n := at.count + off.count
		hasEnoughItems := n >= minItems || n >= minItems/2 && off.count == 0
		if v.Scale.Ordinal() && v.Scale.Scores[modes[annotator]] == v.Scale.Midpoint() {
			hasEnoughItems = n >= 2*minItems
		}
		if !hasEnoughItems || at.count < minModeShare*n || v.Annotators[annotator] == "" || v.Scale.Values[modes[annotator]] == onScaleValue {
			continue
		}
		mean := (at.sum + off.sum) / n
		deviation := math.Sqrt(max((at.squares+off.squares)/n-mean*mean, epsilon))
		excess := at.count/n - mean
		isInformative := off.count > 0 && at.sum/at.count-off.sum/off.count > max(minExcess, 2*deviation/math.Sqrt(off.count))
		// An annotator who only breaks ties sees shares that vary far less than those of independent votes.
		breaksTies := deviation*deviation < 0.2*mean*(1-mean)*(at.inverseCounts+off.inverseCounts)/n
		isConstant[annotator] = excess >= max(minExcess, significantZ*math.Sqrt(mean*(1-mean)/n)) && !isInformative && !breaksTies
	}
	return isConstant, modes
}

// isRightAboutRareClass reports whether the constant voters are more likely accurate on a rare class, beside others who
// guess: they agree with each other on their rare answers, or the others evidently do not agree with each other.
func isRightAboutRareClass(v *Votes, isConstant []bool) bool {
	const significantZ, maxChanceKappa = 2, 0.1
	isOther := make([]bool, len(isConstant))
	for annotator := range isOther {
		isOther[annotator] = !isConstant[annotator]
	}
	own, ownError := estimateKappa(v.excludeAnnotators(isOther))
	others, othersError := estimateKappa(v.excludeAnnotators(isConstant))
	othersGuess := others < significantZ*othersError && others+significantZ*othersError < maxChanceKappa
	return own > significantZ*ownError || othersGuess
}

// estimateKappa returns Cohen's kappa of each vote with the previous one on its item, given each annotator's own rate of
// each answer, and its standard error. Both are NaN if there are few such pairs, or if v is nil.
func estimateKappa(v *Votes) (kappa, standardError float64) {
	const minChanceDisagreements = 10
	if v == nil {
		return math.NaN(), math.NaN()
	}
	counts, k := v.countByAnnotator(), len(v.Scale.Values)
	rates := slices.Collect(slices.Chunk(make([]float64, len(counts)*k), k))
	for _, x := range v.votes {
		rates[x.annotator][x.value] += x.weight / counts[x.annotator]
	}
	var chanceDisagreements, sum, squares float64
	for i := range v.Items {
		votes, excess := v.itemVotes(i), 0.0
		for n := 1; n < len(votes); n++ {
			a, b := votes[n-1], votes[n]
			if a.annotator == b.annotator {
				continue
			}
			chance := floats.Dot(rates[a.annotator], rates[b.annotator])
			chanceDisagreements += 1 - chance
			excess += chance - rates[a.annotator][b.value] - rates[b.annotator][a.value]
			if a.value == b.value {
				excess++
			}
		}
		sum, squares = sum+excess, squares+excess*excess
	}
	if chanceDisagreements < minChanceDisagreements {
		return math.NaN(), math.NaN()
	}
	return sum / chanceDisagreements, math.Sqrt(squares) / chanceDisagreements
}

// findModalValues returns the value that has more than half of each annotator's votes, or an arbitrary value if none
// has (Boyer and Moore, 1991).
func findModalValues(v *Votes) []int32 {
	modes, leads := make([]int32, len(v.Annotators)), make([]int, len(v.Annotators))
	for _, x := range v.votes {
		if leads[x.annotator] == 0 {
			modes[x.annotator] = x.value
		}
		if modes[x.annotator] == x.value {
			leads[x.annotator]++
		} else {
			leads[x.annotator]--
		}
	}
	return modes
}
