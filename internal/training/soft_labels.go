package training

import (
	"cmp"
	"hash/maphash"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"hearsay/aggregation"
	"hearsay/annotation"
	"hearsay/internal/formats"
	"hearsay/internal/labeling"
	"hearsay/internal/streams"
	"hearsay/models"
)

// answerShares is the p_<answer> columns of one row.
type answerShares struct {
	answers []string
	shares  []float64
}

// classShare is the probability of one class in a soft label.
type classShare struct {
	classLabel
	share float64
}

// recordDistribution stores the probabilities of row for the item id, if they are a distribution over its possible labels.
func (l *setLoader) recordDistribution(id string, row formats.LabelRecord) error {
	const roundingTolerance = 0.02
	if row.Distribution == nil {
		return nil
	}
	total := floats.Sum(row.Distribution)
	hasLabel := slices.Contains(row.Values, row.Value) || aggregation.Scale{Values: row.Values}.Index(row.Value) >= 0
	switch {
	case hasLabel && math.Abs(total-1) <= roundingTolerance:
		floats.Scale(1/total, row.Distribution)
		l.answerShares[id] = answerShares{row.Values, row.Distribution}
	case !l.options.Soft && !row.IsProbabilitiesOnly:
		// The columns may hold something else, such as p-values, and are not needed.
	case !hasLabel:
		return annotation.Errorf(annotation.ErrInvalid, "the label %q has no column p_%[1]s", row.Value)
	default:
		return annotation.Errorf(annotation.ErrInvalid, "the p_ columns of item %q sum to %.4g, expected 1", row.Item, total)
	}
	return nil
}

// readItemDistributions reads the p_<class> columns of the items file at path. Without a label column, they also give
// the labels.
func (l *setLoader) readItemDistributions(path string) error {
	readOptions := l.options.Read
	readOptions.Notef = nil // readItems has reported on the file
	return labeling.ForEachDistribution(path, readOptions, l.hasItem, func(row formats.LabelRecord) error {
		id := l.resolveID(row.Item)
		if row.IsProbabilitiesOnly && l.imported[id].Value == "" {
			l.imported[id] = formats.NewImportedLabel(id, row.Value)
		}
		return l.recordDistribution(id, row)
	})
}

// convertOption returns the class of the option with that name. convertOnScale converts an option that is not declared as a class.
func (l *setLoader) convertOption(option string, confidence float64, convertOnScale func() classLabel) classLabel {
	if class := l.findOffScaleClass(option); class != "" {
		return classLabel{class: class, confidence: confidence, isOffScale: true}
	}
	if l.hasOptionClasses() {
		return classLabel{class: option, confidence: confidence}
	}
	return convertOnScale()
}

// computeSoftLabel returns the distribution behind label, which is that of the item id: its p_<answer> columns, or the shares of
// the votes that were not discounted. It returns nil if the label has neither.
func (l *setLoader) computeSoftLabel(id string, label resolvedLabel, convertImported func(annotation.Label) classLabel) (soft []classShare) {
	add := func(label classLabel, share float64) {
		switch {
		case share == 0:
		case label.class == "": // the midpoint between two classes
			classes := l.sentimentClasses()
			soft = append(soft, classShare{classLabel{class: classes[0]}, share / 2}, classShare{classLabel{class: classes[1]}, share / 2})
		default:
			soft = append(soft, classShare{label, share})
		}
	}
	switch label.Source {
	case annotation.SourceImported:
		row := l.answerShares[id]
		for i, answer := range row.answers {
			convertOnScale := func() classLabel { return convertImported(formats.NewImportedLabel(id, answer)) }
			add(l.convertOption(l.findOptionClass(answer), 0, convertOnScale), row.shares[i])
		}
	case annotation.SourceCrowd:
		counts := l.tallyVotes(label.votedIndex)
		total := floats.Sum(counts)
		for value := 0; total > 0 && value < len(l.voteClasses); value++ {
			add(l.voteClasses[value], counts[value]/total)
		}
	}
	return soft
}

// listVoteClasses returns the class of each value on the scale of the votes.
func (l *setLoader) listVoteClasses() (classes []classLabel) {
	scale := &l.labels.Votes.Scale
	scores := cmp.Or(scale.OnScale, scale).Scores
	for value, answer := range scale.Values {
		classes = append(classes, l.convertOption(l.getVotedOption(value), 0, func() classLabel {
			if len(scores) < 2 || value >= len(scores) {
				return newNominalLabel(answer, 0)
			}
			return l.discretize(annotation.SpanOf(scores), scores[value], 0)
		}))
	}
	return classes
}

