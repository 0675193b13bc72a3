package training

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"hearsay/annotation"
	"hearsay/internal/report"
	"hearsay/internal/stage"
	"hearsay/models"
	"hearsay/models/catalog"
)

// maxClasses is the maximum number of classes per channel. More values suggest a column of scores or free text.
const maxClasses = 50

// canonicalClasses holds the names of the sentiment classes, at index sentiment+2.
var canonicalClasses, _ = annotation.SentimentClasses(5)

// classLabel is a label converted to a classifier's class.
type classLabel struct {
	class         string  // empty for a score on the midpoint when there are two classes
	name          string  // the user's name for the class, if a file's labels map one-to-one to classes
	score         float64 // from -1 to 1
	confidence    float64 // zero if unknown
	isDiscretized bool    // the class was discretized from an ordinal score
	isBinary      bool    // the class is one point of a two-point scale
	isOffScale    bool    // the class is an answer such as "Cannot tell"
}

func isDiscretized(c classLabel) bool { return c.isDiscretized }

// listPredictionColumns returns the headers that the "column:HEADER" models in modelNames read.
func listPredictionColumns(modelNames []string) (columns []string) {
	for _, modelName := range modelNames {
		if spec := catalog.ParseSpec(modelName); spec.Name == "column" && spec.Argument != "" {
			columns = append(columns, spec.Argument)
		}
	}
	return columns
}

// needsCorpus reports whether any of modelNames trains on unlabelled texts, or selects an encoder by their language.
func needsCorpus(modelNames []string) bool {
	names := strings.ToLower(strings.Join(modelNames, ","))
	return strings.Contains(names, "turney") || strings.Contains(names, "pretrained")
}

// resolvedLabel is an item's label. If that is the crowd's, votedIndex is the item's index in the votes.
type resolvedLabel struct {
	annotation.Label
	votedIndex int
}

// resolveLabel returns the label of the item with that id, whose Value is empty if it has none.
func (l *setLoader) resolveLabel(id string) resolvedLabel {
	var crowd annotation.Label
	index, hasVotes := l.findVotedItem(id)
	if hasVotes {
		crowd = l.labels.Label(index).WithSource(annotation.SourceCrowd)
	}
	return resolvedLabel{annotation.ResolveLabel(l.gold[id], l.imported[id].WithSource(annotation.SourceImported), crowd), index}
}

func (l *setLoader) hasLabel(id string) bool { return l.resolveLabel(id).Value != "" }

// findVotedItem returns the index of the item with that id in the votes, and whether it has any.
func (s *Set) findVotedItem(id string) (int, bool) {
	if s.labels == nil {
		return 0, false
	}
	return s.labels.Votes.Item(id)
}

// formatVotes returns the vote counts of the item with that id, as in "2 for -1, 3 for 0".
func (s *Set) formatVotes(id string) string {
	var parts []string
	if i, ok := s.findVotedItem(id); ok {
		for value, n := range s.labels.Votes.Tally(i) {
			if n > 0 {
				parts = append(parts, fmt.Sprintf("%.6g for %s", n, s.labels.Votes.Scale.Values[value]))
			}
		}
	}
	return strings.Join(parts, ", ")
}

// discretize converts score, which lies on span, to a sentiment class.
func (l *setLoader) discretize(span annotation.Span, score, confidence float64) classLabel {
	isBinary := span.Points == 2 && len(l.sentimentClasses()) == 3
	c := classLabel{score: span.Normalize(score), confidence: confidence, isDiscretized: !isBinary, isBinary: isBinary}
	if class, ok := span.Classify(score, len(l.sentimentClasses())); ok {
		c.class = l.sentimentClasses()[class]
	}
	return c
}

func (l *setLoader) sentimentClasses() annotation.Classes {
	classes, _ := annotation.SentimentClasses(cmp.Or(l.options.Classes, 3)) // buildSet has validated the count
	return classes
}

