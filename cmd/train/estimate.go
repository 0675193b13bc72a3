package main

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"hearsay/aggregation"
	"hearsay/estimation"
	"hearsay/internal/cli"
	"hearsay/internal/estimates"
	"hearsay/internal/pipeline"
	"hearsay/internal/report"
)

// estimateFlags holds the flags of the estimate command.
type estimateFlags struct {
	pipeline.EstimateOptions
	app                                    *cli.App
	files                                  estimates.FileOptions
	show, reference, modelName, reportPath string
	isLogistic                             bool
	width, labelCost                       float64
	document                               report.Document
}

func newEstimateCommand(app *cli.App) *cobra.Command {
	f := estimateFlags{app: app}
	cmd := &cobra.Command{
		Use:   "estimate [PREDICTIONS]",
		Short: "Estimate each class's share, corrected with a labelled sample",
		Long: `Combine the predictions for all items with the labels of a random sample (PPI++). The estimate is the share
that labelling every item would give, whatever the classifier's bias. Without PREDICTIONS, it scores the study's items.
The labelled items' predictions must be out-of-fold, as train predict makes them.`,
		Example: `  train estimate predictions.csv --labels labels.csv
  train estimate --by month --out shares.html
  train estimate --by party,quarter
  train estimate --by party --show differences
  train estimate --regress party,followers --logistic
  train estimate --width 0.04   # how many more labels?`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := f.validate(args); err != nil {
				return err
			}
			result, err := f.estimate(cmd.Context(), args)
			if err != nil {
				return err
			}
			table, err := f.buildTable(result, cmd.Flags().Changed("width"))
			if err != nil {
				return err
			}
			cli.NoteEach(app, result.Summarize())
			if err := f.writeReport(result); err != nil {
				return err
			}
			return app.Print(table)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&f.files.Labels, "labels", "", "the `file` of the sample's labels (default the label column beside a prediction column)")
	flags.StringVar(&f.files.Items, "items", "", "a `file` of the items, for their attributes and inclusion probabilities")
	flags.StringSliceVar(&f.files.Scale, "scale", nil, "the files' answers in order, `a,b,…`, which makes them ordinal")
	flags.StringVar(&f.modelName, "model", "", "score the study's items with the model of this `name` (default the study's)")
	flags.StringVar(&f.Annotator, "annotator", "", "use the stored votes of the machine annotator with this `name` as predictions")
	flags.StringVar(&f.By, "by", "", "group by this `column` (channel and asset too), by day, week, month, quarter or year, or by both")
	flags.StringVar(&f.TimeZone, "time-zone", "", "the `zone` of the periods (default the study's, or UTC)")
	flags.Float64Var(&f.Level, "level", estimation.DefaultLevel, "the confidence `level` of the intervals")
	cli.AddChoiceFlag(cmd, &f.show, "show", "shares",
		"the `table` to print: shares, differences or trend", "shares", "differences", "trend")
	flags.StringVar(&f.reference, "reference", "", "the `group` that --show differences subtracts (default the first)")
	flags.StringSliceVar(&f.Covariates, "regress", nil, "print a linear regression of each class on these `columns`")
	flags.BoolVar(&f.isLogistic, "logistic", false, "make --regress a logistic regression")
	flags.Float64Var(&f.width, "width", 0, "print how many more labels give intervals of this `width`, from low to high")
	flags.Float64Var(&f.labelCost, "label-cost", 0, "the `price` of one label, for --width (default from the study's pay)")
	flags.StringVar(&f.reportPath, "out", "", "also write an HTML page with charts to this `file`")
	cmd.MarkFlagsMutuallyExclusive("show", "regress", "width")
	cmd.MarkFlagsMutuallyExclusive("model", "annotator")
	cli.AddEndpointFlags(cmd)
	return app.RepeatForQuestions(cmd, nil)
}

func (f *estimateFlags) validate(paths []string) error {
	switch {
	case len(paths) == 0 && (f.files.Labels != "" || f.files.Items != "" || f.files.Scale != nil):
		return cli.Usagef("--labels, --items and --scale need a PREDICTIONS file")
	case len(paths) > 0 && (f.modelName != "" || f.Annotator != ""):
		return cli.Usagef("--model and --annotator apply to a study, not to a PREDICTIONS file")
	case f.isLogistic && f.Covariates == nil:
		return cli.Usagef("--logistic needs --regress")
	case f.Covariates != nil && f.By != "":
		return cli.Usagef("--regress takes no --by; add %s to its columns", f.By)
	case f.reference != "" && f.show != "differences":
		return cli.Usagef("--reference needs --show differences")
	case !(f.Level > 0 && f.Level < 1):
		return cli.Usagef("--level must be between 0 and 1, not %g", f.Level)
	}
	if _, err := aggregation.OrdinalScale(f.files.Scale...); f.files.Scale != nil && err != nil {
		return cli.Usagef("--scale: %w", err)
	}
	return nil
}

func (f *estimateFlags) estimate(ctx context.Context, paths []string) (*estimates.Result, error) {
	f.DecimalMark = f.app.ReadOptions().Decimal
	if len(paths) == 0 {
		study, err := f.app.Study(ctx)
		if err != nil {
			return nil, err
		}
		study.Analysis.Model = cmp.Or(f.modelName, study.Analysis.Model)
		f.labelCost = cmp.Or(f.labelCost, study.Rules.ComputeLabelCost())
		subtitle := study.Name + ", predicted by " + cmp.Or(f.Annotator, study.Analysis.Model, "auto")
		f.document = report.Document{Subtitle: subtitle, Simulated: study.Simulated}
		return pipeline.EstimateStudy(ctx, f.app.Env(), study, f.EstimateOptions)
	}
	f.files.Read, f.files.Columns = f.app.ReadOptions(), f.ListColumns()
	data, err := estimates.LoadFiles(ctx, f.app.Env(), paths[0], f.files)
	if err != nil {
		return nil, err
	}
	f.document = report.Document{Subtitle: data.Name}
	return estimates.Estimate(f.app.Env(), data, f.Options)
}

func (f *estimateFlags) buildTable(result *estimates.Result, hasWidth bool) (report.Table, error) {
	switch {
	case f.Covariates != nil:
		return result.BuildRegressionTable(f.app.Env(), f.isLogistic)
	case hasWidth:
		return result.BuildBudgetTable(f.width, f.labelCost)
	case f.show == "differences":
		return result.BuildDifferenceTable(f.reference)
	case f.show == "trend":
		return result.BuildTrendTable(f.app.Env())
	}
	return result.Table(), nil
}

func (f *estimateFlags) writeReport(result *estimates.Result) error {
	if f.reportPath == "" {
		return nil
	}
	section, err := result.Section()
	if err != nil {
		return err
	}
	f.document.Title, f.document.Sections = "Estimates", []report.Section{section}
	return f.app.WriteReport(f.reportPath, f.document)
}