// softLabelColumn holds the soft label of each row of a dataset, or nil for a row without one.
type softLabelColumn []*[]classShare

// get returns the soft label of row, or nil. c may be nil.
func (c softLabelColumn) get(row int) []classShare {
	if c == nil || c[row] == nil {
		return nil
	}
	return *c[row]
}

// matchRows returns c, which is parallel to the examples of reference, for those of data.
func (c softLabelColumn) matchRows(data, reference *models.Dataset) softLabelColumn {
	byID := make(map[string]*[]classShare, len(c))
	for row, soft := range c {
		byID[reference.Examples[row].ID] = soft
	}
	return streams.MapSlice(data.Examples, func(example models.Example) *[]classShare { return byID[example.ID] })
}

// softLabelBuilder builds a softLabelColumn. Votes give few distinct soft labels, so equal ones share a pointer.
type softLabelBuilder struct {
	column   softLabelColumn
	distinct map[uint64]*[]classShare // by hash; nil until a row has a soft label
	seed     maphash.Seed
}

// add appends a row. soft may be nil.
func (b *softLabelBuilder) add(soft []classShare) {
	if soft == nil {
		b.column = append(b.column, nil)
		return
	}
	if b.distinct == nil {
		b.distinct, b.seed = map[uint64]*[]classShare{}, maphash.MakeSeed()
	}
	var hash uint64
	for _, part := range soft {
		hash = 31*hash + maphash.Comparable(b.seed, part)
	}
	if known := b.distinct[hash]; known == nil || !slices.Equal(*known, soft) {
		b.distinct[hash] = new(soft)
	}
	b.column = append(b.column, b.distinct[hash])
}

// appendSoftClasses returns labels, followed by a label for each other class that training on softLabels needs.
func (l *setLoader) appendSoftClasses(labels []classLabel, softLabels softLabelColumn) []classLabel {
	if !l.options.Soft {
		return labels
	}
	isListed := map[string]bool{}
	for _, label := range labels {
		isListed[strings.ToLower(label.class)] = true
	}
	labels = slices.Clip(labels)
	for row := range softLabels {
		for _, part := range softLabels.get(row) {
			if !isListed[strings.ToLower(part.class)] {
				labels, isListed[strings.ToLower(part.class)] = append(labels, part.classLabel), true
			}
		}
	}
	return labels
}

// toDistribution returns soft by index in classes, with the share of all other classes as one more element.
func toDistribution(soft []classShare, classes annotation.Classes) []float64 {
	distribution := make([]float64, len(classes)+1)
	for _, part := range soft {
		index := slices.IndexFunc(classes, func(class string) bool { return strings.EqualFold(class, part.class) })
		if index < 0 {
			index = len(classes)
		}
		distribution[index] += part.share
	}
	return distribution
}

// applySoftLabels makes the examples of data train on their soft labels.
func (l *setLoader) applySoftLabels(data *models.Dataset) error {
	hasAny := len(data.Examples) == 0
	for i := range data.Examples {
		example := &data.Examples[i]
		soft := l.softLabels[data.Channel].get(i)
		if soft == nil {
			continue
		}
		example.Distribution, example.Score, hasAny = toDistribution(soft, data.Classes)[:len(data.Classes)], 0, true
		for _, part := range soft {
			example.Score += part.share * part.score
		}
	}
	if !hasAny {
		return annotation.Errorf(annotation.ErrInvalid, "soft labels need votes or p_<class> columns, and its labels have neither")
	}
	return nil
}

// scoreSoftLabels returns the mean cross-entropy and Manhattan distance of predictions from the soft labels of data, on
// the rows that [models.Score] counts. A row without a soft label counts with its class.
func (s *Set) scoreSoftLabels(data *models.Dataset, predictions models.OutOfFold) (crossEntropy, manhattan float64) {
	var rowCount float64
	for row, example := range s.getScoredData(data).Examples {
		if predictions[row] == nil || example.Targeted {
			continue
		}
		soft := s.softLabels[data.Channel].get(row)
		target := toDistribution(soft, data.Classes)
		if soft == nil {
			target[example.Class] = 1
		}
		rowEntropy, rowDistance := models.CompareDistributions(target, predictions[row])
		crossEntropy, manhattan, rowCount = crossEntropy+rowEntropy, manhattan+rowDistance, rowCount+1
	}
	return crossEntropy / rowCount, manhattan / rowCount
}
