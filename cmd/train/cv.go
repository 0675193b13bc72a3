package main

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"hearsay/internal/cli"
	"hearsay/internal/report"
	"hearsay/internal/training"
)

// cvTables maps each value of --show to its table. Only "speed" and "words" require a final model.
var cvTables = map[string]func(*training.Classifiers) report.Table{
	"scores":      (*training.Classifiers).Table,
	"classes":     (*training.Classifiers).ClassTable,
	"confusion":   (*training.Classifiers).ConfusionTable,
	"curve":       (*training.Classifiers).CurveTable,
	"errors":      (*training.Classifiers).ErrorTable,
	"predictions": (*training.Classifiers).PredictionTable,
	"speed":       (*training.Classifiers).SpeedTable,
	"words":       (*training.Classifiers).WordTable,
}

func newCVCommand(app *cli.App) *cobra.Command {
	var flags modelFlags
	var show, reportPath string
	tables := slices.Sorted(maps.Keys(cvTables))
	cmd := &cobra.Command{
		Use:   "cv [ITEMS...]",
		Short: "Score classifiers by cross-validation",
		Long:  "Score classifiers on each channel, on held-out labelled items." + buildModelHelp(),
		Example: `  train cv                                          # the study's labels
  train cv posts.csv --votes votes.csv --classes 2
  train cv posts.csv --votes votes.csv --method majority --test-labels experts.csv
  train cv labelled.csv --model auto,logistic,logistic+tfidf+lemmas,vader
  train cv labelled.csv --show errors
  train cv labelled.csv --report classifiers.html   # every table, with charts`,
		RunE: func(cmd *cobra.Command, files []string) error {
			set, err := flags.load(cmd.Context(), app, files)
			if err != nil {
				return err
			}
			flags.options.Curve = show == "curve" || reportPath != ""
			flags.options.MeasureSpeed = show == "speed"
			result, err := evaluateClassifiers(cmd.Context(), app, set, flags.options, show == "speed" || show == "words" || reportPath != "")
			if err == nil && reportPath != "" {
				document := report.Document{
					Title:     "Classifiers",
					Subtitle:  set.Name,
					Simulated: set.Study != nil && set.Study.Simulated,
					Sections:  []report.Section{result.Section()},
				}
				err = app.WriteReport(reportPath, document)
			}
			if err != nil {
				return err
			}
			if flags.labels.Method != "" && flags.labels.TestLabels == "" {
				app.Notef("These scores are against the training labels, which change with --method, so they do not rank methods. " +
					"--test-labels FILE scores every method against the same labels.")
			}
			cli.NoteEach(app, result.ListWarnings())
			return app.Print(cvTables[show](result))
		},
	}
	flags.addFlags(cmd)
	cmd.Flags().StringVar(&flags.labels.TestLabels, "test-labels", "",
		"score against the labels in this `file` instead of the training labels")
	cli.AddChoiceFlag(cmd, &show, "show", "scores", "the `table` to print: "+strings.Join(tables, ", "), tables...)
	cmd.Flags().StringVar(&reportPath, "report", "", "also write the whole evaluation to this HTML `file`")
	return app.RepeatForQuestions(cmd, nil)
}

func evaluateClassifiers(
	ctx context.Context, app *cli.App, set *training.Set, options training.ModelOptions, fitFinal bool,
) (*training.Classifiers, error) {
	if fitFinal {
		return training.Fit(ctx, app.Env(), set, options)
	}
	validated, err := training.CrossValidate(ctx, app.Env(), set, options)
	return &training.Classifiers{ValidationResult: validated}, err
}
