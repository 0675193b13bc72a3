package studydata

import (
	"context"
	"iter"
	"maps"

	"hearsay/annotation"
	"hearsay/db"
	"hearsay/internal/labeling"
	"hearsay/internal/stage"
	"hearsay/internal/training"
)

// LoadTrainingSet loads the training set of study. If labels is nil, it infers the crowd labels with o.Method.
func LoadTrainingSet(
	ctx context.Context, env stage.Env, study *db.Study, labels *labeling.AggregationResult, o training.LabelOptions,
) (*training.Set, error) {
	notApplicable, err := findNotApplicableItems(ctx, env, study)
	if err != nil {
		return nil, err
	}
	return loadTrainingSet(ctx, env, study, labels, o, notApplicable)
}

func loadTrainingSet(
	ctx context.Context, env stage.Env, study *db.Study, labels *labeling.AggregationResult, o training.LabelOptions,
	notApplicable map[uint64]bool,
) (_ *training.Set, err error) {
	if labels == nil {
		labels, err = InferLabels(ctx, env, study, o.Method)
		if err != nil {
			return nil, err
		}
	}
	activelySampledIDs := func(yield func(string, error) bool) {
		for sampled, err := range study.SampledItems(ctx) {
			if (err != nil || sampled.IsActivelySampled) && !yield(sampled.Item, err) {
				return
			}
		}
	}
	return training.ReadStudyLabels(env, training.LabelStreams{
		Study: &study.Study, Crowd: labels, Imported: study.ImportedLabels(ctx), Gold: study.Gold(ctx),
		AdjudicatedIDs: study.AdjudicatedItems(ctx), ActivelySampledIDs: activelySampledIDs, NotApplicable: notApplicable,
		Items: func(labelledOnly bool) iter.Seq2[annotation.Item, error] {
			return study.Items(ctx, db.ItemFilter{Labelled: labelledOnly})
		},
	}, o)
}

// findNotApplicableItems returns the items whose labels for other questions hide the study's question. Such an item has
// an answer only from the annotators who were outvoted there.
func findNotApplicableItems(ctx context.Context, env stage.Env, study *db.Study) (map[uint64]bool, error) {
	unfiltered := study.Study
	unfiltered.Analysis.Filter = ""
	conditions, err := unfiltered.ListConditions()
	if err != nil {
		return nil, err
	}
	items := map[uint64]bool{}
	for _, condition := range conditions {
		excluded, err := FindExcludedItems(study, condition, func(target string, visit ClassVisitor) error {
			labels, err := loadTargetLabels(ctx, env, study, target, training.LabelOptions{Classes: study.Analysis.Classes, Models: []string{"auto"}})
			for key, label := range labels {
				visit(key, label.class)
			}
			return err
		})
		if err != nil && !stage.IsDataError(err) {
			return nil, err
		}
		maps.Copy(items, excluded)
	}
	return items, nil
}
