package db_test

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"

	"hearsay/annotation"
	"hearsay/db"
	"hearsay/internal/testutil/dbtest"
)

// importPartyItems adds count items with the attribute party.
func importPartyItems(t *testing.T, study *db.Study, party string, count int) {
	t.Helper()
	_, err := study.Import(t.Context(), func(im *db.Importer) (err error) {
		for i := range count {
			attributes := annotation.NewAttributes([]string{"party"}, []string{party})
			err = errors.Join(err, im.AddItem(annotation.Item{ID: fmt.Sprint(party, i), Body: fmt.Sprint(party, i), Attributes: attributes}))
		}
		return err
	})
	dbtest.Must(t, err)
}

func TestInclusionProbabilitiesAccumulateOverDraws(t *testing.T) {
	dbtest.ForEachEngine(t, func(t *testing.T, database *db.DB) {
		ctx := t.Context()
		study, err := database.CreateStudy(ctx, annotation.NewStudy("parties"))
		dbtest.Must(t, err)
		draw := func(options db.SampleOptions, expected map[byte]float64) {
			t.Helper()
			_, err := study.Sample(ctx, options)
			dbtest.Must(t, err)
			for _, sampled := range dbtest.Collect(t, study.SampledItems(ctx)) {
				if math.Abs(sampled.InclusionProbability-expected[sampled.Item[0]]) > 1e-12 {
					t.Fatalf("after %+v: got %+v, expected probability %v", options, sampled, expected[sampled.Item[0]])
				}
			}
		}
		importPartyItems(t, study, "a", 90)
		importPartyItems(t, study, `b,"`, 10)
		draw(db.SampleOptions{Size: 10, By: "Party"}, map[byte]float64{'a': 8.0 / 90, 'b': 0.2})
		draw(db.SampleOptions{Size: 10, By: "party", EqualAllocation: true}, map[byte]float64{'a': 13.0 / 90, 'b': 0.7})
		importPartyItems(t, study, "c", 20)
		draw(db.SampleOptions{Size: 50}, map[byte]float64{'a': 0.5 + 13.0/180, 'b': 0.85, 'c': 0.5})
		_, err = study.CloseSample(ctx, "")
		dbtest.Must(t, err)
		draw(db.SampleOptions{Size: 30}, map[byte]float64{'a': 0.25, 'b': 0.25, 'c': 0.25})

		for _, options := range []db.SampleOptions{{Size: 2, By: "party"}, {Size: 9, By: "parties"}} {
			if _, err := study.Sample(ctx, options); !errors.Is(err, annotation.ErrInvalid) {
				t.Errorf("%+v: got error %v, expected ErrInvalid", options, err)
			}
		}
		for value, expected := range map[string]int{"": 120, "b": 0, `b,"`: 10, "c": 20} {
			page, err := study.SearchItems(ctx, db.ItemSearch{Attribute: "party", AttributeValue: value})
			if err != nil || len(page.Items) != expected {
				t.Errorf("party=%q: got %d items (error %v), expected %d", value, len(page.Items), err, expected)
			}
		}
		names, err := study.AttributeNames(ctx, "")
		if err != nil || !slices.Equal(names, []string{"party"}) {
			t.Errorf("got attribute names %q (error %v)", names, err)
		}
	})
}

func TestRandomDrawAfterAnActiveOneRepresentsEveryItem(t *testing.T) {
	dbtest.ForEachEngine(t, func(t *testing.T, database *db.DB) {
		ctx := t.Context()
		study, err := database.CreateStudy(ctx, annotation.NewStudy("parties"))
		dbtest.Must(t, err)
		importPartyItems(t, study, "a", 400)
		var activeIDs []string
		for _, item := range dbtest.Collect(t, study.Items(ctx, db.ItemFilter{})) {
			activeIDs = append(activeIDs, item.ID)
		}
		importPartyItems(t, study, "b", 600)
		for _, options := range []db.SampleOptions{{Size: 100}, {Items: activeIDs}, {Size: 270}} {
			_, err := study.Sample(ctx, options)
			dbtest.Must(t, err)
		}
		totalWeights := map[byte]float64{}
		for _, sampled := range dbtest.Collect(t, study.SampledItems(ctx)) {
			if !sampled.IsActivelySampled {
				totalWeights[sampled.Item[0]] += 1 / sampled.InclusionProbability
			}
		}
		if math.Abs(totalWeights['a']-400) > 40 || math.Abs(totalWeights['a']+totalWeights['b']-1000) > 1e-6 {
			t.Errorf("the weights sum to %g and %g, expected about 400 and 600", totalWeights['a'], totalWeights['b'])
		}
	})
}

func TestLabelSampleIgnoresItemsThatNobodyHasLabelled(t *testing.T) {
	dbtest.ForEachEngine(t, func(t *testing.T, database *db.DB) {
		ctx := t.Context()
		study := dbtest.CreateStudy(t, database, annotation.NewStudy("parties"))
		importPartyItems(t, study, "a", 90)
		importPartyItems(t, study, "b", 10)
		_, err := study.Sample(ctx, db.SampleOptions{Size: 10, By: "party", EqualAllocation: true})
		dbtest.Must(t, err)
		firstDraw := dbtest.Collect(t, study.SampledItems(ctx))
		_, err = study.Import(ctx, func(im *db.Importer) (err error) {
			for i, sampled := range firstDraw {
				if label := (annotation.Label{Item: sampled.Item, Value: "1"}); i%3 == 0 {
					err = errors.Join(err, im.AddLabel(label))
				} else if i%3 == 1 {
					err = errors.Join(err, im.AddGold(label))
				} else {
					err = errors.Join(err, im.AddVote(annotation.Vote{Item: sampled.Item, Answer: "1"}))
				}
			}
			return err
		})
		dbtest.Must(t, err)
		_, err = study.Sample(ctx, db.SampleOptions{})
		dbtest.Must(t, err)
		expected := map[byte]float64{'a': 5.0 / 90, 'b': 0.5}
		sample := dbtest.Collect(t, study.LabelSample(ctx))
		assertEqual(t, "sample size", len(sample), 100)
		for _, sampled := range sample {
			assertEqual(t, "probability of "+sampled.Item, sampled.InclusionProbability, expected[sampled.Item[0]])
		}
	})
}
