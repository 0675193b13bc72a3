package scoring

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"math"
	"runtime"
	"slices"
	"strings"
	"sync"

	"hearsay/annotation"
	"hearsay/db"
	"hearsay/internal/analysis"
	"hearsay/internal/cache"
	"hearsay/internal/sensitivity"
	"hearsay/internal/stage"
	"hearsay/internal/studydata"
	"hearsay/internal/training"
	"hearsay/internal/transfer"
	"hearsay/market"
	"hearsay/models"
	"hearsay/models/catalog"
)

// referenceMethod infers the labels that every cell is scored against. It gives all annotators equal weight.
const referenceMethod = "mean"

// CellOptions holds the settings of one cell.
type CellOptions struct {
	Options
	Market analysis.MarketOptions `json:"market"`
}

// Baseline holds the results of the run that a sensitivity analysis varies.
type Baseline struct {
	Scores      Result
	Market      *analysis.MarketResult
	Fingerprint string
}

// CellSubtask is one cell of the sensitivity grid: it fits a model to one set of labels and runs the market tests.
type CellSubtask struct {
	Options  CellOptions
	Resample int // index of the annotator resample; zero for the original votes
	Link     sensitivity.Link
	Datasets string // cache key of the training set, for a worker
	Excluded string // cache key of the items that the run's filter excludes; empty if there are none
	LastRow  int64  `json:"Last"` // the row ID of the snapshot's newest item
}

// AnalyzeSensitivity runs the grid of compare. It returns nil if the run has no market test.
func (s *Snapshot) AnalyzeSensitivity(
	ctx context.Context, env stage.Env, baseline Baseline, o CellOptions, compare *sensitivity.Options,
) (*sensitivity.Result, error) {
	link, ok := sensitivity.FindStrongestLink(baseline.Market)
	if !ok {
		env.Notef("No series was tested against a market, so there is no conclusion to compare.")
		return nil, nil
	}
	result := &sensitivity.Result{Link: link, Baseline: CellSubtask{Options: o, Link: link}.buildOutcome(baseline.Scores.Classifiers, baseline.Market)}
	result.HasVotes = baseline.Scores.Labels != nil && baseline.Scores.Labels.Set.HasChannel(link.Channel)
	groups := planCells(result, o, *compare, baseline.Scores.Labels != nil, s.lastRow)
	if excluded := baseline.Scores.Posts.Filter.Excluded; len(excluded) > 0 {
		key := "excluded-" + cache.NewDigest().Add(excluded).String()
		if err := cache.Put(ctx, s.Study, key, excluded); err != nil {
			return nil, err
		}
		for _, group := range groups {
			for i := range group {
				group[i].Excluded = key
			}
		}
	}
	outcomes, cellCount := make([][]sensitivity.Outcome, len(groups)), len(slices.Concat(groups...))
	c := gridRunner{
		Snapshot: s, env: env.WithoutProgress(), fingerprint: baseline.Fingerprint, fresh: o.Fresh,
		labelSemaphore: make(chan struct{}, runtime.GOMAXPROCS(0)), advance: env.Step("comparing choices", cellCount),
		loadReference: sync.OnceValues(func() (*training.Set, error) {
			options := Options{Method: referenceMethod, Classes: o.Classes, Models: o.Models}
			return s.BuildTrainingSet(ctx, env.WithoutProgress(), options, 0)
		}),
	}
	err := stage.RunParallel(ctx, len(groups), getMaxConcurrency(env), func(ctx context.Context, i int) (err error) {
		outcomes[i], err = c.runCells(ctx, groups[i])
		return err
	})
	result.Outcomes = slices.Concat(outcomes...)
	return result, err
}

// gridRunner holds the state that the cells of one sensitivity analysis share.
type gridRunner struct {
	*Snapshot
	env            stage.Env
	fingerprint    string
	fresh          bool
	labelSemaphore chan struct{} // limits concurrent label inference
	advance        func(int)
	// loadReference returns the labels that every cell is scored against.
	loadReference func() (*training.Set, error)
}

