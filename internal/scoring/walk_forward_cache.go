package scoring

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"slices"

	"hearsay/annotation"
	"hearsay/db"
	"hearsay/internal/analysis"
	"hearsay/internal/bundle"
	"hearsay/internal/cache"
	"hearsay/internal/report"
	"hearsay/internal/stage"
	"hearsay/internal/training"
	"hearsay/models"
)

// ScoreWalkForward scores each item with a model trained only on earlier items. It processes one channel at a time, since
// each has many models in memory. A channel that is not in modelByChannel uses the first of o.Models.
func (s *Snapshot) ScoreWalkForward(
	ctx context.Context, env stage.Env, o Options, modelByChannel map[string]string,
) (*analysis.SentimentData, error) {
	notef, env := env.Notef, env.WithoutNotes()
	scoreFilterQuestion := func(view *Snapshot) error {
		_, err := view.ScoreWalkForward(ctx, env, o.withoutModelFile(), nil)
		return err
	}
	if o.ModelFile != "" {
		scored, err := s.scoreWithModelFile(ctx, env, o, scoreFilterQuestion)
		return scored.Posts, err
	}
	o.Method = walkForwardMethod
	if !s.Study.Question().Kind.IsOrdered() {
		o.Method = "majority"
	}
	set, err := s.BuildTrainingSet(ctx, env, o, 0)
	if err != nil {
		return nil, err
	}
	posts, err := newStudyPosts(ctx, s.Study, s.collectionRecords)
	if err != nil {
		return nil, err
	}
	if err := s.applyFilter(ctx, env, posts, scoreFilterQuestion); err != nil {
		return nil, err
	}
	posts.Items = s.Study.Items(ctx, db.ItemFilter{})
	noModelErr := annotation.Errorf(annotation.ErrNotFound, "%s has no labelled items", set.Name)
	skippedChannels := s.Study.ChannelNames()
	hasModel := false
	for _, data := range set.Channels {
		channelOptions := o
		channelOptions.Models = []string{cmp.Or(modelByChannel[data.Channel], o.Models[0])}
		loader := walkForwardLoader{
			study: s.Study, set: *set, options: channelOptions,
			latestKey: "walk-forward-" + computeModelKey(env, set, data, channelOptions.Models), allModelsKey: "walk-" + rand.Text(),
		}
		loader.set.Channels = []*models.Dataset{data}
		model := Scorer{channel: data.Channel, digest: loader.latestKey, load: func(unscored []db.Shard) (loadedModel, error) {
			return loader.loadModels(ctx, env, unscored)
		}}
		err := s.scoreUncached(ctx, env, "scoring with earlier models", []Scorer{model}, o.Fresh, posts)
		switch err := cmp.Or(err, s.Study.DeleteCache(ctx, loader.allModelsKey)); {
		case errors.Is(err, annotation.ErrNotFound):
			noModelErr = err
		case err != nil:
			return nil, err
		default:
			hasModel = true
			skippedChannels = slices.DeleteFunc(skippedChannels, func(name string) bool { return name == data.Channel })
		}
	}
	if !hasModel {
		return nil, annotation.WithHints(noModelErr,
			annotation.FieldHint("use a classifier that was trained on other texts", "model-file", "FILE"))
	}
	for _, channel := range skippedChannels {
		posts.SetMissingCause(channel, noWalkForwardClassifier)
	}
	if len(skippedChannels) > 0 {
		notef("Backtests and forecasts leave out %s: a first model needs %d labelled items with times, of more than one class.",
			report.JoinTruncated(skippedChannels), training.MinWalkForwardLabels)
	}
	return posts, nil
}

// walkForwardLoader loads or trains the walk-forward models of one channel. Only the latest model stays cached, since
// it alone scores the items after the last labelled one.
type walkForwardLoader struct {
	study        *db.Study
	set          training.Set
	options      Options
	latestKey    string // cache key of the latest model
	allModelsKey string // temporary cache key of all models, for workers
}

// loadModels returns the cached latest model if it applies to every item of unscored, and otherwise trains all models.
func (loader walkForwardLoader) loadModels(ctx context.Context, env stage.Env, unscored []db.Shard) (loadedModel, error) {
	if latest, err := cache.Get[cachedChannel](ctx, loader.study, loader.latestKey); err == nil && !loader.options.Fresh {
		model, err := latest.decode(ctx, env, loader.latestKey)
		needsEarlierModel := func(s db.Shard) bool { return !s.Earliest.After(model.predictor.File.Channels[0].Card.Last) }
		if err != nil || !slices.ContainsFunc(unscored, needsEarlierModel) {
			return model, err
		}
	}
	predictor, err := training.FitWalkForward(ctx, env, &loader.set,
		training.ModelOptions{Models: loader.options.Models, Catalog: env.Catalog})
	if err != nil {
		return loadedModel{}, err
	}
	cacheModels := func(cacheKey string, channels []models.ChannelModel) error {
		file, err := bundle.WriteToBytes((&models.File{ExcerptLength: predictor.File.ExcerptLength, Channels: channels}).Write)
		if err != nil {
			return err
		}
		return cache.Put(ctx, loader.study, cacheKey, cachedChannel{Model: file, IsWalkForward: true})
	}
	allModels := predictor.File.Channels
	err = cacheModels(loader.latestKey, allModels[len(allModels)-1:])
	if err == nil && env.Dispatch != nil {
		err = cacheModels(loader.allModelsKey, allModels)
	}
	return loadedModel{loader.allModelsKey, predictor}, err
}
