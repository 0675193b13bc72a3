package aggregation

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// DiscountReason is the reason why [Auto] excluded an annotator's votes.
type DiscountReason string

// The values of DiscountReason.
const (
	// ConstantVoting marks an annotator who nearly always gives one answer, whatever the other votes on the item are.
	ConstantVoting DiscountReason = "constant"
	// Collusion marks a member of a minority whose votes match each other's but not those of the other annotators.
	Collusion DiscountReason = "collusion"
)

// Discount names an annotator whose votes [Auto] excluded.
type Discount struct {
	Annotator string
	Reason    DiscountReason
}

// screenAnnotators returns v without the votes of constant voters and colluding groups, and lists those annotators.
// Every label model treats agreement as evidence of skill, so such annotators would otherwise get the largest weights.
func screenAnnotators(v *Votes) (*Votes, []Discount) {
	const maxGroups = 5
	if !v.Named() || v.Len() == len(v.Items) {
		return v, nil
	}
	var discounts []Discount
	exclude := func(isExcluded []bool, reason DiscountReason) bool {
		if !slices.Contains(isExcluded, true) || !slices.Contains(isExcluded, false) || isConfirmedByGold(v, isExcluded) {
			return false
		}
		for annotator, name := range v.Annotators {
			if isExcluded[annotator] {
				discounts = append(discounts, Discount{name, reason})
			}
		}
		v = v.excludeAnnotators(isExcluded)
		return true
	}
	// Constant votes for a rare answer make honest annotators look constant, so they are excluded first.
	isConstant, modes := findConstantVoters(v)
	commonValue, isRareConstant := int32(floats.MaxIdx(v.Totals())), slices.Clone(isConstant)
	for annotator, mode := range modes {
		isRareConstant[annotator] = isConstant[annotator] && mode != commonValue
	}
	if exclude(isRareConstant, ConstantVoting) {
		isConstant, _ = findConstantVoters(v)
	}
	if slices.Contains(isConstant, true) && !isRightAboutRareClass(v, isConstant) {
		exclude(isConstant, ConstantVoting)
	}
	for range maxGroups {
		if !exclude(findColludingGroup(v), Collusion) {
			break
		}
	}
	return v, discounts
}

// isConfirmedByGold reports whether a group of annotators is more accurate than the others on gold items with at least
// two different answers. With a single gold answer, a constant voter could be always correct.
func isConfirmedByGold(v *Votes, isMember []bool) bool {
	const minGoldVotes = 10
	var members, others struct{ correct, total float64 }
	correctValues := map[int32]bool{}
	for i, gold := range v.gold {
		if gold < 0 {
			continue
		}
		for _, x := range v.itemVotes(i) {
			counts := &others
			if isMember[x.annotator] {
				counts = &members
			}
			counts.total++
			if x.value == gold {
				counts.correct++
				if isMember[x.annotator] {
					correctValues[gold] = true
				}
			}
		}
	}
	return members.total >= minGoldVotes && len(correctValues) > 1 && members.correct*others.total > others.correct*members.total
}

// excludeAnnotators returns v without the marked annotators, and without the items on which only they voted.
func (v *Votes) excludeAnnotators(isExcluded []bool) *Votes {
	marked := *v
	marked.votes = slices.Clone(v.votes)
	for n, x := range marked.votes {
		if isExcluded[x.annotator] {
			marked.votes[n].value = -1
		}
	}
	return marked.recode(v.Scale, func(value int32) int32 { return value })
}

// expandResult extends r, which m fitted to a result of v.excludeAnnotators, to all of v. An item that r lacks gets the
// mean posterior, and an annotator that it lacks gets NaN traits.
func expandResult(m Method, v *Votes, r *Result) *Result {
	k := len(v.Scale.Values)
	p, meanPosterior := make([]float64, 0, len(v.Items)*k), r.computeMeanPosterior()
	next := 0
	for _, id := range v.Items {
		if next < len(r.Votes.Items) && r.Votes.Items[next] == id {
			p = append(p, r.Distribution(next)...)
			next++
		} else {
			p = append(p, meanPosterior...)
		}
	}
	expanded := newResult(m, v, p, r.Convergence)
	for _, trait := range r.AnnotatorTraits {
		values := slices.Repeat([]float64{math.NaN()}, len(v.Annotators))
		for annotator, name := range r.Votes.Annotators {
			index, _ := slices.BinarySearchFunc(v.Annotators, name, compareNatural)
			values[index] = trait.Values[annotator]
		}
		expanded.AnnotatorTraits = append(expanded.AnnotatorTraits, Trait{trait.Name, values})
	}
	return expanded
}

// NewRetainedTally returns a function that is [Votes.Tally] without the votes of r.Discounted.
func (r *Result) NewRetainedTally() func(item int) []float64 {
	isDiscounted := make([]bool, len(r.Votes.Annotators))
	for _, discount := range r.Discounted {
		index, _ := slices.BinarySearchFunc(r.Votes.Annotators, discount.Annotator, compareNatural)
		isDiscounted[index] = true
	}
	return func(item int) []float64 {
		return r.Votes.tally(slices.DeleteFunc(slices.Clone(r.Votes.itemVotes(item)), func(x vote) bool { return isDiscounted[x.annotator] }))
	}
}

// computeMeanPosterior returns the expected share of each true value among the items.
func (r *Result) computeMeanPosterior() []float64 {
	mean := make([]float64, len(r.Votes.Scale.Values))
	for i := range r.Votes.Items {
		floats.Add(mean, r.Distribution(i))
	}
	normalize(mean)
	return mean
}

// sortByActivity returns the indexes of the annotators in descending order of their item counts.
func sortByActivity(itemsByAnnotator [][]int32) []int32 {
	order := listIndexes(len(itemsByAnnotator))
	slices.SortStableFunc(order, func(a, b int32) int { return cmp.Compare(len(itemsByAnnotator[b]), len(itemsByAnnotator[a])) })
	return order
}
