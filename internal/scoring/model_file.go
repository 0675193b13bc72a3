package scoring

import (
	"context"
	"fmt"
	"slices"

	"hearsay/annotation"
	"hearsay/db"
	"hearsay/internal/bundle"
	"hearsay/internal/cache"
	"hearsay/internal/stage"
	"hearsay/internal/training"
)

// ScoreWithModelFile scores every item with o.ModelFile. The scores are cached. If the file lacks the question of a
// filter, classifiers trained on the study's labels predict that.
func (s *Snapshot) ScoreWithModelFile(ctx context.Context, env stage.Env, o Options) (Result, error) {
	return s.scoreWithModelFile(ctx, env, o, func(view *Snapshot) error {
		_, err := view.TrainAndScore(ctx, env.WithoutNotes(), o.withoutModelFile())
		return err
	})
}

func (o Options) withoutModelFile() Options {
	o.ModelFile, o.ModelContent = "", nil
	return o
}

// scoreWithModelFile calls scoreOtherQuestion for each question of a filter that o.ModelFile lacks.
func (s *Snapshot) scoreWithModelFile(ctx context.Context, env stage.Env, o Options, scoreOtherQuestion scoreFunc) (r Result, err error) {
	model, fileQuestions, err := loadModelFile(ctx, env, s.Study, o)
	if err != nil {
		return r, err
	}
	r.Classifiers = &training.Classifiers{ValidationResult: &training.ValidationResult{Set: &training.Set{}}, File: model.predictor.File}
	r.Posts, err = newStudyPosts(ctx, s.Study, s.collectionRecords)
	if err != nil {
		return r, err
	}
	r.Posts.Items = s.Study.Items(ctx, db.ItemFilter{})
	var scorers []Scorer
	for _, channel := range s.Study.ChannelNames() {
		if model.predictor.HasModel(channel) {
			load := func([]db.Shard) (loadedModel, error) { return model, nil }
			scorers = append(scorers, Scorer{channel: channel, digest: model.cacheKey + "-" + channel, load: load})
		} else {
			r.Posts.SetMissingCause(channel, "the model file has no model of it")
		}
	}
	if scorers == nil {
		return r, annotation.Errorf(annotation.ErrInvalid, "the model file %s has no model of any channel of the study", o.ModelFile)
	}
	err = s.applyFilter(ctx, env, r.Posts, func(view *Snapshot) error {
		if !slices.Contains(fileQuestions, view.Study.Question().Name) {
			return scoreOtherQuestion(view)
		}
		_, err := view.ScoreWithModelFile(ctx, env.WithoutNotes(), o)
		return err
	})
	if err != nil {
		return r, err
	}
	return r, s.scoreUncached(ctx, env, "scoring items", scorers, o.Fresh, r.Posts)
}

// loadModelFile decodes o.ModelFile and, if env has workers, caches it for them. Of several questions, it keeps the study's.
// fileQuestions lists all of them.
func loadModelFile(ctx context.Context, env stage.Env, study *db.Study, o Options) (_ loadedModel, fileQuestions []string, _ error) {
	entry := cachedChannel{Model: o.ModelContent}
	cacheKey := "model-file-" + cache.NewDigest().Add(stage.Version, o.ModelFile, study.Question().Name).String()
	model, err := entry.decode(ctx, env, cacheKey)
	if err != nil {
		return model, nil, fmt.Errorf("%s: %w", o.ModelFile, err)
	}
	fileQuestions = model.predictor.File.ListQuestions()
	if file := model.predictor.File; fileQuestions[0] != "" && len(study.ListTargets()) > 1 || len(fileQuestions) > 1 {
		file, err = file.SelectQuestion(study.Question().Name)
		if err == nil {
			entry.Model, err = bundle.WriteToBytes(file.Write)
		}
		if err == nil {
			model, err = entry.decode(ctx, env, cacheKey)
		}
	}
	if err != nil || env.Dispatch == nil {
		return model, fileQuestions, err
	}
	return model, fileQuestions, cache.Put(ctx, study, cacheKey, entry)
}
