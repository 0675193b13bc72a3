package aggregation

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"hearsay/annotation"
)

// WithOffScale returns s followed by answers that have no position on it, such as "Cannot tell". The result is
// nominal; if s is ordinal, its OnScale field is s.
func (s Scale) WithOffScale(answers ...string) Scale {
	if len(answers) == 0 {
		return s
	}
	extended := Scale{Values: slices.Concat(s.Values, answers)}
	if s.Ordinal() {
		extended.OnScale = &s
	}
	return extended
}

// DropOffScale returns the ordinal votes that remain without the off-scale answers, and without the items that have
// no others. It returns v if the scale has no off-scale answers, and nil if every vote is one.
func (v *Votes) DropOffScale() *Votes {
	if v.Scale.OnScale == nil {
		return v
	}
	count := int32(len(v.Scale.OnScale.Values))
	return v.recode(*v.Scale.OnScale, func(value int32) int32 {
		if value >= count {
			return -1
		}
		return value
	})
}

// recode returns the votes and gold answers with each value replaced by convert(value), an index in scale or -1 to
// drop it. Items and annotators without a vote are omitted. It returns nil if no vote remains.
func (v *Votes) recode(scale Scale, convert func(value int32) int32) *Votes {
	result := &Votes{Scale: scale, Annotators: v.Annotators, offsets: []int{0}}
	for i, id := range v.Items {
		for _, x := range v.itemVotes(i) {
			x.value = convert(x.value)
			if x.value >= 0 {
				result.votes = append(result.votes, x)
			}
		}
		if len(result.votes) == result.offsets[len(result.Items)] {
			continue
		}
		result.Items, result.offsets = append(result.Items, id), append(result.offsets, len(result.votes))
		if v.gold != nil {
			result.gold = append(result.gold, v.gold[i])
			if v.gold[i] >= 0 {
				result.gold[len(result.gold)-1] = convert(v.gold[i])
			}
		}
	}
	if result.votes == nil {
		return nil
	}
	return result.dropIdleAnnotators()
}

// onScaleValue stands for every answer on the scale in the first stage of [Fit]. No answer is empty.
const onScaleValue = ""

// Fit is [Method.Fit] for votes whose ordinal scale may have off-scale answers. Those are aggregated in two stages.
// The first infers whether an item is on the scale or has one of the off-scale answers, by m or, if m needs an order,
// by majority. The second infers the value and score from the on-scale votes alone. An off-scale label has no score.
func Fit(ctx context.Context, m Method, v *Votes) (*Result, error) {
	if v.Scale.OnScale == nil {
		return m.Fit(ctx, v)
	}
	count := len(v.Scale.OnScale.Values)
	coarseScale := Scale{Values: slices.Concat([]string{onScaleValue}, v.Scale.Values[count:])}
	coarseVotes := v.recode(coarseScale, func(value int32) int32 { return max(0, value-int32(count)+1) })
	coarseMethod := m
	if totals := coarseVotes.Totals(); floats.Max(totals) == floats.Sum(totals) {
		coarseMethod = Majority{} // unanimous votes leave nothing to learn
	}
	coarse, err := coarseMethod.Fit(ctx, coarseVotes)
	if errors.Is(err, annotation.ErrInvalid) {
		coarse, err = Majority{}.Fit(ctx, coarseVotes)
	}
	if err != nil {
		return nil, err
	}
	r := &Result{
		Method: m.Name(), Votes: v, Convergence: coarse.Convergence,
		p: make([]float64, len(v.Items)*len(v.Scale.Values)), scores: make([]float64, len(v.Items)), values: make([]int32, len(v.Items)),
	}
	var fine *Result
	if onScaleVotes := v.DropOffScale(); onScaleVotes != nil {
		fine, err = m.Fit(ctx, onScaleVotes)
		if err != nil {
			return nil, err
		}
		r.Convergence, r.Members, r.Discounted = fine.Convergence, fine.Members, fine.Discounted
	}
	for i, fineIndex := 0, 0; i < len(v.Items); i++ {
		if fine != nil && fineIndex < len(fine.values) && fine.Votes.Items[fineIndex] == v.Items[i] {
			r.combineStages(i, coarse, fine, fineIndex)
			fineIndex++
		} else {
			r.combineStages(i, coarse, nil, 0)
		}
	}
	return r, nil
}

// combineStages sets the distribution, value and score of item. fine is nil if the item has no on-scale vote.
func (r *Result) combineStages(item int, coarse, fine *Result, fineIndex int) {
	onScale := r.Votes.Scale.OnScale
	count, row, coarseRow := len(onScale.Values), r.Distribution(item), coarse.Distribution(item)
	copy(row[count:], coarseRow[1:])
	value, score := count+coarse.Value(item)-1, math.NaN()
	switch gold := r.Votes.Gold(item); {
	case gold >= 0:
		r.Votes.applyGold(item, row)
		value = gold
		if gold < count {
			score = onScale.Scores[gold]
		}
	case fine == nil:
		if floats.Sum(row) == 0 {
			copy(row, r.Votes.Tally(item))
		}
		floats.Scale(1/floats.Sum(row), row)
		if coarse.Value(item) == 0 {
			value = floats.MaxIdx(row)
		}
	default:
		floats.ScaleTo(row[:count], coarseRow[0], fine.Distribution(fineIndex))
		if coarse.Value(item) == 0 {
			value, score = fine.Value(fineIndex), fine.Score(fineIndex)
		}
	}
	r.values[item], r.scores[item] = int32(value), score
}