// runCells returns the outcomes of cells, which share their labels. It infers those only if some outcome is not
// cached.
func (c gridRunner) runCells(ctx context.Context, cells []CellSubtask) ([]sensitivity.Outcome, error) {
	outcomes, cacheKeys, missing := make([]sensitivity.Outcome, len(cells)), make([]string, len(cells)), []int{}
	for i, cell := range cells {
		var err error
		encoders := catalog.DigestEncoders(cell.Options.Models)
		digest := cache.NewDigest().Add(stage.Version, c.fingerprint, c.env.Seed, c.Study.Selected, c.Study.Scale, c.Study.ExcerptLength())
		cacheKeys[i] = "outcome-reference-" + digest.Add(encoders, cell).String()
		outcomes[i], err = cache.Get[sensitivity.Outcome](ctx, c.Study, cacheKeys[i])
		if c.fresh || errors.Is(err, annotation.ErrNotFound) {
			missing = append(missing, i)
		} else if err != nil {
			return nil, err
		}
	}
	c.advance(len(cells) - len(missing))
	if len(missing) == 0 {
		return outcomes, nil
	}
	datasetsKey := "datasets-" + rand.Text()
	set, labelErr := c.prepareTrainingSet(ctx, cells, datasetsKey)
	concurrency := 1
	if c.env.Dispatch != nil {
		concurrency = len(missing)
	}
	err := stage.RunParallel(ctx, len(missing), concurrency, func(ctx context.Context, n int) (err error) {
		defer c.advance(1)
		i := missing[n]
		cell := cells[i]
		cell.Datasets = datasetsKey
		switch {
		case labelErr != nil:
			outcomes[i], err = cell.handleError(labelErr)
		case c.env.Dispatch != nil:
			outcomes[i], err = dispatchSubtask[sensitivity.Outcome](ctx, c.env, c.Study, Subtask{ResultKey: cacheKeys[i], Cell: &cell})
		default:
			outcomes[i], err = cell.run(ctx, c.env, c.Study, set)
			if err == nil {
				err = cache.Put(ctx, c.Study, cacheKeys[i], outcomes[i])
			}
		}
		return err
	})
	return outcomes, cmp.Or(err, c.Study.DeleteCache(ctx, datasetsKey))
}

// prepareTrainingSet returns the training set of cells. If there are workers, it caches the set under cacheKey and
// returns nil.
func (c gridRunner) prepareTrainingSet(ctx context.Context, cells []CellSubtask, cacheKey string) (*training.Set, error) {
	c.labelSemaphore <- struct{}{}
	defer func() { <-c.labelSemaphore }()
	o := cells[0].Options.Options
	for _, cell := range cells[1:] {
		o.Models = slices.Concat(o.Models, cell.Options.Models)
	}
	set, err := c.BuildTrainingSet(ctx, c.env, o, cells[0].Resample)
	if err != nil {
		return nil, err
	}
	reference, err := c.loadReference()
	if err != nil {
		return nil, err
	}
	for _, data := range set.Channels {
		data.TestClasses = training.MatchTestClasses(data, reference.FindChannel(data.Channel))
	}
	if c.env.Dispatch == nil {
		return set, nil
	}
	return nil, cache.Put(ctx, c.Study, cacheKey, set.Channels)
}

// prependUnique returns first, followed by the other distinct elements of names.
func prependUnique(first string, names []string) []string {
	all := []string{first}
	for _, name := range names {
		if !slices.Contains(all, name) {
			all = append(all, name)
		}
	}
	return all
}

// run computes the outcome of c. It stores nothing and reports no progress.
func (c CellSubtask) run(ctx context.Context, env stage.Env, study *db.Study, set *training.Set) (sensitivity.Outcome, error) {
	env = env.WithoutProgress()
	classifiers, err := training.Fit(ctx, env, set, training.ModelOptions{Models: c.Options.Models, Catalog: env.Catalog})
	if err != nil {
		return c.handleError(err)
	}
	posts, err := c.scoreAllItems(ctx, study, classifiers.File)
	if err != nil {
		return c.handleError(err)
	}
	c.Options.Market.VerdictOnly = true
	result, err := studydata.AnalyzeMarket(ctx, env, study, posts, c.Options.Market)
	if err != nil {
		return c.handleError(err)
	}
	return c.buildOutcome(classifiers, result), nil
}