func (l *setLoader) convertCrowdLabel(i int) classLabel {
	votes, label := l.labels.Votes, l.labels.Label(i)
	scale := cmp.Or(votes.Scale.OnScale, &votes.Scale)
	switch {
	case len(scale.Scores) < 2:
		return newNominalLabel(label.Value, label.Confidence)
	case l.options.Classes == 2 && votes.Balanced(i):
		return classLabel{isDiscretized: true}
	case len(scale.Scores) <= 3 && len(l.sentimentClasses()) == 3: // Each point is a class, so the label decides.
		c := l.discretize(scale.Span(), scale.Scores[l.labels.Value(i)], label.Confidence)
		c.score = scale.Span().Normalize(label.Score)
		return c
	}
	return l.discretize(scale.Span(), label.Score, label.Confidence)
}

// newNominalLabel returns a label whose class is value. A sentiment name is converted to its canonical form.
func newNominalLabel(value string, confidence float64) classLabel {
	if sentiment, ok := annotation.SentimentValue(value); ok {
		return newSentimentLabel(int(sentiment), confidence)
	}
	return classLabel{class: value, confidence: confidence}
}

// newSentimentLabel returns the label of the class with that sentiment, from -2 to 2.
func newSentimentLabel(sentiment int, confidence float64) classLabel {
	return classLabel{class: canonicalClasses[sentiment+2], score: float64(sentiment), confidence: confidence}
}

// inferImportedScale returns the score of each of values, a channel's distinct imported labels, and the span of their
// scale. scores is nil if the labels are nominal.
func (l *setLoader) inferImportedScale(values []string) (scores map[string]float64, span annotation.Span) {
	parseScore := func(string) (float64, bool) { return 0, false }
	parseStudyScore := func(v string) (float64, bool) {
		value, err := l.Study.Scale.Parse(v)
		return float64(value), err == nil
	}
	isUnknownAnswer := func(v string) bool { _, ok := parseStudyScore(v); return !ok }
	switch {
	case l.Study != nil && len(l.Study.Questions) > 0 && !slices.ContainsFunc(values, isUnknownAnswer):
		parseScore, span = parseStudyScore, l.Study.Scale.Span()
	case l.options.Scale != nil:
		parseScore = func(v string) (float64, bool) {
			i := l.scale.Index(v)
			return l.scale.Scores[max(i, 0)], i >= 0
		}
		span = l.scale.Span()
	case !slices.ContainsFunc(values, func(v string) bool { _, ok := annotation.ParseSentimentWord(v); return !ok }):
		parseScore, span = annotation.ParseSentimentWord, annotation.Span{Low: -1, High: 1, Points: 3}
		if slices.ContainsFunc(values, func(v string) bool { x, _ := parseScore(v); return math.Abs(x) > 1 }) {
			span = annotation.Span{Low: -2, High: 2, Points: 5}
		}
	case slices.ContainsFunc(values, func(v string) bool { return strings.HasPrefix(v, "-") }):
		parseScore = func(v string) (float64, bool) {
			number, err := strconv.ParseFloat(v, 64)
			radius := math.Ceil(max(span.High, math.Abs(number)))
			span = annotation.Span{Low: -radius, High: radius, Points: 2*int(radius) + 1}
			return number, err == nil && radius < 1e6
		}
	case l.Study != nil && len(values) > 2 && (l.Study.Scale[0].Value >= 0 || !slices.Contains(values, "1")):
		// On a scale with negative values, labels that are only 0, 1 and 2 are class codes, not its upper half.
		parseScore, span = parseStudyScore, l.Study.Scale.Span()
	}
	scores = map[string]float64{}
	for _, value := range values {
		score, ok := parseScore(value)
		if !ok {
			return nil, span
		}
		scores[value] = score
	}
	return scores, span
}

// checkScale returns an error if options.Scale contains some but not all of values.
func (l *setLoader) checkScale(values []string) error {
	offScale := slices.DeleteFunc(slices.Clone(values), func(v string) bool { return l.scale.Index(v) >= 0 })
	if len(offScale) == 0 || len(offScale) == len(values) {
		return nil
	}
	return fmt.Errorf("the scale (%s) lacks some of its labels: %s", report.JoinTruncated(l.options.Scale), report.JoinTruncated(offScale))
}

