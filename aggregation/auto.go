package aggregation

import (
	"cmp"
	"context"
	"math"
	"slices"

	"golang.org/x/sync/errgroup"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"
)

// Auto needs no configuration or ground truth. It averages the posteriors of models with different failure modes,
// which is more robust than selecting one.
//
// Without annotator ids it is [Mean] for ordinal votes and [Majority] for nominal votes.
//
// Otherwise it first excludes constant voters and colluding groups, and lists them in [Result.Discounted].
//
// For binary votes it averages [OneCoin], [EBCC] and [Hierarchical]. For more nominal values, where each annotator has
// fewer votes per confusion cell, it averages [Wawa], [PTBCC] and [Hierarchical].
//
// For ordinal votes, weight shifts from [Mean] to [Debiased] and then to [Latent] as the number of votes per annotator
// grows. If exact agreement exceeds what a continuous latent score explains, weight shifts to [Latent] and
// [Hierarchical].
//
// If different annotators had items with different answers, such as one team per channel, the models would take that
// difference for the annotators' bias. Weight then shifts to [Mean] or [Wawa].
//
// Gold answers fix their items' posteriors in every member, and shift weight to the members that best predict held-out
// gold answers.
type Auto struct{}

// Name implements [Method].
func (Auto) Name() string { return "auto" }

// Fit implements [Method].
func (m Auto) Fit(ctx context.Context, v *Votes) (*Result, error) {
	screened, discounts := screenAnnotators(v)
	r, err := m.fitEnsemble(ctx, screened)
	if err != nil || discounts == nil {
		return r, err
	}
	expanded := expandResult(m, v, r)
	expanded.Members, expanded.Discounted = r.Members, discounts
	return expanded, nil
}

func (m Auto) fitEnsemble(ctx context.Context, v *Votes) (*Result, error) {
	members := selectMembers(v)
	if v.gold != nil && len(members) > 1 {
		var err error
		members, err = reweightByGold(ctx, v, members)
		if err != nil {
			return nil, err
		}
	}
	results, err := fitMembers(ctx, v, members)
	if err != nil {
		return nil, err
	}
	r := results[0]
	if len(members) > 1 {
		r = m.averageResults(v, members, results)
	}
	r.Method = m.Name()
	for _, member := range members {
		r.Members = append(r.Members, Member{member.Name(), member.weight})
	}
	return r, nil
}

type weightedMethod struct {
	Method
	weight float64
}

// selectMembers returns the ensemble members for v, with weights that sum to 1.
func selectMembers(v *Votes) []weightedMethod {
	k := len(v.Scale.Values)
	switch hasOverlap := v.Named() && v.Len() > len(v.Items); {
	case !hasOverlap && v.Scale.Ordinal():
		return []weightedMethod{{Mean{}, 1}}
	case !hasOverlap:
		return []weightedMethod{{Majority{}, 1}}
	}
	// Exclude a model whose parameter tables would be much larger than the vote data.
	fitsMemory := func(states int) bool { return len(v.Annotators)*k*states <= 200_000+10*v.Len() }
	limits := memberLimits
	var members []weightedMethod
	add := func(m Method, weight float64, ok bool) {
		if ok {
			members = append(members, weightedMethod{m, weight})
		}
	}
	// A fallback member has a small weight unless it predicts the gold answers well.
	const fallbackWeight = 0.05
	useFallbacks := v.gold != nil && fitsMemory(k) && k <= 10
	if v.Scale.Ordinal() && k > 2 {
		// Mean always keeps some weight: it is robust to correlated annotator errors, which bias the other models.
		exact, graded, linear := 0.9*estimateExactness(v), 0.5*computeDataSufficiency(v, k*(k-1)), 0.8*computeDataSufficiency(v, 3)
		add(Mean{}, (1-exact)*(1-graded)*(1-linear), true)
		add(Debiased{}, (1-exact)*(1-graded)*linear, true)
		add(Latent{limits}, (1-exact)*graded+exact/2, fitsMemory(k))
		add(Hierarchical{Limits: limits}, exact/2, fitsMemory(k))
		add(Minimax{Limits: limits, UniformPrior: true}, fallbackWeight*max(graded, exact), useFallbacks)
	} else {
		subtypes := 1
		if supportsExtraStates(v, 3*k) {
			subtypes = 3
		}
		add(OneCoin{limits}, 1.0/3, k <= 2)
		add(EBCC{Limits: limits, Subtypes: subtypes}, 1.0/3, k <= 2)
		add(Wawa{}, 1.0/3, k > 2)
		add(PTBCC{limits}, 1.0/3, k > 2)
		add(newHierarchicalMember(v), 1.0/3, fitsMemory(k))
		add(BWA{limits}, 1.0/3, !fitsMemory(k))
		add(DawidSkene{Limits: limits}, fallbackWeight, useFallbacks)
		add(Minimax{Limits: limits, UniformPrior: true}, fallbackWeight, useFallbacks)
	}
	return pruneMembers(shiftToPlainMethod(v, pruneMembers(members)))
}

// memberLimits are the stopping criteria of the ensemble's members.
var memberLimits = Limits{Tolerance: 5e-4}

