package pipeline

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"hearsay/annotation"
	"hearsay/db"
	"hearsay/internal/analysis"
	"hearsay/internal/cache"
	"hearsay/internal/labeling"
	"hearsay/internal/scoring"
	"hearsay/internal/stage"
	"hearsay/models"
)

// LoadModelFile makes the model file at path score the items, in place of classifiers trained on the study's labels.
func (o *RunOptions) LoadModelFile(path string) (err error) {
	o.modelContent, err = os.ReadFile(path)
	o.ModelFile = fmt.Sprintf("%s (%.12s)", filepath.Base(path), cache.NewDigest().Add(string(o.modelContent)).String())
	return err
}

// restoreModelFile reads the content of o.ModelFile from an earlier run that used it, unless [RunOptions.LoadModelFile] has read it.
func (o *RunOptions) restoreModelFile(ctx context.Context, study *db.Study) error {
	if o.ModelFile == "" || o.modelContent != nil {
		return nil
	}
	runs, err := study.Runs(ctx)
	for _, run := range runs {
		var used RunOptions
		if json.Unmarshal(run.Settings, &used) == nil && used.ModelFile == o.ModelFile {
			o.modelContent, err = study.RunFile(ctx, run.ID, ModelFile)
			return err
		}
	}
	return cmp.Or(err, annotation.Errorf(annotation.ErrNotFound, "no run of the study holds the model file %s", o.ModelFile))
}

// filterModelFileQuestions returns those of views whose question has a model in o.ModelFile. If none has, as in a file
// that names no question, it returns the first view, whose scoring reports any error in the file.
func (o RunOptions) filterModelFileQuestions(ctx context.Context, views []*db.Study) []*db.Study {
	skipModel := func(context.Context, models.Saved) (model models.Model, err error) { return model, err }
	file, err := models.ReadFile(ctx, bytes.NewReader(o.modelContent), int64(len(o.modelContent)), skipModel)
	covered := slices.DeleteFunc(slices.Clone(views), func(view *db.Study) bool {
		return err != nil || !slices.Contains(file.ListQuestions(), view.Question().Name)
	})
	if len(covered) == 0 {
		return views[:1]
	}
	return covered
}

// ScoreStudyWithModelFile scores every item of study with the model file at path. The periods up to the model's last
// training item are marked as hindsight.
func ScoreStudyWithModelFile(ctx context.Context, env stage.Env, study *db.Study, path string) (*analysis.SentimentData, error) {
	var o RunOptions
	if err := o.LoadModelFile(path); err != nil {
		return nil, err
	}
	s, err := scoring.TakeSnapshot(ctx, env, study, labeling.VoteOptions{NoOrigins: true})
	if err != nil {
		return nil, err
	}
	result, err := s.ScoreWithModelFile(ctx, env, o.applyDefaults(study).buildScoringOptions())
	return result.Posts, err
}
