// Package training is the classifier stage. It builds training sets from labels, cross-validates and fits
// classifiers, and predicts with them. It uses no database.
package training

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"hearsay/aggregation"
	"hearsay/annotation"
	"hearsay/internal/formats"
	"hearsay/internal/ingest"
	"hearsay/internal/labeling"
	"hearsay/internal/report"
	"hearsay/internal/stage"
	"hearsay/internal/tabular"
	"hearsay/models"
)

// maxCorpusSize is the maximum number of unlabelled texts per channel loaded for the models that use them.
const maxCorpusSize = 200_000

// LabelOptions specifies the sources of labels and their conversion to classes.
type LabelOptions struct {
	Read    formats.Options
	Classes int      // 2, 3 or 5; zero for the study's setting, or else 3
	Votes   string   // path of a votes file
	Labels  string   // path of a labels file
	Scale   []string // the answers in those files, in ascending order
	Method  string   // the aggregation method for votes
	// OffScale lists the answers in those files that are classes of their own and have no score.
	OffScale []string
	// Kind, if it is ordinal or nominal, makes the answers in those files the classes, instead of sentiments.
	Kind annotation.QuestionKind
	// ExcerptLength is the number of characters of a body to classify; zero for the study's setting, or else the default.
	ExcerptLength int
	// TestLabels is a file of labels to score against instead of the training labels.
	TestLabels string
	// Unlabelled lists items files whose texts a teacher model labels, in addition to the items without a label.
	Unlabelled []string
	// Soft trains on each item's shares of votes, or on its p_<class> columns, instead of its label.
	Soft bool
	// Weighted weights each example by the confidence of its label.
	Weighted bool
	// Models lists the models to train. It determines whether external prediction columns and unlabelled texts are
	// loaded.
	Models []string
}

// Set holds the labelled examples of every channel.
type Set struct {
	Name     string            // of the files or the study
	Study    *annotation.Study // nil for files
	Channels []*models.Dataset
	// Skipped lists the channels whose labels cannot be converted to classes.
	Skipped []Skip

	labels    *labeling.AggregationResult // nil if there are no votes
	hasTitles map[string]bool             // the channels whose items have titles
	headers   map[string]string           // the user's column mapping for the items files, by role

	// softLabels holds the distributions that classifiers are scored against, by channel and row. It omits the channels that have none.
	softLabels map[string]softLabelColumn

	testLabels string // the name of LabelOptions.TestLabels, or empty

	excerptLength int // LabelOptions.ExcerptLength
}

// NewFile returns a model file without models, for classifiers that are trained on s.
func (s *Set) NewFile() *models.File {
	return &models.File{ExcerptLength: s.getExcerptLength(), Columns: s.headers}
}

func (s *Set) getExcerptLength() int {
	if s.excerptLength == 0 && s.Study != nil {
		return s.Study.ExcerptLength()
	}
	return cmp.Or(s.excerptLength, annotation.ExcerptLength)
}

// setLoader collects items and their labels, and builds a Set. Its maps are keyed by item ID.
type setLoader struct {
	Set
	options         LabelOptions
	streamItems     func(labelledOnly bool) iter.Seq2[annotation.Item, error] // nil for files
	scale           aggregation.Scale                                         // parsed from options.Scale
	items           []*annotation.Item                                        // of a study, only until buildSet
	voteClasses     []classLabel                                              // the class of each value of the votes' scale
	tallyVotes      func(votedIndex int) []float64                            // nil without votes
	itemIndexes     map[string]int                                            // index in items; only for files
	imported        map[string]annotation.Label
	gold            map[string]annotation.Label
	activelySampled map[string]bool
	adjudicated     map[string]bool
	columns         map[string]map[string]string // external predictions, by item ID and then by header
	answerShares    map[string]answerShares
	// canonicalIDs maps the ID of a duplicate to the ID under which the item was first read.
	canonicalIDs map[string]string
}

func newSetLoader(name string, o LabelOptions) *setLoader {
	return &setLoader{
		Set:     Set{Name: name, hasTitles: map[string]bool{}, softLabels: map[string]softLabelColumn{}, excerptLength: o.ExcerptLength},
		options: o, answerShares: map[string]answerShares{},
		imported: map[string]annotation.Label{}, gold: map[string]annotation.Label{}, activelySampled: map[string]bool{},
		columns: map[string]map[string]string{}, canonicalIDs: map[string]string{},
		adjudicated: map[string]bool{}, itemIndexes: map[string]int{},
	}
}

