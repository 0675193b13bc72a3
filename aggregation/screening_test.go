package aggregation

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// simulateBinaryVotes returns the truth of each item, positive at rate share, and the votes that castVotes lists for it.
// castVotes gets a function that returns a vote with the given accuracy, and returns votes by annotator index; "" is none.
func simulateBinaryVotes(seed uint64, itemCount int, share float64, castVotes func(*rand.Rand, func(float64) string) []string) (
	*Votes, map[string]string,
) {
	random, truth := rand.New(rand.NewPCG(seed, 6)), map[string]string{}
	answers := map[bool]string{true: "yes", false: "no"}
	var votes []string
	for item := range itemCount {
		isPositive := random.Float64() < share
		truth[fmt.Sprint(item)] = answers[isPositive]
		castVote := func(accuracy float64) string { return answers[isPositive == (random.Float64() < accuracy)] }
		for annotator, answer := range castVotes(random, castVote) {
			if answer != "" {
				votes = append(votes, fmt.Sprintf("%d,w%d,%s", item, annotator, answer))
			}
		}
	}
	return must(parseVotes(Builder{}, strings.Join(votes, " "))), truth
}

// newSpammedCrowd returns a castVotes in which the first spammerCount of annotatorCount annotators always vote "yes".
func newSpammedCrowd(spammerCount, annotatorCount, voteCount int, accuracy float64) func(*rand.Rand, func(float64) string) []string {
	return func(random *rand.Rand, castVote func(float64) string) []string {
		votes := make([]string, annotatorCount)
		for _, annotator := range random.Perm(annotatorCount)[:voteCount] {
			votes[annotator] = "yes"
			if annotator >= spammerCount {
				votes[annotator] = castVote(accuracy)
			}
		}
		return votes
	}
}

func TestAutoDiscountsOnlyTheAnnotatorsWhoIgnoreTheItems(t *testing.T) {
	for name, c := range map[string]struct {
		itemCount int
		share     float64
		castVotes func(*rand.Rand, func(float64) string) []string
		expected  []string
	}{
		"two right about a rare class": {600, 0.03, func(_ *rand.Rand, castVote func(float64) string) []string {
			return []string{castVote(0.97), castVote(0.97), castVote(0.5)}
		}, nil},
		"an expert who breaks ties": {1000, 0.04, func(_ *rand.Rand, castVote func(float64) string) []string {
			votes := []string{castVote(0.85), castVote(0.85)}
			if votes[0] != votes[1] {
				votes = append(votes, castVote(1))
			}
			return votes
		}, nil},
		"spammers beside noisy annotators": {100, 0.5, newSpammedCrowd(2, 6, 3, 0.75), []string{"w0", "w1"}},
		"spammers of a rare class":         {1000, 0.03, newSpammedCrowd(3, 10, 2, 0.93), []string{"w0", "w1", "w2"}},
		"a majority of spammers":           {300, 0.5, newSpammedCrowd(2, 3, 3, 0.9), []string{"w0", "w1"}},
	} {
		for seed := range uint64(4) {
			v, _ := simulateBinaryVotes(seed, c.itemCount, c.share, c.castVotes)
			var discounted []string
			for _, discount := range fitAndValidate(t, Auto{}, v).Discounted {
				discounted = append(discounted, discount.Annotator)
			}
			if !slices.Equal(discounted, c.expected) {
				t.Errorf("%s, seed %d: discounted %v, expected %v", name, seed, discounted, c.expected)
			}
		}
	}
}

func TestAutoKeepsAnnotatorsWhoNeverLeaveTheScale(t *testing.T) {
	var votes []string
	for item := range 300 {
		truth := fmt.Sprint(item%3 - 1)
		votes = append(votes, fmt.Sprintf("%d,a,%s %[1]d,b,%[2]s %[1]d,c,%[3]s", item, truth, []string{truth, "unsure"}[item%2]))
	}
	v := must(parseVotes(Builder{OffScale: []string{"unsure"}}, strings.Join(votes, " ")))
	result := must(Fit(t.Context(), Auto{}, v))
	for item := range v.Items {
		if v.Scale.Values[result.Value(item)] == "unsure" {
			t.Fatalf("item %s is off the scale by one vote of three", v.Items[item])
		}
	}
}

func TestGoldOfARareClassDoesNotLowerAccuracy(t *testing.T) {
	v, truth := simulateBinaryVotes(1, 1000, 0.06, newSpammedCrowd(0, 10, 3, 0.85))
	gold, goldCount := slices.Repeat([]int32{-1}, len(v.Items)), 0
	for item, id := range v.Items {
		if truth[id] == "yes" && goldCount < 40 {
			gold[item], goldCount = int32(v.Scale.Index("yes")), goldCount+1
		}
	}
	withGold := v.withGold(gold)
	heldOut := must(withGold.Truth(truth))
	actual, baseline := heldOut.Accuracy(fitAndValidate(t, Auto{}, withGold)).Value, heldOut.Accuracy(fitAndValidate(t, Auto{}, v)).Value
	if actual < baseline-0.02 {
		t.Errorf("the accuracy is %.3f with gold and %.3f without", actual, baseline)
	}
}

func TestRetainedTallyOmitsDiscountedAnnotators(t *testing.T) {
	v, _ := simulateBinaryVotes(1, 300, 0.5, newSpammedCrowd(2, 5, 5, 1))
	if tally := fitAndValidate(t, Auto{}, v).NewRetainedTally()(0); slices.Max(tally) != 3 || slices.Min(tally) != 0 {
		t.Errorf("got %v, expected the three unanimous votes", tally)
	}
}
