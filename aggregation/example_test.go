package aggregation_test

import (
	"context"
	"fmt"
	"log"

	"hearsay/aggregation"
	"hearsay/annotation"
)

func Example() {
	var b aggregation.Builder
	for _, v := range [][3]string{
		{"photo-1", "a", "cat"}, {"photo-1", "b", "cat"}, {"photo-1", "c", "dog"},
		{"photo-2", "a", "dog"}, {"photo-2", "b", "dog"}, {"photo-2", "c", "dog"},
		{"photo-3", "a", "cat"}, {"photo-3", "b", "cat"}, {"photo-3", "c", "cat"},
	} {
		if err := b.Add(annotation.Vote{Item: v[0], Annotator: v[1], Answer: v[2]}); err != nil {
			log.Fatal(err)
		}
	}
	votes, err := b.Build()
	if err != nil {
		log.Fatal(err)
	}
	result, err := aggregation.Auto{}.Fit(context.Background(), votes)
	if err != nil {
		log.Fatal(err)
	}
	for _, label := range result.Labels() {
		fmt.Println(label.Item, label.Value)
	}
	// Output:
	// photo-1 cat
	// photo-2 dog
	// photo-3 cat
}

// simulate returns the default crowd's votes and their truth.
func simulate() (*aggregation.Votes, map[string]string) {
	crowd, err := aggregation.DefaultCrowd().Simulate()
	if err != nil {
		log.Fatal(err)
	}
	votes, answers, err := crowd.Build()
	if err != nil {
		log.Fatal(err)
	}
	return votes, answers
}

func ExampleTruth_Accuracy() {
	votes, answers := simulate()
	truth, err := votes.Truth(answers)
	if err != nil {
		log.Fatal(err)
	}
	for _, method := range []aggregation.Method{aggregation.Majority{}, aggregation.Auto{}} {
		result, err := method.Fit(context.Background(), votes)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%s %.2f\n", method.Name(), truth.Accuracy(result).Value)
	}
	// Output:
	// majority 0.61
	// auto 0.74
}

func ExampleResult_Confusion() {
	votes, _ := simulate()
	result, err := aggregation.DawidSkene{}.Fit(context.Background(), votes)
	if err != nil {
		log.Fatal(err)
	}
	for truth, row := range result.Confusion(1) {
		fmt.Printf("truth %2s: %.1f\n", votes.Scale.Values[truth], row)
	}
	// Output:
	// truth -2: [0.6 0.4 0.1 0.0 0.0]
	// truth -1: [0.0 0.3 0.6 0.0 0.0]
	// truth  0: [0.0 0.1 0.6 0.2 0.0]
	// truth  1: [0.0 0.0 0.1 0.6 0.2]
	// truth  2: [0.0 0.0 0.1 0.3 0.6]
}

func ExampleAgreement() {
	votes, _ := simulate()
	measures, err := aggregation.Agreement(context.Background(), votes, 1)
	if err != nil {
		log.Fatal(err)
	}
	for _, m := range measures {
		fmt.Printf("%s %.2f (%.2f to %.2f)\n", m.Name, m.Value, m.Low, m.High)
	}
	// Output:
	// alpha_nominal 0.14 (0.12 to 0.16)
	// alpha_ordinal 0.34 (0.31 to 0.37)
	// alpha_interval 0.34 (0.31 to 0.37)
	// fleiss_kappa 0.14 (0.12 to 0.16)
}