// LoadFiles builds a training set from the items files in paths. In ascending precedence, labels come from the items'
// label column, o.Votes and o.Labels.
func LoadFiles(ctx context.Context, env stage.Env, paths []string, o LabelOptions) (*Set, error) {
	o.Read = o.Read.WithDeclaredAnswers(slices.Concat(o.Scale, o.OffScale))
	l, answerOptions := newSetLoader(tabular.FormatPaths(paths...), o), o.Read
	answerOptions.Input = nil
	l.options.Read.Labelled = o.Votes == "" && o.Labels == ""
	l.options.Read.Columns, answerOptions.Columns = SplitColumns(o)
	l.headers = ingest.OmitLabelColumn(l.options.Read.Columns)
	if o.Scale != nil {
		var err error
		l.scale, err = labeling.ParseScale(o.Scale, o.OffScale)
		if err != nil {
			return nil, err
		}
	}
	if err := l.readItems(ctx, env, paths); err != nil {
		return nil, err
	}
	for _, column := range listPredictionColumns(o.Models) {
		for _, path := range paths {
			if err := l.readColumn(path, column); err != nil {
				env.Notef("%v", err)
			}
		}
	}
	for i := 0; o.Soft && l.options.Read.Labelled && i < len(paths); i++ {
		if err := l.readItemDistributions(paths[i]); err != nil {
			return nil, err
		}
	}
	labelRows := labelsByItem{}
	if o.Labels != "" {
		answerOptions.KeepModelLabels = o.TestLabels != "" // A model's labels may train a classifier, but not test one.
		if err := l.readLabelRows(o.Labels, answerOptions, labelRows, l); err != nil {
			return nil, err
		}
		labelRows.resolveMajority(env, l.imported)
	}
	if o.Votes != "" {
		if err := l.readVotes(ctx, env, answerOptions, labelRows); err != nil {
			return nil, err
		}
	}
	l.inferOffScale(env)
	return l.completeSet(env, l.streamFileItems(ctx))
}

// completeSet builds the training set with its test labels, and samples its unlabelled texts from items.
func (l *setLoader) completeSet(env stage.Env, items iter.Seq2[annotation.Item, error]) (*Set, error) {
	set, err := l.buildSetWithTestLabels(env)
	if err != nil {
		return nil, err
	}
	return set, l.sampleUnlabelled(env, items)
}

// SplitColumns splits the column mapping of o into that of the items files and that of the votes or labels file.
func SplitColumns(o LabelOptions) (itemColumns, answerColumns map[string]string) {
	itemColumns, answerColumns = map[string]string{}, map[string]string{}
	for role, header := range o.Read.Columns {
		if (o.Votes != "" || o.Labels != "") && formats.IsAnswerRole(role) {
			answerColumns[role] = header
		} else {
			itemColumns[role] = header
		}
	}
	return itemColumns, answerColumns
}

// readLabelRows adds the rows of the labels file at path to rows, by canonical item ID, and their distributions to target.
func (l *setLoader) readLabelRows(path string, readOptions formats.Options, rows labelsByItem, target *setLoader) error {
	readOptions.Input = nil
	return labeling.ForEachDistribution(path, readOptions, l.hasItem, func(row formats.LabelRecord) error {
		id := l.resolveID(row.Item)
		rows[id] = append(rows[id], row.Label)
		return target.recordDistribution(id, row)
	})
}

func (l *setLoader) resolveID(id string) string { return cmp.Or(l.canonicalIDs[id], id) }

func (l *setLoader) hasItem(id string) bool {
	_, ok := l.itemIndexes[l.resolveID(id)]
	return ok
}

func (l *setLoader) readItems(ctx context.Context, env stage.Env, paths []string) error {
	var set annotation.ItemSet
	labelRows, emptyRows := labelsByItem{}, ingest.SkippedRows{}
	for record, err := range ingest.StreamRecords(paths, l.options.Read) {
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		if record.Title == "" && record.Body == "" {
			emptyRows.Add(record.Position)
			continue
		}
		match, err := set.Add(record.Item)
		switch {
		case err != nil:
			return record.Position.Wrap(err)
		case match.Added:
			l.itemIndexes[record.ID] = len(l.items)
			l.items = append(l.items, new(record.Item))
		case match.Aliased:
			l.canonicalIDs[record.ID] = match.Entry.ID
		case match.Updated:
			l.items[l.itemIndexes[match.Entry.ID]] = new(match.Entry.Item)
		}
		if id := l.resolveID(record.ID); record.Label != "" {
			labelRows[id] = append(labelRows[id], formats.NewImportedLabel(id, record.Label))
		}
	}
	emptyRows.Note(env, "rows with no text")
	labelRows.resolveMajority(env, l.imported)
	if len(l.canonicalIDs) > 0 {
		env.Notef("%s came under a second id, with the same channel, time, title and body, and counted once.",
			report.FormatPlural(len(l.canonicalIDs), "item"))
	}
	return nil
}