func (c CellSubtask) scoreAllItems(ctx context.Context, study *db.Study, file *models.File) (*analysis.SentimentData, error) {
	predictor, err := training.NewPredictor(file, training.PredictOptions{})
	if err != nil {
		return nil, err
	}
	records, err := transfer.LoadChannelRecords(ctx, study)
	if err != nil {
		return nil, err
	}
	predictors := map[string]*training.Predictor{}
	for _, model := range file.Channels {
		predictors[model.Channel] = predictor
	}
	shards, err := study.Shards(ctx, db.RowRange{Last: c.LastRow})
	if err != nil {
		return nil, err
	}
	shards = slices.DeleteFunc(shards, func(s db.Shard) bool { return predictors[s.Channel] == nil })
	posts, err := newStudyPosts(ctx, study, records)
	if err == nil && c.Excluded != "" {
		posts.Filter.Excluded, err = cache.Get[map[uint64]bool](ctx, study, c.Excluded)
	}
	for _, group := range groupByRowRange(shards, func(s db.Shard) db.RowRange { return s.RowRange }) {
		scores, err := scoreShards(ctx, study, group, predictors)
		if err != nil {
			return nil, err
		}
		for i, shard := range group {
			scores[i].addToPosts(posts, shard.Channel)
		}
	}
	return posts, err
}

// handleError converts a data error to a skipped outcome, and returns any other error.
func (c CellSubtask) handleError(err error) (sensitivity.Outcome, error) {
	if !stage.IsDataError(err) {
		return sensitivity.Outcome{}, err
	}
	outcome := c.newOutcome()
	outcome.Skipped = err.Error()
	return outcome, nil
}

func (c CellSubtask) newOutcome() sensitivity.Outcome {
	nan := math.NaN()
	return sensitivity.Outcome{
		Method: c.Options.Method, Model: strings.Join(c.Options.Models, ","), Resample: c.Resample, Accuracy: nan, R: nan, PAdjusted: nan,
	}
}

func (c CellSubtask) buildOutcome(classifiers *training.Classifiers, m *analysis.MarketResult) sensitivity.Outcome {
	outcome, best := c.newOutcome(), classifiers.SelectBest()
	outcome.Accuracy = 0
	for _, candidate := range best {
		outcome.Accuracy += models.Score(candidate.Data.ApplyTestClasses(), candidate.OutOfFold).Accuracy / float64(len(best))
	}
	for asset, cell := range m.Correlations() {
		link := sensitivity.Link{Asset: asset, Channel: cell.Channel, Series: cell.Series, Metric: cell.Metric, Horizon: cell.Horizon}
		if link == c.Link {
			outcome.R, outcome.PAdjusted = cell.Partial, cell.PAdjusted
		}
	}
	for _, f := range m.Verdict.Findings {
		lead := f.Channel + " → " + f.Asset + " " + f.Subject
		if f.Ambiguous {
			lead += " (possibly)"
		}
		if f.Direction == market.SentimentToMarket {
			outcome.Leads = append(outcome.Leads, lead)
		}
	}
	if m.Verdict.TestCount == 0 {
		outcome.Skipped = "no test could be run on these scores"
	}
	slices.Sort(outcome.Leads)
	outcome.Leads = slices.Compact(outcome.Leads)
	return outcome
}

// planCells sets s.Methods and s.Models, and returns the cells in groups that share their labels.
func planCells(s *sensitivity.Result, o CellOptions, compare sensitivity.Options, hasVotes bool, lastRow int64) (groups [][]CellSubtask) {
	o.Curve, o.Fresh = false, false
	s.Methods = prependUnique(o.Method, compare.Methods)
	s.Models = prependUnique(s.Baseline.Model, compare.Models)
	if !hasVotes {
		s.Methods, compare.Resamples = s.Methods[:1], -1
	}
	for _, method := range s.Methods {
		var cells []CellSubtask
		for _, model := range s.Models {
			cell := CellSubtask{Options: o, Link: s.Link, LastRow: lastRow}
			cell.Options.Method, cell.Options.Models = method, strings.Split(model, ",")
			cells = append(cells, cell)
		}
		groups = append(groups, cells)
	}
	for resampleIndex := range compare.Resamples {
		groups = append(groups, []CellSubtask{{Options: o, Resample: resampleIndex + 1, Link: s.Link, LastRow: lastRow}})
	}
	return groups
}
