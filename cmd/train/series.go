package main

import (
	"context"

	"github.com/spf13/cobra"

	"hearsay/annotation"
	"hearsay/internal/analysis"
	"hearsay/internal/cli"
	"hearsay/internal/scoring"
	"hearsay/internal/training"
)

func newSeriesCommand(app *cli.App) *cobra.Command {
	f := marketFlags{app: app, countsOnly: true}
	var labels training.LabelOptions
	var outages bool
	cmd := &cobra.Command{
		Use:   "series [PREDICTIONS...]",
		Short: "Count each channel's posts by class, with their tone, by hour, day, week or month",
		Long: `Counts files of predictions or, given none, scores and counts the study's items.
Outages get no rows, and are listed on standard error. For a question that is not
a sentiment, the columns are the number and the share of each class.

With --walk-forward, each item is scored by a classifier trained on earlier items, as backtests and
forecasts need. The files then hold items, some with labels.`,
		Example: `  train series predictions.csv > series.csv
  train series --every hour
  train series --question topic --every month --filter relevant=Yes
  train series predictions.csv --time-zone America/New_York --close 16:00
  train series --walk-forward posts.csv --votes votes.csv > series.csv`,
		RunE: func(cmd *cobra.Command, args []string) error {
			sentiment, err := f.loadSentiment(cmd.Context(), args, labels)
			if err != nil {
				return err
			}
			result, err := analysis.BuildAnySeries(cmd.Context(), app.Env(), sentiment, f.SeriesOptions)
			if err != nil {
				return err
			}
			if outages {
				return app.Print(result.OutageTable())
			}
			return app.Print(result.Table())
		},
	}
	f.addSeriesFlags(cmd)
	flags := cmd.Flags()
	flags.BoolVar(&outages, "outages", false, "print the outages instead of the series")
	flags.BoolVar(&f.nominal, "nominal", false, "count a file's labels as classes, even numbers or sentiment words")
	flags.StringVar(&f.filter, "filter", "", "count only the items whose predicted answer meets a `condition`, such as relevant=Yes|Maybe")
	flags.BoolVar(&f.walkForward, "walk-forward", false, "score each item with a classifier trained only on earlier ones")
	flags.StringVar(&labels.Votes, "votes", "", "with --walk-forward, a `file` of votes on the items")
	flags.StringVar(&labels.Labels, "labels", "", "with --walk-forward, a `file` of labels for the items")
	flags.StringSliceVar(&labels.Scale, "scale", nil, "the `answers` of those votes or labels, from most negative to most positive")
	return cmd
}

func (f *marketFlags) loadSentiment(ctx context.Context, files []string, labels training.LabelOptions) (*analysis.SentimentData, error) {
	if err := f.validate(); err != nil {
		return nil, err
	}
	f.NoHindsight = f.walkForward
	filter, err := annotation.ParseCondition(f.filter)
	switch {
	case err != nil:
		return nil, cli.Usagef("--filter: %w", err)
	case f.nominal && (len(files) == 0 || f.walkForward), filter != nil && len(files) > 0 && f.walkForward:
		return nil, cli.Usagef("--nominal goes with files of predictions, and --filter with those or a study")
	case f.modelPath != "" && len(files) > 0:
		return nil, cli.Usagef("--model-file scores a study; for files of items, use train predict")
	case f.walkForward && len(files) > 0:
		labels.Read = f.app.ReadOptions()
		if f.modelName != "" {
			labels.Models = []string{f.modelName}
		}
		return scoring.ScoreFilesWalkForward(ctx, f.app.Env(), files, labels)
	case labels.Votes != "" || labels.Labels != "" || labels.Scale != nil:
		return nil, cli.Usagef("--votes, --labels and --scale go with --walk-forward and files of items")
	case len(files) == 0:
		return f.loadStudySentiment(ctx)
	case f.modelName != "":
		return nil, errModelWithScoredFile
	}
	return analysis.ReadPredictionFiles(files, analysis.PredictionOptions{Read: f.app.ReadOptions(), Nominal: f.nominal, Filter: filter})
}