func (l *setLoader) readColumn(path, column string) error {
	return stage.ForEach(formats.ReadItems(path, l.options.Read.WithColumn("label", column)), func(record formats.ItemRecord) {
		id := l.resolveID(record.ID)
		if l.columns[id] == nil {
			l.columns[id] = map[string]string{}
		}
		l.columns[id][column] = record.Label
	})
}

// readVotes aggregates the votes. They replace the items' own label column, but not the labels in overrides.
func (l *setLoader) readVotes(ctx context.Context, env stage.Env, readOptions formats.Options, overrides labelsByItem) error {
	votes, err := labeling.LoadVotes(ctx, env, l.options.Votes, labeling.VoteOptions{
		Read: readOptions, Scale: l.options.Scale, ResolveID: l.resolveID, NoOrigins: true, HasTruthFile: l.options.Labels != "",
		OffScale: l.options.OffScale, Nominal: l.options.Kind == annotation.KindNominal,
	})
	if err != nil {
		return err
	}
	matchedCount, overriddenCount := 0, 0
	for _, item := range l.items {
		if _, ok := votes.Item(item.ID); ok {
			matchedCount++
			if overrides[item.ID] == nil {
				delete(l.imported, item.ID)
			} else {
				overriddenCount++
			}
		}
	}
	if matchedCount == 0 {
		err := annotation.Errorf(annotation.ErrInvalid, "no item of %s, such as %s, is in %s", l.options.Votes, votes.Items[0], l.Name)
		return annotation.WithHints(err, annotation.FieldHint("name its id column", "columns", "id=HEADER"))
	}
	if overriddenCount == matchedCount {
		err := annotation.Errorf(annotation.ErrInvalid, "%s would have no effect, since %s labels all %d voted items; omit one",
			l.options.Votes, l.options.Labels, matchedCount)
		return annotation.WithHints(err,
			annotation.Hint{Action: "otherwise score against the labels", Command: "train cv", Field: "test-labels"})
	}
	if overriddenCount > 0 {
		env.Notef("%s overrides the votes on %s.", l.options.Labels, report.FormatPlural(overriddenCount, "item"))
	}
	if matchedCount < len(votes.Items) {
		env.Notef("Left out the votes on %s not in %s.", report.FormatPlural(len(votes.Items)-matchedCount, "item"), l.Name)
	}
	if labeling.IsRaykar(l.options.Method) && l.options.TestLabels != "" {
		for _, item := range l.items {
			votes.AddText(*item)
		}
	}
	l.labels, err = labeling.Aggregate(ctx, env, votes, labeling.AggregateOptions{Method: l.options.Method})
	return err
}

// LabelStreams holds a study's settings and the streams of its stored labels and items.
type LabelStreams struct {
	Study          *annotation.Study
	Crowd          *labeling.AggregationResult // nil if there are no votes
	Imported, Gold iter.Seq2[annotation.Label, error]
	// AdjudicatedIDs and ActivelySampledIDs yield item IDs.
	AdjudicatedIDs, ActivelySampledIDs iter.Seq2[string, error]
	Items                              func(labelledOnly bool) iter.Seq2[annotation.Item, error]
	// NotApplicable holds the items that the question does not apply to, by [annotation.HashItemID].
	NotApplicable map[uint64]bool
}

// ReadStudyLabels builds the training set of a study. [annotation.ResolveLabel] selects each item's label.
func ReadStudyLabels(env stage.Env, data LabelStreams, o LabelOptions) (*Set, error) {
	question := data.Study.Question()
	if err := question.RequireKind(); err != nil {
		return nil, err
	}
	o.Kind, o.OffScale = question.Kind, data.Study.Scale[len(data.Study.Scale.OnScale()):].Names()
	o.Classes = cmp.Or(o.Classes, data.Study.Analysis.Classes)
	if len(o.Models) == 0 {
		o.Models = strings.Split(data.Study.Analysis.Model, ",")
	}
	l := newSetLoader("study "+data.Study.Name, o)
	l.Study, l.labels, l.streamItems = data.Study, data.Crowd, data.Items
	if err := l.readStudy(data); err != nil {
		return nil, err
	}
	return l.completeSet(env, data.Items(false))
}

