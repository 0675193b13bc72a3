package models_test

import (
	"context"
	"fmt"
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"hearsay/annotation"
	"hearsay/internal/testutil/testenv"
	"hearsay/models"
	"hearsay/models/catalog"
	"hearsay/models/modelstest"
)

func TestStratifiedFoldsPartitionRowsAndGroupDuplicates(t *testing.T) {
	testenv.SeedRapid(t)
	rapid.Check(t, func(t *rapid.T) {
		data := modelstest.SimulateDataset(rapid.IntRange(2, 80).Draw(t, "n"), 3, 1)
		for i := 2; i < len(data.Examples); i++ {
			data.Examples[i].Text = rapid.StringMatching("[a-dA-D]{2}").Draw(t, "text")
		}
		var tested []int
		for _, fold := range models.StratifiedFolds(data, data.Rows(), 10, rapid.Uint64().Draw(t, "seed")) {
			tested = append(tested, fold.Test...)
			for _, text := range data.Texts(fold.Test) {
				if slices.ContainsFunc(data.Texts(fold.Train), func(s string) bool { return models.TextKey(s) == models.TextKey(text) }) {
					t.Fatalf("%q is in both the training and test sets", text)
				}
			}
		}
		slices.Sort(tested)
		if !slices.Equal(tested, data.Rows()) {
			t.Fatalf("tested the rows %v", tested)
		}
	})
}

func TestStratifiedFoldsGroupRetweetsAndWhitespaceVariants(t *testing.T) {
	data := &models.Dataset{Classes: annotation.Classes{"a", "b"}}
	for _, text := range []string{"To the moon https://t.co/a1", "RT @ann: to the moon https://t.co/b2", "To  the\nmoon", "To the floor"} {
		data.Examples = append(data.Examples, models.Example{Text: text})
	}
	folds := models.StratifiedFolds(data, data.Rows(), 10, 1)
	if len(folds) != 2 || !slices.Equal(folds[0].Test, []int{0, 1, 2}) {
		t.Errorf("got the folds %v, expected the first three texts in one", folds)
	}
}

func TestStratifiedFoldsBalanceClasses(t *testing.T) {
	data := modelstest.SimulateDataset(90, 3, 1)
	for _, fold := range models.StratifiedFolds(data, data.Rows(), 10, 1) {
		var counts [3]int
		for _, row := range fold.Test {
			counts[data.Examples[row].Class]++
		}
		if counts != [3]int{3, 3, 3} {
			t.Errorf("a fold has %v of each class", counts)
		}
	}
}

func TestTimeFoldsTrainOnlyOnEarlierRows(t *testing.T) {
	data := modelstest.SimulateDataset(40, 2, 1)
	data.Examples[10].Time = data.Examples[9].Time
	slices.Reverse(data.Examples)
	folds := modelstest.Must(models.TimeFolds(data, 3))
	for _, fold := range folds {
		if last, first := fold.Train[len(fold.Train)-1], fold.Test[0]; !data.Examples[last].Time.Before(data.Examples[first].Time) {
			t.Errorf("training row %d is not earlier than test row %d", last, first)
		}
	}
	if len(folds) != 3 || len(folds[0].Train) != 11 {
		t.Errorf("got the folds %v", folds)
	}
	data.Examples[0].Text = "RT @someone: " + data.Examples[39].Text
	if test := modelstest.Must(models.TimeFolds(data, 3))[2].Test; slices.Contains(test, 0) || !slices.Contains(folds[2].Test, 0) {
		t.Errorf("the last fold tests the rows %v, expected no copy of the first text", test)
	}
}

func TestScoreExcludesTargetedExamples(t *testing.T) {
	examples := []models.Example{{}, {}, {}, {Class: 1}, {Class: 1, Targeted: true}}
	data := &models.Dataset{Classes: annotation.Classes{"a", "b", "never"}, Examples: examples}
	a, b := []float64{0.75, 0.25, 0}, []float64{0.25, 0.75, 0}
	s := models.Score(data, models.OutOfFold{a, a, b, b, a})
	actual := []float64{float64(s.N), s.Accuracy, s.Low, s.High, s.MacroF1, s.Baseline, s.CalibrationError, s.ByClass()[1].Precision}
	modelstest.AssertClose(t, "scores", [][]float64{actual}, [][]float64{{4, 0.75, 0.300642, 0.954413, (0.8 + 2.0/3) / 2, 0.75, 0, 0.5}}, 1e-6)
}

func TestCopiesOfATextDoNotNarrowTheInterval(t *testing.T) {
	score := func(copyCount int) models.Scores {
		data, predictions := &models.Dataset{Classes: annotation.Classes{"a", "b"}}, models.OutOfFold{}
		for i := range 30 * copyCount {
			data.Examples = append(data.Examples, models.Example{Text: fmt.Sprintf("RT @user%d: text %d", i, i%30), Class: i % 3 / 2})
			predictions = append(predictions, []float64{1, 0})
		}
		return models.Score(data, predictions)
	}
	single, repeated := score(1), score(20)
	modelstest.AssertClose(t, "bounds", [][]float64{{repeated.Low, repeated.High}}, [][]float64{{single.Low, single.High}}, 1e-9)
}

func TestExplainReturnsMostInfluentialWord(t *testing.T) {
	data := modelstest.SimulateDataset(100, 2, 1)
	model := modelstest.Must(models.Train(t.Context(), modelstest.Must(catalog.Catalog{}.Trainer("logistic")), data, 1))
	words := modelstest.Must(models.Explain(t.Context(), model, "The market: Terrible, but nice wallet", 0, 1))
	strongest := modelstest.Must(models.RankWordsByClass(t.Context(), model, data, 5))[0]
	i := slices.IndexFunc(strongest, func(w models.Influence) bool { return w.Word == "terrible" })
	if len(words) != 1 || words[0].Word != "terrible" || i < 0 || math.Abs(words[0].Effect-strongest[i].Effect) > 1e-9 {
		t.Errorf("got %v and %v, expected the weight of terrible in both", words, strongest)
	}
}

func ExampleCrossValidate() {
	ctx, data := context.Background(), modelstest.SimulateDataset(120, 2, 1)
	trainer, _ := catalog.Catalog{}.Trainer("logistic")
	learner, _ := trainer.Prepare(ctx, data)
	predictions, _ := models.CrossValidate(ctx, learner, data, models.StratifiedFolds(data, data.Rows(), 10, 1), 1)
	scores := models.Score(data, predictions)
	fmt.Printf("%.1f against %.1f\n", scores.Accuracy, scores.Baseline)
	// Output: 1.0 against 0.5
}
