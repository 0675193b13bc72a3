package analysis

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"hearsay/internal/report"
	"hearsay/internal/stage"
	"hearsay/market"
)

// PortfolioResult holds a portfolio's results with its baselines: equal weights, and signals shuffled among the assets.
type PortfolioResult struct {
	*market.Portfolio
	Aligned *AlignedPanel

	series  string
	options market.PortfolioOptions
}

// RunPortfolio simulates a portfolio that ranks the assets by series, averaged over the channels. If series is empty, it
// uses the first channel's primary series. The panel must be free of look-ahead, as for [AlignedFrame.BuildSignal].
func RunPortfolio(ctx context.Context, env stage.Env, p *AlignedPanel, series string, o market.PortfolioOptions) (*PortfolioResult, error) {
	series, o.Seed = cmp.Or(series, p.listPrimaryMeasures()[0].Series), cmp.Or(o.Seed, env.Seed)
	o.Quantile = cmp.Or(o.Quantile, market.DefaultQuantile)
	if o.Delay >= 0 {
		o.Delay = max(o.Delay, p.summary.countLookaheadSessions(p.summary.listZoneAssumedChannels()...))
	}
	signals := make([][]float64, len(p.Assets))
	for i, asset := range p.Assets {
		signal, err := (&AlignedFrame{Frame: asset.Frame}).BuildSignal(series)
		if err != nil {
			return nil, err
		}
		signals[i] = signal.Values
	}
	portfolio, err := p.BacktestPortfolio(ctx, signals, o)
	if err != nil {
		return nil, err
	}
	r := &PortfolioResult{portfolio, p, series, o}
	env.Notef("%s", r.Method())
	return r, nil
}

// Method describes the rule, the fill and the costs.
func (r *PortfolioResult) Method() string {
	o, summary := r.options, r.Aligned.summary
	signal, long, short := r.series, "highest", "lowest"
	if o.Smooth > 1 {
		signal += ", averaged over " + summary.Count(o.Smooth)
	}
	if o.Contrary {
		long, short = short, long
	}
	rule := fmt.Sprintf("long in the %s %.3g%%", long, 100*o.Quantile)
	if !o.LongOnly {
		rule += " and short in the " + short
	}
	return fmt.Sprintf("From %s to %s, the portfolio ranks %s in each session by %s, and is %s. %s",
		summary.Every.Format(r.Times[0]), summary.Every.Format(r.Times[len(r.Times)-1]), r.Aligned.Name(), signal, rule,
		describeExecution(summary, r.Fill, o.BacktestOptions))
}

// Table compares the portfolio with equal weights and with its shuffled copies.
func (r *PortfolioResult) Table() report.Table {
	t := report.Table{
		Name: "portfolio", Title: "Performance",
		Note: "In a shuffled run, the signals are permuted among the assets and shifted in time; the rows are the runs at the 5th, 50th " +
			"and 95th percentile of return. " +
			"turnover is the mean value traded in a session, as a share of equity. p tests the return before costs.",
		Columns: []string{"strategy", "return", "volatility", "sharpe", "drawdown", "trades", "exposure", "turnover", "p", "note"},
	}
	addRow := func(name string, run market.PortfolioRun, p float64) {
		note := ""
		if run.WipedOut {
			note = "wiped out"
		}
		t.Add(name, run.Return, run.Volatility, run.Sharpe, run.Drawdown, run.Trades, run.Exposure, run.Turnover, p, note)
	}
	addRow("signal", r.Strategy, r.P)
	addRow("equal_weights", r.EqualWeights, math.NaN())
	addRow("shuffled_low", r.getShuffled(5), math.NaN())
	addRow("shuffled_median", r.getShuffled(50), math.NaN())
	addRow("shuffled_high", r.getShuffled(95), math.NaN())
	return t
}

func (r *PortfolioResult) getShuffled(percentile int) market.PortfolioRun {
	return r.Shuffled[len(r.Shuffled)*percentile/100]
}

// EquityTable has a row for each session's close.
func (r *PortfolioResult) EquityTable() report.Table {
	t := report.Table{Name: "portfolio-equity", Title: "Equity", Columns: []string{"date", "equity", "equal_weights"}}
	for i, label := range r.Times {
		t.Add(r.Aligned.summary.Every.Format(label), r.Strategy.Equity[i], r.EqualWeights.Equity[i])
	}
	return t
}

// PositionTable has a row for each session and asset with a target weight other than zero.
func (r *PortfolioResult) PositionTable() report.Table {
	t := report.Table{Name: "portfolio-positions", Title: "Positions", Columns: []string{"date", "asset", "weight"}}
	for i, weights := range r.Weights {
		date := r.Aligned.summary.Every.Format(r.Times[i])
		for asset, weight := range weights {
			if weight != 0 {
				t.Add(date, r.Aligned.Assets[asset].Name, weight)
			}
		}
	}
	return t
}

// Block summarises the portfolio's result as a verdict.
func (r *PortfolioResult) Block() report.Verdict {
	b := report.Verdict{
		Found:    r.P <= market.Alpha && r.Strategy.Return > 0,
		Headline: fmt.Sprintf("The portfolio returned %+.1f%%, and equal weights %+.1f%%.", 100*r.Strategy.Return, 100*r.EqualWeights.Return),
	}
	switch {
	case r.Strategy.WipedOut:
		b.Details = []string{"The portfolio was wiped out."}
	case r.Strategy.Trades == 0:
		b.Details = []string{"The signal never differed between the assets, so nothing was traded."}
	case r.P <= market.Alpha:
		b.Details = []string{fmt.Sprintf("Before costs, it beat shuffled signals (p = %.2g). "+
			"That p is valid for one rule chosen in advance, not for the best of several.", r.P)}
	default:
		b.Details = []string{fmt.Sprintf("Before costs, it is not shown to beat shuffled signals (p = %.2g).", r.P)}
	}
	if r.Strategy.Trades > 0 {
		b.Details = append(b.Details, fmt.Sprintf("It traded %.0f%% of its equity in a mean session.", 100*r.Strategy.Turnover))
	}
	if note := r.Aligned.summary.describeAssumedZones(); note != "" {
		b.Details = append(b.Details, note+" Until then, trades are delayed by "+r.Aligned.summary.Count(r.options.Delay)+".")
		b.Hints = append(b.Hints, zoneHint)
	}
	b.Details = slices.Concat(b.Details, r.Aligned.summary.listUntestedMessages())
	return b
}

// Section returns the verdict, the equity curves and the tables.
func (r *PortfolioResult) Section() report.Section {
	return report.Section{Title: "Portfolio", Blocks: []report.Block{
		r.Block(),
		report.Lines{
			Name: "portfolio-equity", Title: "Equity from trading " + r.Aligned.Name(), Note: r.Method(),
			Times: r.Times, Label: "equity, from 1", Log: !r.Strategy.WipedOut,
			Series: []report.Series{
				{Name: "signal", Values: r.Strategy.Equity}, {Name: "equal weights", Values: r.EqualWeights.Equity, Muted: true},
				{Name: "median shuffled signal", Values: r.getShuffled(50).Equity, Muted: true, Dashed: true},
			},
		},
		r.Table(), report.Collapsible{Summary: "Equity", Blocks: []report.Block{r.EquityTable()}},
	}}
}
