package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"hearsay/annotation"
	"hearsay/internal/analysis"
	"hearsay/internal/bundle"
	"hearsay/internal/cli"
	"hearsay/internal/pipeline"
	"hearsay/internal/report"
	"hearsay/internal/stage"
	"hearsay/market"
)

// marketFlags holds the flags shared by the commands that analyze sentiment and prices.
type marketFlags struct {
	analysis.MarketOptions
	app                              *cli.App
	asset, priceColumn, volumeColumn string
	metrics                          []string
	modelName, reportPath            string
	modelPath                        string
	simulated                        bool
	assets                           []analysis.AssetPrices // the result of loadAssets, once it has been called
	walkForward                      bool                   // score each item with a classifier trained only on earlier items
	countsOnly                       bool                   // the command tests nothing, so it takes weeks, months and any kind of question
	nominal                          bool
	filter                           string // replaces the study's analysis.filter
	forecasting                      bool
}

var errModelWithScoredFile = cli.Usagef("--model chooses what scores items, and this file is scored already")

// addSeriesFlags adds the flags that control how items are scored and aggregated into series.
func (f *marketFlags) addSeriesFlags(cmd *cobra.Command) {
	f.app.AddAnswerFlags(cmd)
	f.addPeriodFlags(cmd)
	cmd.Flags().StringVar(&f.modelName, "model", "", "the classifier that scores a study's items (default the study's own choice)")
	f.addModelFileFlag(cmd)
}

// addModelFileFlag adds --model-file to a command that has --model.
func (f *marketFlags) addModelFileFlag(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.modelPath, "model-file", "", "score the study's items with this model `file`, which needs no labels")
	cmd.MarkFlagsMutuallyExclusive("model", "model-file")
}

// addPeriodFlags adds the flags that define the aggregation periods and select channels.
func (f *marketFlags) addPeriodFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar((*string)(&f.Every), "every", "", "count posts by day or hour (default day)")
	flags.StringVar(&f.TimeZone, "time-zone", "", "the time `zone` of day boundaries, such as America/New_York (default the study's, or UTC)")
	flags.StringVar(&f.Close, "close", "",
		"the `time` from which posts count toward the next day (default midnight, or 16:00 for a market with trading hours)")
	flags.BoolVar(&f.KeepZeros, "keep-zeros", false, "keep the count of every period with few or no posts, and detect no outages")
	flags.StringSliceVar(&f.Channels, "channel", nil, "only these `channels`")
	periods := []market.Period{market.Day, market.Hour}
	if f.countsOnly {
		periods = append(periods, market.Period(market.Week), market.Period(market.Month))
		flags.Lookup("every").Usage = "count posts by hour, day, week or month (default day)"
	}
	cli.RestrictChoices(cmd, "every", periods...)
}

// addPriceFlags adds the series flags and the flags that select prices. It sets cmd.Args to accept zero or two files.
func (f *marketFlags) addPriceFlags(cmd *cobra.Command) {
	f.addSeriesFlags(cmd)
	f.addJumpFlags(cmd)
	f.app.AddStampsFlag(cmd)
	cmd.Args = func(_ *cobra.Command, args []string) error {
		if len(args) != 0 && len(args) != 2 {
			return fmt.Errorf("give a file of series and a file of prices, or neither to use the study; got %s",
				report.FormatPlural(len(args), "file"))
		}
		return nil
	}
	flags := cmd.Flags()
	flags.StringVar(&f.asset, "asset", "", "the asset's `name`, where the study or the file of prices has several")
	flags.StringVar(&f.priceColumn, "price", "", "the `column` to use instead of the adjusted close, or the close")
	flags.StringVar(&f.volumeColumn, "volume", "", "the `column` to use as the volume")
	flags.StringVar(&f.reportPath, "report", "", "also write the charts and tables to this HTML `file`; a .zip adds each as SVG or CSV")
}

// addTestFlags adds the flags shared by the statistical tests.
func (f *marketFlags) addTestFlags(cmd *cobra.Command) {
	f.addPriceFlags(cmd)
	f.addPairFlags(cmd)
	f.addControlFlags(cmd)
}

