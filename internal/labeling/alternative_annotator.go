package labeling

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"maps"
	"math"
	"slices"
	"strings"

	"hearsay/aggregation"
	"hearsay/annotation"
	"hearsay/estimation"
	"hearsay/internal/report"
	"hearsay/internal/stage"
)

// AltTestOptions configures [RunAltTests].
type AltTestOptions struct {
	Epsilon   float64
	Questions []string // the questions to pool; nil for all
	Scale     []string // of a file: the answers in ascending order, for each question that has no others
	Nominal   bool     // compare every answer by equality
}

// AltTestResult holds the alternative annotator test of each model.
type AltTestResult struct {
	Epsilon float64
	Models  []string
	Tests   []estimation.AltTest // parallel to Models; Annotators is zero if the model has too few votes

	unansweredCounts []int // parallel to Models: the items with two human votes and none by the model
}

// instanceVotes holds the latest answer of each annotator to one item and question. A is a file's text or a study's stored value.
type instanceVotes[A any] struct{ humans, models map[string]A }

// altTestVotes holds the instances by question, then by item.
type altTestVotes[A any] map[string]map[string]*instanceVotes[A]

// answerEncoder returns a code that identifies answer, and its score, which is NaN if answer has no order.
type answerEncoder[A any] func(answer A) (code int, score float64)

// add records answer as that of vote, unless vote is anonymous.
func (byQuestion altTestVotes[A]) add(vote annotation.Vote, answer A) {
	if vote.Annotator == "" {
		return
	}
	if byQuestion[vote.Question] == nil {
		byQuestion[strings.Clone(vote.Question)] = map[string]*instanceVotes[A]{}
	}
	instance := byQuestion[vote.Question][vote.Item]
	if instance == nil {
		instance = &instanceVotes[A]{map[string]A{}, map[string]A{}}
		byQuestion[vote.Question][vote.Item] = instance
	}
	if vote.Machine {
		instance.models[vote.Annotator] = answer
	} else {
		instance.humans[vote.Annotator] = answer
	}
}

// RunAltTests tests each machine voter in votes against the humans. Each item and question is one instance.
// It returns [annotation.ErrNotFound] if no vote is a model's.
func RunAltTests(env stage.Env, votes iter.Seq2[annotation.Vote, error], o AltTestOptions) (*AltTestResult, error) {
	byQuestion := altTestVotes[string]{}
	err := stage.ForEach(votes, func(vote annotation.Vote) {
		if vote.Answer != "" {
			vote = cloneVote(vote)
			byQuestion.add(vote, vote.Answer)
		}
	})
	if err != nil {
		return nil, err
	}
	return byQuestion.runTests(env, o, func(question string) (answerEncoder[string], error) {
		scale, err := resolveAltTestScale(env, byQuestion[question], o)
		return func(answer string) (int, float64) {
			index := scale.Index(answer)
			if index >= len(scale.Scores) {
				return index, math.NaN()
			}
			return index, scale.Scores[index]
		}, err
	})
}

// RunStudyAltTests is [RunAltTests] for the votes of study.
func RunStudyAltTests(
	env stage.Env, study *annotation.Study, votes iter.Seq2[annotation.StoredVote, error], o AltTestOptions,
) (*AltTestResult, error) {
	byQuestion := altTestVotes[int]{}
	if err := stage.ForEach(votes, func(vote annotation.StoredVote) { byQuestion.add(vote.WithAnswer(""), vote.Value) }); err != nil {
		return nil, err
	}
	return byQuestion.runTests(env, o, func(name string) (answerEncoder[int], error) {
		question, err := study.FindQuestion(cmp.Or(name, study.Question().Name))
		scale := question.Scale().OnScale()
		return func(value int) (int, float64) {
			if o.Nominal || !question.Kind.IsOrdered() || !slices.ContainsFunc(scale, func(p annotation.Point) bool { return p.Value == value }) {
				return value, math.NaN()
			}
			return value, float64(value)
		}, err
	})
}

func (byQuestion altTestVotes[A]) runTests(
	env stage.Env, o AltTestOptions, newEncoder func(question string) (answerEncoder[A], error),
) (*AltTestResult, error) {
	questions, err := selectQuestions(slices.Sorted(maps.Keys(byQuestion)), o.Questions)
	if err != nil {
		return nil, err
	}
	if len(questions) > 1 {
		env.Note(annotation.Messagef("Pooled the questions %s.", report.JoinTruncated(questions)).
			WithHints(annotation.FieldHint("choose some", "question", "A,B")))
	}
	instances := map[string][]estimation.Instance{}
	for _, question := range questions {
		encode, err := newEncoder(question)
		if err != nil {
			return nil, err
		}
		for _, item := range slices.Sorted(maps.Keys(byQuestion[question])) {
			for model := range byQuestion[question][item].models {
				instance := byQuestion[question][item].buildInstance(model, encode)
				instance.Item = item
				instances[model] = append(instances[model], instance)
			}
		}
	}
	if len(instances) == 0 {
		return nil, annotation.WithHints(annotation.Errorf(annotation.ErrNotFound, "no vote is marked as a model's in a machine column"),
			annotation.CommandHint("get a language model's votes", "annotate ask"))
	}
	r := &AltTestResult{Epsilon: o.Epsilon, Models: slices.Sorted(maps.Keys(instances))}
	for _, model := range r.Models {
		test, err := estimation.RunAltTest(instances[model], o.Epsilon)
		if err != nil && !errors.Is(err, estimation.ErrTooFewLabels) {
			return nil, err
		}
		r.Tests, r.unansweredCounts = append(r.Tests, test), append(r.unansweredCounts, byQuestion.countUnanswered(model, questions))
	}
	return r, nil
}

