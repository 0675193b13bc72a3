package studydata_test

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"

	"hearsay/annotation"
	"hearsay/db"
	"hearsay/internal/estimates"
	"hearsay/internal/stage"
	"hearsay/internal/studydata"
	"hearsay/internal/testutil/dbtest"
	"hearsay/internal/testutil/hinttest"
	"hearsay/internal/training"
)

// createVotedStudy returns a study of 200 items. Item i has a human vote for answers[i%len(answers)] if i < 120, and a vote by
// the annotator "model" for predictions[i%len(predictions)].
func createVotedStudy(t *testing.T, settings annotation.Study, answers, predictions []string) *db.Study {
	t.Helper()
	study := dbtest.CreateStudy(t, dbtest.Open(t, dbtest.SQLite(t)), settings)
	_, err := study.Import(t.Context(), func(im *db.Importer) (err error) {
		for i := range 200 {
			id := fmt.Sprint(i)
			err = cmp.Or(err, im.AddItem(annotation.Item{ID: id, Body: "text " + id}),
				im.AddVote(annotation.Vote{Item: id, Annotator: "model", Machine: true, Answer: predictions[i%len(predictions)]}))
			if i < 120 {
				err = cmp.Or(err, im.AddVote(annotation.Vote{Item: id, Annotator: "human", Answer: answers[i%len(answers)]}))
			}
		}
		return err
	})
	dbtest.Must(t, err)
	return study
}

// assertShare checks the estimated share of class, and the number of labels, with the votes of "model" as predictions.
func assertShare(t *testing.T, study *db.Study, class string, expectedShare float64, expectedLabelCount int) {
	t.Helper()
	options := training.LabelOptions{Method: "majority", Classes: cmp.Or(study.Analysis.Classes, 3)}
	set, err := studydata.LoadTrainingSet(t.Context(), stage.Env{}, study, nil, options)
	dbtest.Must(t, err)
	loader := studydata.NewEstimateLoader(study)
	dbtest.Must(t, loader.AddModelVotes(t.Context(), "model", options.Classes))
	result, err := loader.Estimate(t.Context(), stage.Env{}, set, options, estimates.Options{})
	dbtest.Must(t, err)
	rows := result.Table().Rows
	for _, row := range rows {
		if row[1] == class && row[3] == expectedLabelCount && math.Abs(row[5].(float64)-expectedShare) < 1e-9 {
			return
		}
	}
	t.Errorf("got %v, expected %g for %s from %d labels", rows, expectedShare, class, expectedLabelCount)
}

func buildSettings(kind annotation.QuestionKind, options ...annotation.Option) annotation.Study {
	settings := annotation.NewStudy("policy")
	settings.Questions = annotation.Questions{{Name: "q", Kind: kind, Prompt: "Which?", Options: options}}
	return settings
}

func TestOptionSharesOfMultiQuestionExcludeOffScaleItems(t *testing.T) {
	settings := buildSettings(annotation.KindMulti,
		annotation.Option{Name: "Tax"}, annotation.Option{Name: "Jobs"}, annotation.Option{Name: "Unclear", OffScale: true})
	study := createVotedStudy(t, settings, []string{"Tax", "Jobs", "Unclear", "Unclear"}, []string{"Tax", "Jobs", "Tax", "Tax"})
	view, err := study.ForQuestion("q:Tax")
	dbtest.Must(t, err)
	assertShare(t, view, "yes", 0.5, 60)
	set, err := studydata.LoadTrainingSet(t.Context(), stage.Env{}, view, nil, training.LabelOptions{})
	dbtest.Must(t, err)
	if exampleCount := len(set.Channels[0].Examples); exampleCount != 60 {
		t.Errorf("the option is trained on %d items, expected the 60 on the scale", exampleCount)
	}
}

func TestMidpointLabelsCountBesideAnUnvotedSample(t *testing.T) {
	settings := annotation.NewStudy("coins")
	settings.Analysis.Classes = 2
	study := createVotedStudy(t, settings, []string{"-1", "0", "1", "1"}, []string{"-1", "1", "1", "1"})
	_, err := study.Sample(t.Context(), db.SampleOptions{Size: 3})
	dbtest.Must(t, err)
	assertShare(t, study, "neutral", 0.25, 120)
}

func TestSampledItemsCountAfterTheyBecomeGold(t *testing.T) {
	study := createVotedStudy(t, annotation.NewStudy("coins"), []string{"-1", "1"}, []string{"1"})
	_, err := study.Sample(t.Context(), db.SampleOptions{})
	dbtest.Must(t, err)
	for i := 0; i < 40; i += 2 {
		dbtest.Must(t, study.Decide(t.Context(), fmt.Sprint(i), db.MakeGold, -1))
	}
	assertShare(t, study, "negative", 0.5, 120)
}

func TestOptionsThatAreSynonymsHaveTheirOwnShares(t *testing.T) {
	answers := []string{"Negative", "Somewhat negative", "Positive", "Very positive"}
	var options []annotation.Option
	for _, name := range answers {
		options = append(options, annotation.Option{Name: name})
	}
	for _, kind := range []annotation.QuestionKind{annotation.KindNominal, annotation.KindOrdinal} {
		study := createVotedStudy(t, buildSettings(kind, options...), answers, []string{"Negative", "Negative", "Positive", "Positive"})
		for _, answer := range answers {
			assertShare(t, study, answer, 0.25, 120)
		}
	}
}

func TestUncertaintySamplingNeedsOneOptionOfMultiQuestion(t *testing.T) {
	settings := buildSettings(annotation.KindMulti, annotation.Option{Name: "Tax"}, annotation.Option{Name: "Jobs"})
	view, err := createVotedStudy(t, settings, []string{"Tax", "Jobs"}, []string{"Tax"}).ForQuestion("q")
	dbtest.Must(t, err)
	_, err = studydata.SelectUncertainItems(t.Context(), stage.Env{}, view, studydata.UncertainOptions{Size: 1})
	if !errors.Is(err, annotation.ErrInvalid) || !strings.Contains(hinttest.FormatError(err), "q:Tax") {
		t.Errorf("got the error %v, expected a hint that names q:Tax", err)
	}
}