// collectCustomNames returns the name that labels give each of classes. It returns nil if any class has several names,
// any label has none, or all names equal the classes.
func collectCustomNames(classes annotation.Classes, labels []classLabel) annotation.Classes {
	names := make(annotation.Classes, len(classes))
	for _, label := range labels {
		k := slices.Index(classes, label.class)
		if label.name == "" || names[k] != "" && names[k] != label.name {
			return nil
		}
		names[k] = label.name
	}
	for k := range names {
		names[k] = cmp.Or(names[k], classes[k])
	}
	if slices.Equal(names, classes) {
		return nil
	}
	return names
}

// newImportedConverter returns the function that converts the imported labels of items to classes. A label is its own
// class, unless it lies on a scale of more than three points or has an aggregated score.
func (l *setLoader) newImportedConverter(items []*annotation.Item) (func(annotation.Label) classLabel, error) {
	distinct := map[string]bool{}
	for _, item := range items {
		for _, value := range slices.Concat([]string{l.imported[item.ID].Value}, l.answerShares[item.ID].answers) {
			if value != "" && l.findOffScale(value) == "" {
				distinct[value] = true
			}
		}
	}
	values := slices.Sorted(maps.Keys(distinct))
	scores, span := l.inferImportedScale(values)
	return func(label annotation.Label) classLabel {
		score, isOrdinal := scores[label.Value]
		_, isSentimentWord := annotation.ParseSentimentWord(label.Value)
		isClassName := isSentimentWord || l.scale.Ordinal() // false for plain numbers, which are measurements and not class names
		isAggregated := (label.Distribution != nil || label.Votes > 0) && span.Low <= label.Score && label.Score <= span.High
		var c classLabel
		switch {
		case !isOrdinal || span.High <= span.Low:
			return newNominalLabel(label.Value, label.Confidence)
		case isAggregated && (span.Points > 3 || !isClassName && len(l.sentimentClasses()) != 3):
			return l.discretize(span, label.Score, label.Confidence)
		case span.Points > 3 || score != math.Round(score) && !isClassName:
			c = l.discretize(span, score, label.Confidence)
			isClassName = isClassName && span.Points == len(l.sentimentClasses())
		default:
			c = newSentimentLabel(int(span.Normalize(score)), label.Confidence)
		}
		if isClassName && l.Study == nil {
			c.name = newNominalLabel(label.Value, 0).class
		}
		return c
	}, l.checkScale(values)
}

func (l *setLoader) convertLabel(label resolvedLabel, convertImported func(annotation.Label) classLabel) classLabel {
	switch label.Source {
	case annotation.SourceGold, annotation.SourceAdjudicated:
		index, _ := l.Study.Scale.Index(label.StoredValue) // A study's scale contains every stored value.
		return l.convertOption(l.Study.Scale[index].Name, label.Confidence, func() classLabel {
			return l.discretize(l.Study.Scale.Span(), label.Score, 1)
		})
	case annotation.SourceImported:
		return l.convertOption(l.findOptionClass(label.Value), label.Confidence, func() classLabel { return convertImported(label.Label) })
	default:
		i := label.votedIndex
		return l.convertOption(l.getVotedOption(l.labels.Value(i)), label.Confidence, func() classLabel { return l.convertCrowdLabel(i) })
	}
}

