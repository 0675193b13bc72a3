package models

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"strings"

	"hearsay/annotation"
)

// DefaultFolds is the default number of cross-validation folds.
const DefaultFolds = 10

// MaxFolds is the maximum number of folds.
const MaxFolds = 100

// Fold holds the training and test rows of one split.
type Fold struct{ Train, Test []int }

// duplicateGroup holds the rows that have the same duplicate key.
type duplicateGroup struct {
	sortKey uint64
	rows    []int
}

// StratifiedFolds partitions rows into at most k folds with nearly equal class proportions. Duplicate texts share a
// fold, and the assignment is independent of the order of rows. The fold count is capped at the number of distinct
// texts; the result is nil if that is below 2.
func StratifiedFolds(data *Dataset, rows []int, k int, seed uint64) []Fold {
	groups := groupByText(data, rows, seed)
	k = min(k, len(groups))
	if k < 2 {
		return nil
	}
	// Targeted examples form separate strata, because only the others are scored.
	stratum := func(row int) int {
		if data.Examples[row].Targeted {
			return len(data.Classes) + data.Examples[row].Class
		}
		return data.Examples[row].Class
	}
	counts, sizes, foldOf := NewMatrix(k, 2*len(data.Classes)), make([]int, k), make([]int, len(data.Examples))
	for _, g := range groups {
		best, minCount := 0, 0.0
		for f := range k {
			sameStratumCount := 0.0
			for _, row := range g.rows {
				sameStratumCount += counts[f][stratum(row)]
			}
			if f == 0 || sameStratumCount < minCount || sameStratumCount == minCount && sizes[f] < sizes[best] {
				best, minCount = f, sameStratumCount
			}
		}
		for _, row := range g.rows {
			counts[best][stratum(row)]++
			foldOf[row] = best
		}
		sizes[best] += len(g.rows)
	}
	return buildFolds(rows, foldOf, k)
}

// groupByText returns the duplicate groups by descending size, with ties in seeded random order.
func groupByText(data *Dataset, rows []int, seed uint64) []duplicateGroup {
	var groups []duplicateGroup
	index := make(map[uint64]int, len(rows))
	for _, row := range rows {
		textKey, key := computeTextKeys(data.Examples[row].Text)
		i, ok := index[key]
		if !ok {
			i, index[key] = len(groups), len(groups)
			groups = append(groups, duplicateGroup{})
		}
		groups[i] = duplicateGroup{max(groups[i].sortKey, DeriveSeed(seed, textKey)), append(groups[i].rows, row)}
	}
	slices.SortFunc(groups, func(a, b duplicateGroup) int {
		return cmp.Or(cmp.Compare(len(b.rows), len(a.rows)), cmp.Compare(a.sortKey, b.sortKey))
	})
	return groups
}

// DeriveSeed returns the seed of subtask number part of a job seeded with seed.
func DeriveSeed(seed, part uint64) uint64 { return rand.NewPCG(seed, part).Uint64() }

func buildFolds(rows, foldOf []int, k int) []Fold {
	folds, testSizes := make([]Fold, k), make([]int, k)
	for _, row := range rows {
		testSizes[foldOf[row]]++
	}
	for f, size := range testSizes {
		folds[f] = Fold{slices.Grow(folds[f].Train, len(rows)-size), slices.Grow(folds[f].Test, size)}
	}
	for _, row := range rows {
		for f := range folds {
			if foldOf[row] == f {
				folds[f].Test = append(folds[f].Test, row)
			} else {
				folds[f].Train = append(folds[f].Train, row)
			}
		}
	}
	return folds
}

// TimeFolds splits the examples chronologically into k+1 blocks. Each block after the first is the test set of a fold
// that trains on all earlier blocks. Examples with equal times share a block. A copy of a training text is not tested.
func TimeFolds(data *Dataset, k int) ([]Fold, error) {
	rows := data.Rows()
	untimed := slices.DeleteFunc(data.Rows(), func(row int) bool { return !data.Examples[row].Time.IsZero() })
	if len(untimed) > 0 {
		return nil, annotation.Errorf(annotation.ErrInvalid, "a split by time needs every item's time, and %d of %d have none, such as item %q",
			len(untimed), len(rows), data.Examples[untimed[0]].ID)
	}
	compare := func(a, b int) int { return data.Examples[a].Time.Compare(data.Examples[b].Time) }
	slices.SortStableFunc(rows, compare)
	var folds []Fold
	k, start, trainingTexts := min(k, len(rows)), 0, TextSet{}
	for block := 1; block <= k+1; block++ {
		end := max(start, block*len(rows)/(k+1))
		for end > 0 && end < len(rows) && compare(rows[end-1], rows[end]) == 0 {
			end++
		}
		test := slices.DeleteFunc(slices.Clone(rows[start:end]), func(row int) bool { return trainingTexts.Contains(data.Examples[row].Text) })
		if start > 0 && len(test) > 0 {
			folds = append(folds, Fold{Train: rows[:start:start], Test: test})
		}
		for _, row := range test {
			trainingTexts[computeDuplicateKey(data.Examples[row].Text)] = true
		}
		start = end
	}
	if len(folds) == 0 {
		return nil, annotation.Errorf(annotation.ErrInvalid, "a split by time needs different texts at two or more times")
	}
	return folds, nil
}

// GivenFolds returns the folds defined by names, which maps item IDs to fold names, sorted by name. Examples absent
// from names are excluded. A fold named "train" is never tested, and is the only training set of all other folds.
func GivenFolds(data *Dataset, names map[string]string) ([]Fold, error) {
	var rows []int
	var distinct []string
	for row, e := range data.Examples {
		if name, ok := names[e.ID]; ok {
			rows, distinct = append(rows, row), append(distinct, name)
		}
	}
	compareNames := func(a, b string) int { return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b)) }
	slices.SortFunc(distinct, compareNames)
	distinct = slices.Compact(distinct)
	if len(distinct) < 2 || len(distinct) > MaxFolds {
		return nil, annotation.Errorf(annotation.ErrInvalid,
			"the fold file puts its labelled items in %d folds, and 2 to %d are needed", len(distinct), MaxFolds)
	}
	foldOf := make([]int, len(data.Examples))
	for _, row := range rows {
		foldOf[row], _ = slices.BinarySearchFunc(distinct, names[data.Examples[row].ID], compareNames)
	}
	folds := buildFolds(rows, foldOf, len(distinct))
	if i := slices.IndexFunc(distinct, IsTrainingFold); i >= 0 {
		for f := range folds {
			folds[f].Train = folds[i].Test
		}
		folds = slices.Delete(folds, i, i+1)
	}
	return folds, nil
}

// IsTrainingFold reports whether [GivenFolds] uses the fold called name only for training.
func IsTrainingFold(name string) bool {
	return strings.EqualFold(name, "train") || strings.EqualFold(name, "training")
}

// SubsampleFolds returns folds with a random fraction of their training rows, for a learning curve. For one seed, the
// rows of a smaller fraction are a subset of those of a larger one.
func SubsampleFolds(folds []Fold, fraction float64, seed uint64) []Fold {
	subsampled := make([]Fold, len(folds))
	for i, fold := range folds {
		train := slices.Clone(fold.Train)
		rand.New(rand.NewPCG(seed, uint64(i))).Shuffle(len(train), func(a, b int) { train[a], train[b] = train[b], train[a] })
		const minTrainingRows = 8
		subsampled[i] = Fold{train[:min(len(train), max(minTrainingRows, int(fraction*float64(len(train)))))], fold.Test}
	}
	return subsampled
}
