package aggregation

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestAutoKeepsTheDifferenceBetweenTheItemsOfTwoTeams(t *testing.T) {
	random, votes := rand.New(rand.NewPCG(1, 2)), []string{}
	for item := range 600 {
		team := item % 2
		truth := float64(team) - 0.5 + 0.8*random.NormFloat64()
		for _, member := range random.Perm(5)[:3] {
			vote := clamp(math.Round(truth+0.5*random.NormFloat64()), -2, 2)
			votes = append(votes, fmt.Sprintf("%d,w%d,%d", item, 5*team+member, int(vote)))
		}
	}
	v := must(parseVotes(Builder{}, strings.Join(votes, " ")))
	result, difference := fitAndValidate(t, Auto{}, v), 0.0
	for item := range 600 {
		index, _ := v.Item(fmt.Sprint(item))
		difference += result.Score(index) * float64(2*(item%2)-1) / 300
	}
	if math.Abs(difference-1) > 0.15 {
		t.Errorf("the teams' mean scores differ by %.2f, expected 1", difference)
	}
}

func TestBiasedAnnotatorsAloneAreNotSegregated(t *testing.T) {
	for _, annotatorCount := range []int{2, 40} {
		random, votes := rand.New(rand.NewPCG(3, 4)), []string{}
		for item := range 2000 {
			truth := random.IntN(3) - 1
			for _, annotator := range random.Perm(annotatorCount)[:2] {
				votes = append(votes, fmt.Sprintf("%d,w%d,%d", item, annotator, truth+2*(annotator%2)-1))
			}
		}
		if share := measureSegregation(must(parseVotes(Builder{}, strings.Join(votes, " ")))); share > minSegregation {
			t.Errorf("%d annotators: segregation %.3f", annotatorCount, share)
		}
	}
}
