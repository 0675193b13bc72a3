package aggregation

import (
	"slices"

	"gonum.org/v1/gonum/floats"
)

// The values of [measureSegregation] between which [Auto] moves all weight to a method without annotator biases. Public
// vote sets, whose items are assigned about at random, are under the first.
const minSegregation, maxSegregation = 0.04, 0.12

// shiftToPlainMethod moves weight from members, which sums to 1, to [Mean] or [Wawa] if v is segregated.
func shiftToPlainMethod(v *Votes, members []weightedMethod) []weightedMethod {
	plain := weightedMethod{Wawa{}, clamp((measureSegregation(v)-minSegregation)/(maxSegregation-minSegregation), 0, 1)}
	if !(plain.weight > 0) {
		return members
	}
	if v.Scale.Ordinal() && len(v.Scale.Values) > 2 {
		plain.Method = Mean{}
	}
	for i := range members {
		members[i].weight *= 1 - plain.weight
	}
	if i := slices.IndexFunc(members, func(m weightedMethod) bool { return m.Name() == plain.Name() }); i >= 0 {
		members[i].weight += plain.weight
		return members
	}
	return append(members, plain)
}

// measureSegregation returns the share of the votes' variance that lies between the item sets of different annotators.
// An item's mean vote is measured with and without the annotator's own: the first alone would count the biases in a
// large crowd, and the second those of a fixed panel.
func measureSegregation(v *Votes) float64 {
	// A vote is a vector: its score if the scale is ordinal, and otherwise one-hot.
	dimension, encode := len(v.Scale.Values), func(x vote) (int, float64) { return int(x.value), 1 }
	if v.Scale.Ordinal() {
		dimension, encode = 1, func(x vote) (int, float64) { return 0, v.Scale.Scores[x.value] }
	}
	if !supportsExtraStates(v, 1) {
		return 0
	}
	withOwn, withoutOwn := newGroupMoments(len(v.Annotators), dimension), newGroupMoments(len(v.Annotators), dimension)
	all, sum := newGroupMoments(1, dimension), make([]float64, dimension)
	for i := range v.Items {
		votes := v.itemVotes(i)
		if len(votes) < 2 {
			continue
		}
		clear(sum)
		for _, x := range votes {
			index, value := encode(x)
			sum[index] += value
			all.sums[0][index] += value
			all.squares[0] += value * value
			all.counts[0]++
		}
		for _, x := range votes {
			index, value := encode(x)
			withOwn.add(x.annotator, sum, 1/float64(len(votes)))
			sum[index] -= value
			withoutOwn.add(x.annotator, sum, 1/float64(len(votes)-1))
			sum[index] += value
		}
	}
	variance := (all.squares[0] - floats.Dot(all.sums[0], all.sums[0])/all.counts[0]) / all.counts[0]
	return min(withOwn.computeBetweenVariance(), withoutOwn.computeBetweenVariance()) / max(variance, epsilon)
}

// groupMoments holds each group's number of vectors, their sum, and the sum of their squared norms.
type groupMoments struct {
	counts, squares []float64
	sums            [][]float64
}

func newGroupMoments(groupCount, dimension int) groupMoments {
	sums := slices.Collect(slices.Chunk(make([]float64, groupCount*dimension), dimension))
	return groupMoments{make([]float64, groupCount), make([]float64, groupCount), sums}
}

func (m groupMoments) add(group int32, vector []float64, scale float64) {
	m.counts[group]++
	m.squares[group] += scale * scale * floats.Dot(vector, vector)
	floats.AddScaled(m.sums[group], scale, vector)
}

// computeBetweenVariance returns the variance of the groups' means without their sampling error: the mean product of two
// different vectors of one group, less the square of the overall mean.
func (m groupMoments) computeBetweenVariance() float64 {
	total, count, products := make([]float64, len(m.sums[0])), 0.0, 0.0
	for group, n := range m.counts {
		if n > 1 {
			floats.Add(total, m.sums[group])
			count, products = count+n, products+(floats.Dot(m.sums[group], m.sums[group])-m.squares[group])/(n-1)
		}
	}
	return (products - floats.Dot(total, total)/count) / count
}