// addPairFlags adds the flags that select the sentiment series and market metrics to test.
func (f *marketFlags) addPairFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringSliceVar(&f.Measures, "series", nil,
		"the `series` to test: positive, negative, net, tone (the default), neutral, non_neutral, or columns of your own")
	flags.StringSliceVar(&f.metrics, "metric", nil,
		"the `metrics` to test: pct_price, abs_price, pct_volume, abs_volume (the default), volatility, log_price, log_volume")
	cli.RestrictChoices(cmd, "metric", market.Metrics()...)
}

// addCausalFlags adds the flags shared by the Granger and transfer entropy tests.
func (f *marketFlags) addCausalFlags(cmd *cobra.Command) {
	f.addTestFlags(cmd)
	f.addLagFlags(cmd)
}

func (f *marketFlags) addLagFlags(cmd *cobra.Command) {
	cli.AddRangeFlag(cmd, &f.Lags, "lags", 5, 1, market.MaxLag, "test lags from 1 to `N` sessions")
	cmd.Flags().BoolVar(&f.NoDifference, "no-difference", false, "do not difference a series that fails the ADF test")
}

func (f *marketFlags) validate() error {
	if f.modelName != "" {
		if _, err := f.app.Env().Catalog.Trainer(f.modelName); err != nil {
			return cli.Usagef("%w", err)
		}
	}
	for _, name := range f.metrics {
		f.Metrics = append(f.Metrics, market.Metric(name))
	}
	_, zoneErr := annotation.ParseZone(f.TimeZone)
	_, closeErr := annotation.ParseClose(f.Close)
	if err := cmp.Or(zoneErr, closeErr, f.ValidateJumps()); err != nil {
		return cli.Usagef("%w", err)
	}
	return nil
}

// loadStudySentiment scores the study's items.
func (f *marketFlags) loadStudySentiment(ctx context.Context) (*analysis.SentimentData, error) {
	study, err := f.app.Study(ctx)
	if err != nil {
		return nil, err
	}
	if err := f.validateNames(study.ChannelNames()); err != nil {
		return nil, err
	}
	f.TimeZone = cmp.Or(f.TimeZone, study.Analysis.TimeZone)
	f.simulated = study.Simulated
	if question := study.Question(); question.Kind != "" && question.Kind != annotation.KindSentiment && !f.countsOnly {
		return nil, annotation.Errorf(annotation.ErrInvalid, "the question %q is %s, and market tests need one of kind sentiment",
			question.Name, question.Kind)
	}
	study.Analysis.Filter = cmp.Or(f.filter, study.Analysis.Filter)
	study.Analysis.Model = cmp.Or(f.modelName, study.Analysis.Model)
	if f.modelPath != "" {
		return pipeline.ScoreStudyWithModelFile(ctx, f.app.Env(), study, f.modelPath)
	}
	if f.walkForward {
		return pipeline.ScoreStudyWalkForward(ctx, f.app.Env(), study, "")
	}
	return pipeline.ScoreStudy(ctx, f.app.Env(), study)
}

// validateNames rejects an unknown channel or series name before the study's items are scored.
func (f *marketFlags) validateNames(channelNames []string) error {
	return cmp.Or(validateChoices("channel", f.Channels, channelNames),
		validateChoices("series", f.Measures, market.Series{Counted: true}.Names()))
}

// validateChoices returns a usage error for the first of names that is not in choices.
func validateChoices(kind string, names, choices []string) error {
	for _, name := range names {
		if !slices.Contains(choices, name) {
			return cli.Usagef("%w", annotation.NewUnknownNameError(kind, name, choices))
		}
	}
	return nil
}

// load reads sentiment and one asset's prices from the two files, or from the study if files is empty.
func (f *marketFlags) load(ctx context.Context, files []string) (*analysis.SentimentData, analysis.AssetPrices, error) {
	assets, err := f.loadAssets(ctx, files)
	if err != nil {
		return nil, analysis.AssetPrices{}, err
	}
	asset, err := analysis.SelectAsset(assets, f.asset)
	if err != nil {
		return nil, asset, err
	}
	sentiment, err := f.loadScoredSentiment(ctx, files)
	return sentiment, asset, err
}

func (f *marketFlags) loadAligned(ctx context.Context, files []string) (*analysis.AlignedFrame, error) {
	sentiment, asset, err := f.load(ctx, files)
	if err != nil {
		return nil, err
	}
	return analysis.Align(ctx, f.app.Env(), sentiment, asset, f.MarketOptions)
}