// countUnanswered returns the number of items that have two human votes on one of questions, and no vote by model on any question.
func (byQuestion altTestVotes[A]) countUnanswered(model string, questions []string) int {
	unanswered := map[string]bool{}
	for _, question := range questions {
		for item, instance := range byQuestion[question] {
			if len(instance.humans) >= 2 {
				unanswered[item] = true
			}
		}
	}
	for _, items := range byQuestion {
		for item, instance := range items {
			if _, isAnswered := instance.models[model]; isAnswered {
				delete(unanswered, item)
			}
		}
	}
	return len(unanswered)
}

func selectQuestions(available, requested []string) ([]string, error) {
	if requested == nil || slices.Equal(available, []string{""}) {
		return available, nil
	}
	for _, name := range requested {
		if !slices.Contains(available, name) {
			return nil, annotation.NewUnknownNameError("question", name, available)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(requested))), nil
}

// resolveAltTestScale returns a scale that has every answer in items.
func resolveAltTestScale(env stage.Env, items map[string]*instanceVotes[string], o AltTestOptions) (aggregation.Scale, error) {
	distinct := map[string]bool{}
	for _, instance := range items {
		for _, answers := range []map[string]string{instance.humans, instance.models} {
			for _, answer := range answers {
				distinct[answer] = true
			}
		}
	}
	answers := slices.Sorted(maps.Keys(distinct))
	declared, err := aggregation.OrdinalScale(o.Scale...)
	if err == nil && !slices.ContainsFunc(answers, func(answer string) bool { return declared.Index(answer) < 0 }) {
		return declared, nil
	}
	builder := aggregation.Builder{Nominal: o.Nominal}
	for _, answer := range answers {
		if err := builder.Add(annotation.Vote{Item: answer, Answer: answer}); err != nil {
			return aggregation.Scale{}, err
		}
	}
	inferred, err := builder.Build()
	if err != nil {
		return aggregation.Scale{}, err
	}
	if !inferred.Scale.Ordinal() && !o.Nominal && len(inferred.Scale.Values) > 2 {
		env.Note(annotation.Messagef("The answers %s are compared as unordered.", report.JoinTruncated(inferred.Scale.Values)).
			WithHints(annotation.FieldHint("if they have an order, give it", "scale", "A,B,C")))
	}
	return inferred.Scale, nil
}

// buildInstance returns the answers of model and the humans. They are compared by equality if any has no score.
func (v *instanceVotes[A]) buildInstance(model string, encode answerEncoder[A]) estimation.Instance {
	isOrdinal := !slices.ContainsFunc(append(slices.Collect(maps.Values(v.humans)), v.models[model]), func(answer A) bool {
		_, score := encode(answer)
		return math.IsNaN(score)
	})
	getValue := func(answer A) float64 {
		code, score := encode(answer)
		if isOrdinal {
			return score
		}
		return float64(code)
	}
	instance := estimation.Instance{IsOrdinal: isOrdinal, Model: getValue(v.models[model])}
	for annotator, answer := range v.humans {
		instance.Humans = append(instance.Humans, estimation.Answer{Annotator: annotator, Value: getValue(answer)})
	}
	return instance
}

// Table returns one row per model. The figures of a model with too few votes are empty.
func (r *AltTestResult) Table() report.Table {
	t := report.Table{Name: "alt-test", Columns: []string{"model", "annotators", "winning_rate", "advantage_probability", "passed"}}
	for i, test := range r.Tests {
		if test.Annotators == 0 {
			t.Add(r.Models[i], 0, nil, nil, nil)
		} else {
			t.Add(r.Models[i], test.Annotators, test.WinningRate, test.AdvantageProbability, test.HasPassed())
		}
	}
	return t
}

// Summarize returns the answer for each model, in plain words.
func (r *AltTestResult) Summarize() (sentences []string) {
	for i, test := range r.Tests {
		if test.Annotators == 0 {
			sentences = append(sentences, fmt.Sprintf("%s cannot be tested: no annotator has %d items that it and another annotator also answered.",
				r.Models[i], estimation.MinAltTestInstances))
			continue
		}
		conclusion := "is not shown to be a substitute for an annotator"
		if test.HasPassed() {
			conclusion = "may stand in for an annotator"
		}
		sentence := fmt.Sprintf("%s %s: with an allowance of %g, it agrees with the others as well as %.0f of %s, and half are needed.",
			r.Models[i], conclusion, r.Epsilon, test.WinningRate*float64(test.Annotators), report.FormatPlural(test.Annotators, "annotator"))
		if r.unansweredCounts[i] > 0 {
			sentence += fmt.Sprintf(" The test leaves out %s that it did not answer.", report.FormatPlural(r.unansweredCounts[i], "item"))
		}
		if test.Annotators < estimation.MinAltTestAnnotators {
			sentence += fmt.Sprintf(" With fewer than %d annotators, the test is unreliable.", estimation.MinAltTestAnnotators)
		}
		sentences = append(sentences, sentence)
	}
	return sentences
}

// Section returns the answers and the table.
func (r *AltTestResult) Section() report.Section {
	return report.Section{Title: "May a model stand in for an annotator?", Blocks: []report.Block{
		report.List(r.Summarize()), r.Table(),
		report.Text("This is the alternative annotator test (Calderon, Reichart and Dror 2025). A model that passes may still be biased, " +
			"so correct its shares with a labelled sample."),
	}}
}