func (l *setLoader) readStudy(data LabelStreams) error {
	includeUnlabelled, unlabelledCounts := needsCorpus(l.options.Models), map[string]int{}
	err := cmp.Or(
		stage.ForEach(data.Imported, func(label annotation.Label) { l.imported[label.Item] = label }),
		stage.ForEach(data.Gold, func(label annotation.Label) { l.gold[label.Item] = label }),
		stage.ForEach(data.AdjudicatedIDs, func(id string) { l.adjudicated[id] = true }),
		stage.ForEach(data.ActivelySampledIDs, func(id string) { l.activelySampled[id] = true }))
	if err != nil {
		return err
	}
	return stage.ForEach(data.Items(!includeUnlabelled), func(item annotation.Item) {
		if len(data.NotApplicable) > 0 && data.NotApplicable[annotation.HashItemID(item.ID)] {
			return
		}
		if !l.hasLabel(item.ID) {
			unlabelledCounts[item.Channel]++
			if unlabelledCounts[item.Channel] > maxCorpusSize {
				return
			}
		}
		body := item.CutExcerpt(l.getExcerptLength()).Body
		if len(body) < len(item.Body) {
			body = strings.Clone(body) // A substring would retain the whole body.
		}
		l.items = append(l.items, &annotation.Item{ID: item.ID, Channel: item.Channel, Time: item.Time, Title: item.Title, Body: body})
	})
}

// buildSet converts the loaded items and labels to one dataset per channel.
func (l *setLoader) buildSet(env stage.Env) (*Set, error) {
	if _, err := annotation.SentimentClasses(cmp.Or(l.options.Classes, 3)); err != nil {
		return nil, err
	}
	if err := l.checkMissingCodes(); err != nil {
		return nil, err
	}
	byChannel := map[string][]*annotation.Item{}
	if l.Study != nil {
		for _, channel := range l.Study.Channels {
			byChannel[channel.Name] = nil
		}
	}
	for _, item := range l.items {
		byChannel[item.Channel] = append(byChannel[item.Channel], item)
		if item.Title != "" {
			l.hasTitles[item.Channel] = true
		}
	}
	if l.Study != nil {
		l.items = nil // so that each channel's items are collected once it has its examples
	}
	if l.labels != nil {
		l.voteClasses, l.tallyVotes = l.listVoteClasses(), l.labels.NewRetainedTally()
	}
	for _, channel := range slices.Sorted(maps.Keys(byChannel)) {
		items := byChannel[channel]
		delete(byChannel, channel)
		// Sorting by ID makes the results independent of the order of the input rows.
		slices.SortFunc(items, func(a, b *annotation.Item) int { return strings.Compare(a.ID, b.ID) })
		data, err := l.buildDataset(env, channel, items)
		if err != nil {
			l.Skipped = append(l.Skipped, Skip{Channel: channel, Reason: err.Error()})
			continue
		}
		if l.Study != nil {
			data.Prompt, data.Scale = l.Study.Prompt(channel), l.Study.Scale.OnScale()
			data.Guidelines = l.Study.BuildGuidelines(l.Study.Question())
		}
		l.Channels = append(l.Channels, data)
	}
	return new(l.Set), nil
}

// checkMissingCodes rejects a missing-value code among the imported labels of the loaded items.
func (l *setLoader) checkMissingCodes() error {
	var scale annotation.Scale
	if l.Study != nil {
		scale = l.Study.Scale
	}
	counts := ingest.LabelCounts{}
	for _, item := range l.items {
		if label := l.imported[item.ID]; label.Value != "" {
			counts.AddLabel(item.Channel, label, annotation.FilePosition{}, scale)
		}
	}
	if err := counts.CheckMissingCodes(func(answer string) bool { return l.scale.Index(answer) >= 0 || l.findOffScale(answer) != "" }); err != nil {
		return fmt.Errorf("%s: %w", cmp.Or(l.options.Labels, l.Name), err)
	}
	return nil
}
