package estimation

import (
	"cmp"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"
)

const (
	// imbalanceLevel is the significance level at which [Calibrate] rejects the labels' weights.
	imbalanceLevel = 0.001
	// minExpectedLabels is the expected label count from which a stratum without labels counts as not sampled.
	minExpectedLabels = 5
)

// stratumTotals holds the item count of one or more strata, and the sums over their labels.
type stratumTotals struct{ itemCount, weight, squaredWeight float64 }

func (t *stratumTotals) add(other stratumTotals) {
	*t = stratumTotals{t.itemCount + other.itemCount, t.weight + other.weight, t.squaredWeight + other.squaredWeight}
}

// countLabels returns the expected and the observed effective label count of t, a part of all. Their unit is at least the
// typical weight of all labels, because a small stratum may lack the labels of high weight by chance.
func (t stratumTotals) countLabels(all stratumTotals) (expected, observed float64) {
	unit := all.squaredWeight / all.weight
	if t.weight > 0 {
		unit = max(unit, t.squaredWeight/t.weight)
	}
	return all.weight * t.itemCount / all.itemCount / unit, t.weight / unit
}

// Calibrate checks the weights of labels against the known sizes of strata. strata[i] is the stratum of item i, from 0
// to stratumCount-1, or negative for an item outside the population, which must have no label.
//
// If a chi-squared test rejects the weights, as when a stratified sample has no inclusion probabilities, Calibrate
// rescales them in place to the strata's sizes. unsampled then lists the strata whose lack of labels is not due to
// chance. No estimate is valid for their items. Strata that expect few labels are tested together, and those with
// labels stand for those without.
func Calibrate(labels []Label, strata []int32, stratumCount int) (isRescaled bool, unsampled []int) {
	if len(labels) == 0 {
		return false, nil
	}
	totals := make([]stratumTotals, stratumCount)
	for _, stratum := range strata {
		if stratum >= 0 {
			totals[stratum].itemCount++
		}
	}
	for _, label := range labels {
		weight := cmp.Or(label.Weight, 1)
		totals[strata[label.Index]].add(stratumTotals{0, weight, weight * weight})
	}
	var all, pooled stratumTotals
	for _, t := range totals {
		all.add(t)
	}
	cells, cellOfStratum := []*stratumTotals{&pooled}, make([]*stratumTotals, stratumCount)
	for stratum, t := range totals {
		if expected, observed := t.countLabels(all); max(expected, observed-MinLabels) < minExpectedLabels {
			pooled.add(t)
			cellOfStratum[stratum] = &pooled
		} else {
			cells, cellOfStratum[stratum] = append(cells, &totals[stratum]), &totals[stratum]
		}
	}
	if !isImbalanced(cells, all) {
		return false, nil
	}
	for stratum, cell := range cellOfStratum {
		if expected, observed := cell.countLabels(all); observed == 0 && expected >= minExpectedLabels && totals[stratum].itemCount > 0 {
			unsampled = append(unsampled, stratum)
		}
	}
	// With unequal weights, a small stratum's labels of low weight must not stand for all its items.
	hasEqualWeights := !slices.ContainsFunc(labels, func(l Label) bool { return cmp.Or(l.Weight, 1) != cmp.Or(labels[0].Weight, 1) })
	var labelledItemCount float64 // of the pooled strata that have labels
	for stratum, t := range totals {
		if cellOfStratum[stratum] == &pooled && t.weight > 0 {
			labelledItemCount += t.itemCount
		}
	}
	for j, label := range labels {
		cell, own := cellOfStratum[strata[label.Index]], totals[strata[label.Index]]
		factor := cell.itemCount / cell.weight
		if cell == &pooled && hasEqualWeights {
			factor = own.itemCount / own.weight * pooled.itemCount / labelledItemCount
		}
		labels[j].Weight = cmp.Or(label.Weight, 1) * factor
	}
	return true, unsampled
}

// isImbalanced runs the chi-squared test of the weights of cells, which partition all, against their item counts.
func isImbalanced(cells []*stratumTotals, all stratumTotals) bool {
	var statistic, cellCount float64
	for _, cell := range cells {
		if expected, observed := cell.countLabels(all); expected > 0 {
			statistic += (observed - expected) * (observed - expected) / expected
			cellCount++
		}
	}
	return cellCount >= 2 && distuv.ChiSquared{K: cellCount - 1}.Survival(statistic) < imbalanceLevel
}