// loadScoredSentiment reads the first of files or, if there is none, scores the study's items.
func (f *marketFlags) loadScoredSentiment(ctx context.Context, files []string) (*analysis.SentimentData, error) {
	f.NoHindsight = f.walkForward
	switch {
	case len(files) == 0:
		return f.loadStudySentiment(ctx)
	case f.modelName != "" || f.modelPath != "":
		return nil, errModelWithScoredFile
	case f.forecasting:
		return analysis.ReadSentimentWithProbabilities(files[0], f.app.ReadOptions())
	}
	return analysis.ReadSentiment(files[0], f.app.ReadOptions())
}

// writeReport writes the HTML report if --report is set. If evidence is given, the report starts with its verdict.
func (f *marketFlags) writeReport(aligned *analysis.AlignedFrame, section func() report.Section, evidence ...analysis.Evidence) error {
	if f.reportPath == "" {
		return nil
	}
	document := report.Document{Title: "Sentiment and " + aligned.Asset, Simulated: f.simulated}
	if len(evidence) > 0 {
		document.Sections = append(document.Sections, analysis.ComputeVerdict(evidence...).Section())
	}
	document.Sections = append(document.Sections, section(), aligned.Section())
	return bundle.WriteReport(f.reportPath, document)
}

// printWithVerdict prints table to standard output and verdict to standard error.
func (f *marketFlags) printWithVerdict(table report.Table, verdict report.Verdict) error {
	if err := f.app.Print(table); err != nil {
		return err
	}
	cli.NoteEach(f.app, verdict.Messages())
	return nil
}

// narrowTable keeps, in human-readable formats, only the columns of t up to p_adjusted or r_partial, the window bounds
// and the note.
func (f *marketFlags) narrowTable(t report.Table) report.Table {
	if !f.app.IsHumanReadable() {
		return t
	}
	prefixLength := max(slices.Index(t.Columns, "p_adjusted"), slices.Index(t.Columns, "r_partial")) + 1
	suffixStart := len(t.Columns) - 1
	if f.Window > 0 {
		suffixStart = slices.Index(t.Columns, "from")
	}
	narrowed := report.Table{Columns: slices.Concat(t.Columns[:prefixLength], t.Columns[suffixStart:])}
	for _, row := range t.Rows {
		narrowed.Add(slices.Concat(row[:prefixLength], row[suffixStart:])...)
	}
	return narrowed
}

// alignAndTest loads and aligns sentiment and prices, and calls runTests on them.
func alignAndTest[R any](
	ctx context.Context, f *marketFlags, files []string,
	runTests func(context.Context, stage.Env, *analysis.AlignedFrame, analysis.MarketOptions) (R, error),
) (aligned *analysis.AlignedFrame, result R, err error) {
	aligned, err = f.loadAligned(ctx, files)
	if err == nil {
		result, err = runTests(ctx, f.app.Env(), aligned, f.MarketOptions)
	}
	return aligned, result, err
}

// causalResult is the result of a Granger or transfer entropy analysis.
type causalResult interface {
	Table() report.Table
	Section() report.Section
	Evidence() analysis.Evidence
}

// runCausal loads sentiment and prices, calls runTests and prints the result, as a summary by lag if arrows is true.
func runCausal[R causalResult](
	ctx context.Context, f *marketFlags, files []string,
	runTests func(context.Context, stage.Env, *analysis.AlignedFrame, analysis.MarketOptions) (R, error), arrows bool,
) error {
	aligned, result, err := alignAndTest(ctx, f, files, runTests)
	if err != nil {
		return err
	}
	evidence := result.Evidence()
	if err := f.writeReport(aligned, result.Section, evidence); err != nil {
		return err
	}
	table := f.narrowTable(result.Table())
	verdict := analysis.ComputeVerdict(evidence).Block()
	if arrows {
		table = evidence.Arrows()
		f.app.Notef("%s", table.Note)
	} else if f.app.OutputFormat() == "table" && f.Window == 0 {
		verdict.Details = append(verdict.Details,
			"Percent and absolute changes share their p, which tests the log change. --arrows summarizes this table.")
	}
	return f.printWithVerdict(table, verdict)
}
