package pipeline

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"hearsay/annotation"
	"hearsay/db"
	"hearsay/internal/analysis"
	"hearsay/internal/demo"
	"hearsay/internal/labeling"
	"hearsay/internal/scoring"
	"hearsay/internal/stage"
	"hearsay/internal/testutil/dbtest"
	"hearsay/internal/training"
	"hearsay/models/modelstest"
)

// createTwoStanceStudy returns a study with one item a day. Every fourth item is for the question "first" and against
// "second", and the others are the reverse.
func createTwoStanceStudy(t *testing.T) *db.Study {
	t.Helper()
	settings := annotation.NewStudy("stances")
	for _, name := range []string{"first", "second"} {
		settings.Questions = append(settings.Questions, annotation.Question{
			Name: name, Kind: annotation.KindSentiment, Prompt: "Stance?",
			Options: []annotation.Option{{Name: "Against", Value: new(-1)}, {Name: "Neither", Value: new(0)}, {Name: "For", Value: new(1)}},
		})
	}
	study := dbtest.CreateStudy(t, dbtest.Open(t, dbtest.SQLite(t)), settings)
	_, err := study.Import(t.Context(), func(im *db.Importer) (err error) {
		for i := range 60 {
			id, words, answers := fmt.Sprint("item-", i), "rain and wind", [2]string{"Against", "For"}
			if i%4 == 0 {
				words, answers = "sun and sand", [2]string{"For", "Against"}
			}
			itemTime := time.Date(2024, 1, 1+i, 12, 0, 0, 0, time.UTC)
			err = cmp.Or(err, im.AddItem(annotation.Item{ID: id, Channel: "news", Time: itemTime, Body: words + " " + id}))
			for k, question := range settings.Questions {
				err = cmp.Or(err, im.AddVote(annotation.Vote{Item: id, Annotator: "coder", Question: question.Name, Answer: answers[k]}))
			}
		}
		return err
	})
	dbtest.Must(t, err)
	return study
}

func TestWalkForwardScoresAnswerTheQuestionOfTheirRun(t *testing.T) {
	study := createTwoStanceStudy(t)
	for question, isMostlyPositive := range map[string]bool{"first": false, "second": true} {
		options := RunOptions{Question: question, Method: "majority", Models: []string{"multinomial-nb"}}
		run := modelstest.Must(Run(t.Context(), stage.Env{}, study, options))
		scores := modelstest.Must(ScoreRunWalkForward(t.Context(), stage.Env{}, study, run.Record.ID, ""))
		net := 0.0
		for _, row := range modelstest.Must(analysis.BuildSeries(t.Context(), stage.Env{}, scores.Posts, analysis.SeriesOptions{})).Series[0].Rows {
			net += row.Net()
		}
		if net > 0 != isMostlyPositive {
			t.Errorf("the run of the question %s gives a net count of %v", question, net)
		}
	}
}

func TestModelFileWithoutQuestionsDoesNotIgnoreAFilter(t *testing.T) {
	study, path := createTwoStanceStudy(t), filepath.Join(t.TempDir(), "first.model")
	run := modelstest.Must(Run(t.Context(), stage.Env{}, study, RunOptions{Question: "first", Method: "majority", Models: []string{"logistic"}}))
	var content bytes.Buffer
	dbtest.Must(t, run.Classifiers.File.Write(&content))
	dbtest.Must(t, os.WriteFile(path, content.Bytes(), 0o600))

	study.Analysis.Filter, study.Analysis.Model = "second=For", "logistic"
	expected := modelstest.Must(ScoreStudy(t.Context(), stage.Env{}, study)).Filter.Excluded
	actual := modelstest.Must(ScoreStudyWithModelFile(t.Context(), stage.Env{}, study, path)).Filter.Excluded
	if len(expected) == 0 || !maps.Equal(actual, expected) {
		t.Errorf("the filter excludes %d items, expected the %d of the study's classifier", len(actual), len(expected))
	}
	study.Analysis.Filter = "third=For"
	if _, err := ScoreStudyWithModelFile(t.Context(), stage.Env{}, study, path); !stage.IsDataError(err) {
		t.Errorf("got %v, expected an error for the filter's unknown question", err)
	}
}

func TestFingerprintChangesWithTheMeaningOfPrices(t *testing.T) {
	study, fingerprints := createTwoStanceStudy(t), map[string]bool{}
	for _, flags := range [][3]bool{{}, {true, false, false}, {false, true, false}, {false, false, true}} {
		bars := demo.Generate(1).Prices[:20]
		for i := range bars {
			bars[i].Average, bars[i].Spot, bars[i].ZoneAssumed = flags[0], flags[1], flags[2]
		}
		modelstest.Must(study.Import(t.Context(), func(im *db.Importer) error { return im.AddPrices("COIN", bars) }))
		snapshot := modelstest.Must(scoring.TakeSnapshot(t.Context(), stage.Env{}, study, labeling.VoteOptions{}))
		fingerprint := modelstest.Must(snapshot.ComputeFingerprint(t.Context()))
		if fingerprints[fingerprint] {
			t.Errorf("Average, Spot and ZoneAssumed = %v do not change the fingerprint", flags)
		}
		fingerprints[fingerprint] = true
	}
}

func TestWalkForwardSeriesOfFilesTakeAnyKindOfLabel(t *testing.T) {
	for labels, expected := range map[[3]string]string{
		{"-1", "1", "Cannot tell"}:     "[2024-03-30 default 1 0 0",
		{"Sport", "Economy", "Health"}: "[2024-03-30 default 1 1 0 0",
	} {
		content, path := "id,time,text,label\n", filepath.Join(t.TempDir(), "items.csv")
		for i := range 90 {
			date, k := time.Date(2024, 1, 1+i, 0, 0, 0, 0, time.UTC).Format(time.DateOnly), (i+2)%3
			content += fmt.Sprintf("%d,%s,topic%d text%[1]d,%[4]s\n", i, date, k, labels[k])
		}
		dbtest.Must(t, os.WriteFile(path, []byte(content), 0o600))
		options := training.LabelOptions{Models: []string{"multinomial-nb"}}
		posts := modelstest.Must(scoring.ScoreFilesWalkForward(t.Context(), stage.Env{}, []string{path}, options))
		rows := modelstest.Must(analysis.BuildAnySeries(t.Context(), stage.Env{}, posts, analysis.SeriesOptions{})).Table().Rows
		if len(rows) == 0 || !strings.HasPrefix(fmt.Sprint(rows[len(rows)-1]), expected) {
			t.Errorf("labels %v: got %v, expected a last row that starts with %s", labels, rows, expected)
		}
	}
}
