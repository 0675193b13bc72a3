package studydata

import (
	"context"
	"maps"
	"slices"

	"hearsay/annotation"
	"hearsay/db"
	"hearsay/estimation"
	"hearsay/internal/estimates"
	"hearsay/internal/report"
	"hearsay/internal/stage"
	"hearsay/internal/training"
	"hearsay/models"
)

// itemLabel is an item's label for an estimate.
type itemLabel struct {
	channel, class       string
	isTargeted           bool    // see [models.Example.Targeted]
	inclusionProbability float64 // zero if unknown
}

// itemLabels holds labels by [annotation.HashItemID].
type itemLabels map[uint64]itemLabel

func collectLabels(set *training.Set) itemLabels {
	labels := itemLabels{}
	for _, data := range set.Channels {
		classes := data.ClassNames()
		for _, e := range data.Examples {
			labels[annotation.HashItemID(e.ID)] = itemLabel{channel: data.Channel, class: classes[e.Class], isTargeted: e.Targeted}
		}
	}
	return labels
}

// addMissing gives class to the items of others that have no label.
func (labels itemLabels) addMissing(others itemLabels, class string) {
	for key, label := range others {
		if _, isLabelled := labels[key]; !isLabelled {
			label.class = class
			labels[key] = label
		}
	}
}

// loadRandomLabels returns the labels of the random sample, including any that became gold after the draw. In a channel with
// too few of those, it treats the imported labels and votes as a random sample.
func loadRandomLabels(ctx context.Context, env stage.Env, study *db.Study, set *training.Set, o training.LabelOptions) (itemLabels, error) {
	labels, err := loadAllLabels(ctx, env, study, set, o)
	if err != nil {
		return nil, err
	}
	probabilities := map[uint64]float64{}
	err = stage.ForEach(study.LabelSample(ctx), func(sampled db.SampledItem) {
		if !sampled.IsActivelySampled {
			probabilities[annotation.HashItemID(sampled.Item)] = sampled.InclusionProbability
		}
	})
	if err != nil {
		return nil, err
	}
	sampledCounts, unsampledCounts := map[string]int{}, map[string]int{}
	for key, label := range labels {
		switch _, isSampled := probabilities[key]; {
		case isSampled:
			sampledCounts[label.channel]++
		case label.isTargeted:
			delete(labels, key)
		default:
			unsampledCounts[label.channel]++
		}
	}
	usesUnsampled := map[string]bool{}
	for _, channel := range slices.Sorted(maps.Keys(unsampledCounts)) {
		usesUnsampled[channel] = sampledCounts[channel] < estimation.MinLabels
		if usesUnsampled[channel] {
			env.Notef("%s: its imported labels and votes are taken as a random sample.", channel)
		} else {
			env.Notef("%s: left out %s of items that are not in the random sample.",
				channel, report.FormatPlural(unsampledCounts[channel], "label"))
		}
	}
	for key, label := range labels {
		switch probability, isSampled := probabilities[key]; {
		case usesUnsampled[label.channel]:
		case isSampled:
			label.inclusionProbability = probability
			labels[key] = label
		default:
			delete(labels, key)
		}
	}
	return labels, nil
}

// loadAllLabels returns the labels of set, and those of the labelled items that it omits: "neutral" on the midpoint of two
// classes, and [estimates.NotAskedClass] where the question does not apply. Without them the labels would not represent all items.
func loadAllLabels(ctx context.Context, env stage.Env, study *db.Study, set *training.Set, o training.LabelOptions) (itemLabels, error) {
	conditions, err := study.ListConditions()
	if err != nil {
		return nil, err
	}
	labels, question := collectLabels(set), study.Question()
	if o.Classes == 2 && question.Kind == annotation.KindSentiment {
		withMidpoint, err := loadTargetLabels(ctx, env, study, question.Name, o)
		if err != nil {
			return nil, err
		}
		labels.addMissing(withMidpoint, "neutral")
	}
	for _, condition := range conditions {
		excluded, err := FindExcludedItems(study, condition, func(target string, visit ClassVisitor) error {
			targetLabels, err := loadTargetLabels(ctx, env, study, target, o)
			for key, label := range targetLabels {
				visit(key, label.class)
			}
			labels.addMissing(targetLabels, estimates.NotAskedClass)
			return err
		})
		if stage.IsDataError(err) {
			env.Notef("The estimates are not restricted by the labels of the question %s: %v", condition.Question, err)
		} else if err != nil {
			return nil, err
		}
		for key := range excluded {
			label := labels[key]
			label.class = estimates.NotAskedClass
			labels[key] = label
		}
	}
	return labels, nil
}

// loadTargetLabels returns the labels of target. Sentiments have at least three classes, so that the midpoint has one.
func loadTargetLabels(ctx context.Context, env stage.Env, study *db.Study, target string, o training.LabelOptions) (itemLabels, error) {
	view, err := study.ForQuestion(target)
	if err != nil {
		return nil, err
	}
	o.Classes = max(3, o.Classes)
	set, err := loadTrainingSet(ctx, env.WithoutNotes(), view, nil, o, nil)
	if err != nil {
		return nil, err
	}
	return collectLabels(set), nil
}

// ClassVisitor receives the class of the item whose [annotation.HashItemID] is key.
type ClassVisitor func(key uint64, class string)

// FindExcludedItems returns the items whose classes do not satisfy condition. listClasses visits the items' classes for one
// target of the condition's question.
func FindExcludedItems(
	study *db.Study, condition annotation.Condition, listClasses func(target string, visit ClassVisitor) error,
) (map[uint64]bool, error) {
	classesByTarget, err := models.NewClassCondition(&study.Study, &condition)
	if err != nil {
		return nil, err
	}
	excluded := map[uint64]bool{}
	for _, target := range slices.Sorted(maps.Keys(classesByTarget)) {
		err := listClasses(target, func(key uint64, class string) {
			isExcluded, isKnown := excluded[key]
			excluded[key] = (isExcluded || !isKnown) && !classesByTarget.Accepts(target, class)
		})
		if err != nil {
			return nil, err
		}
	}
	maps.DeleteFunc(excluded, func(_ uint64, isExcluded bool) bool { return !isExcluded })
	return excluded, nil
}