// supportsExtraStates reports whether v has enough votes to estimate stateCount latent states instead of one per value.
func supportsExtraStates(v *Votes, stateCount int) bool {
	return len(v.Annotators)*len(v.Scale.Values)*stateCount <= 200_000+v.Len()
}

func newHierarchicalMember(v *Votes) Hierarchical {
	k := len(v.Scale.Values)
	return Hierarchical{Limits: memberLimits, Distractors: k <= 8 && supportsExtraStates(v, k*k)}
}

// computeDataSufficiency returns a value in [0, 1] that measures whether annotators have enough votes to estimate
// parameterCount parameters each. It is 0.5 at eight votes per parameter.
func computeDataSufficiency(v *Votes, parameterCount int) float64 {
	var sum, votes float64
	for _, n := range v.countByAnnotator() {
		sum += n * n * n / (n*n + math.Pow(8*float64(parameterCount), 2))
		votes += n
	}
	return sum / votes
}

// pruneMembers drops members below 1/200 of the maximum weight, and normalizes the remaining weights.
func pruneMembers(members []weightedMethod) []weightedMethod {
	maxWeight := slices.MaxFunc(members, func(a, b weightedMethod) int { return cmp.Compare(a.weight, b.weight) }).weight
	members = slices.DeleteFunc(members, func(m weightedMethod) bool { return m.weight < maxWeight/200 })
	var total float64
	for _, m := range members {
		total += m.weight
	}
	for i := range members {
		members[i].weight /= total
	}
	return members
}

func fitMembers(ctx context.Context, v *Votes, members []weightedMethod) ([]*Result, error) {
	results := make([]*Result, len(members))
	var group errgroup.Group
	for i, m := range members {
		group.Go(func() (err error) {
			results[i], err = m.Fit(ctx, v)
			return err
		})
	}
	return results, group.Wait()
}

// reweightByGold runs two-fold cross-validation on the gold answers and multiplies each member's weight by
// exp(-loss/2), where loss is its total Brier score on the held-out answers (exponential weighting; Vovk, 1990).
func reweightByGold(ctx context.Context, v *Votes, members []weightedMethod) ([]weightedMethod, error) {
	var folds [2][]int
	for i, gold := range v.gold {
		if gold >= 0 {
			smallerFold := len(folds[0]) - len(folds[1])
			folds[smallerFold] = append(folds[smallerFold], i)
		}
	}
	logWeights := make([]float64, len(members))
	for m := range members {
		logWeights[m] = math.Log(members[m].weight)
	}
	var results [len(folds)][]*Result
	var group errgroup.Group
	for fold, heldOut := range folds {
		trainingGold := slices.Clone(v.gold)
		for _, i := range heldOut {
			trainingGold[i] = -1
		}
		group.Go(func() (err error) {
			results[fold], err = fitMembers(ctx, v.withGold(trainingGold), members)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	classWeights := computeGoldWeights(v, results[0][0].computeMeanPosterior())
	for fold, heldOut := range folds {
		for m, r := range results[fold] {
			for _, i := range heldOut {
				logWeights[m] -= classWeights[v.Gold(i)] * computeBrierScore(r.Distribution(i), v.Gold(i)) / 2
			}
		}
	}
	softmax(logWeights)
	for m, weight := range logWeights {
		members[m].weight = weight
	}
	return pruneMembers(members), nil
}

// computeGoldWeights returns, for each value, the weight that makes its gold answers represent its share of all items, which
// is in shares. Otherwise gold that is mostly of a rare class would favour the members that over-predict that class.
// The weights are 1 if the gold answers could be a random sample of the items, by a chi-squared test.
func computeGoldWeights(v *Votes, shares []float64) []float64 {
	const maxWeight, significanceLevel = 2, 0.01
	weights := make([]float64, len(shares))
	for _, gold := range v.gold {
		if gold >= 0 {
			weights[gold]++
		}
	}
	goldCount, statistic := floats.Sum(weights), 0.0
	for value, count := range weights {
		expected := shares[value] * goldCount
		statistic += (count - expected) * (count - expected) / max(1, expected)
		weights[value] = min(maxWeight, expected/count)
	}
	if (distuv.ChiSquared{K: float64(max(1, len(shares)-1))}).Survival(statistic) >= significanceLevel {
		return slices.Repeat([]float64{1}, len(shares))
	}
	return weights
}

// computeBrierScore returns the squared distance between p and the one-hot vector of truth.
func computeBrierScore(p []float64, truth int) float64 { return floats.Dot(p, p) - 2*p[truth] + 1 }

func (m Auto) averageResults(v *Votes, members []weightedMethod, results []*Result) *Result {
	p, c := make([]float64, len(results[0].p)), closedForm
	var traits []Trait
	for i, r := range results {
		floats.AddScaled(p, members[i].weight, r.p)
		c = Convergence{max(c.Iterations, r.Iterations), c.Converged && r.Converged}
		for _, trait := range r.AnnotatorTraits {
			if !slices.ContainsFunc(traits, func(t Trait) bool { return t.Name == trait.Name }) {
				traits = append(traits, trait)
			}
		}
	}
	r := newResult(m, v, p, c)
	r.AnnotatorTraits = traits
	return r
}