// buildDataset returns the examples of channel, built from the labelled ones among items.
func (l *setLoader) buildDataset(env stage.Env, channel string, items []*annotation.Item) (*models.Dataset, error) {
	convertImported, err := l.newImportedConverter(items)
	if err != nil {
		return nil, err
	}
	data := &models.Dataset{Channel: channel}
	var labels []classLabel
	var softLabels softLabelBuilder
	if l.Study != nil && !needsCorpus(l.options.Models) { // Every item has a label.
		labels, data.Examples = slices.Grow(labels, len(items)), slices.Grow(data.Examples, len(items))
	}
	midpointCount, unlabelledCount, includeCorpus := 0, 0, needsCorpus(l.options.Models)
	for _, item := range items {
		resolved := l.resolveLabel(item.ID)
		if resolved.Value == "" {
			unlabelledCount++
			if includeCorpus && len(data.Corpus) < maxCorpusSize {
				data.Corpus = append(data.Corpus, item.CutExcerpt(l.getExcerptLength()).Text())
			}
			continue
		}
		label := l.convertLabel(resolved, convertImported)
		if label.class == "" {
			midpointCount++
			continue
		}
		labels, data.Examples = append(labels, label), append(data.Examples, l.buildExample(item, label))
		softLabels.add(l.computeSoftLabel(item.ID, resolved, convertImported))
		if l.Study != nil {
			item.Title, item.Body = "", "" // The example has a copy, and a study's items are not used again.
		}
	}
	if unlabelledCount > 0 && len(labels) > 0 && l.Study == nil && catalog.CountUnlabelledTexts(l.options.Models...) == 0 {
		env.Notef("%s: left out %s without a label.", channel, report.FormatPlural(unlabelledCount, "item"))
	}
	if midpointCount > 0 {
		env.Notef("%s: left out %s on neither side of the midpoint.", channel, report.FormatPlural(midpointCount, "item"))
	}
	if softLabels.distinct != nil {
		l.softLabels[channel] = softLabels.column
	}
	data.Classes, data.Meaning = l.declareClasses(l.appendSoftClasses(labels, softLabels.column))
	if len(data.Classes) > maxClasses+len(l.options.OffScale) {
		return nil, fmt.Errorf("its labels have %d different values, and a classifier takes up to %d", len(data.Classes), maxClasses)
	}
	data.Names = collectCustomNames(data.Classes, labels)
	if l.options.Classes != 0 && data.Kind == "" && len(data.Classes) != l.options.Classes {
		env.Notef("%s: its labels keep their own classes (%s).", channel, report.JoinTruncated(data.ClassNames()))
	}
	scale := l.scale.Values
	if scale != nil && slices.ContainsFunc(labels, isDiscretized) && data.Names == nil && !slices.Equal(scale, data.Classes) {
		env.Notef("%s: the scale from %s to %s became the classes %s.",
			channel, scale[0], scale[len(scale)-1], report.JoinTruncated(data.Classes))
	}
	for i, label := range labels {
		data.Examples[i].Class = slices.Index(data.Classes, label.class)
	}
	normalizeWeights(data)
	if l.options.Soft {
		return data, l.applySoftLabels(data)
	}
	return data, nil
}

func (l *setLoader) buildExample(item *annotation.Item, label classLabel) models.Example {
	// Gold and actively sampled items are not a random sample, so they are not scored. Adjudicated items are scored:
	// they are the difficult ones, and excluding them would bias the accuracy upward.
	_, isGold := l.gold[item.ID]
	e := models.Example{
		ID: item.ID, Text: item.CutExcerpt(l.getExcerptLength()).Text(), Time: item.Time, Score: label.score,
		Targeted: isGold && !l.adjudicated[item.ID] || l.activelySampled[item.ID], Columns: l.columns[item.ID],
	}
	if l.options.Weighted && label.confidence > 0 {
		e.Weight = label.confidence
	}
	return e
}

// listClasses returns the classes of labels: sentiment classes from negative to positive, then the others by name. If
// any label was discretized, every sentiment class is included, even one without a label.
func (l *setLoader) listClasses(labels []classLabel) annotation.Classes {
	var classes annotation.Classes
	for _, label := range labels {
		classes = append(classes, label.class)
	}
	if slices.ContainsFunc(labels, func(c classLabel) bool { return c.isBinary }) {
		classes = append(classes, canonicalClasses[1], canonicalClasses[3])
	}
	if len(labels) == 0 || slices.ContainsFunc(labels, isDiscretized) {
		classes = append(classes, l.sentimentClasses()...)
	}
	slices.Sort(classes)
	classes = slices.Compact(classes)
	sentimentClasses := slices.DeleteFunc(slices.Clone(canonicalClasses), func(c string) bool { return !slices.Contains(classes, c) })
	otherClasses := slices.DeleteFunc(classes, func(c string) bool { return slices.Contains(canonicalClasses, c) })
	return append(sentimentClasses, otherClasses...)
}

// normalizeWeights scales the example weights to a mean of 1, so that they do not change the regularization strength.
func normalizeWeights(data *models.Dataset) {
	var total float64
	for _, e := range data.Examples {
		total += e.EffectiveWeight()
	}
	for i, e := range data.Examples {
		data.Examples[i].Weight = e.EffectiveWeight() * float64(len(data.Examples)) / total
	}
}
