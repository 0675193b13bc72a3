package market

import (
	"cmp"
	"context"
	"iter"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"
)

// PortfolioOptions configures [Panel.BacktestPortfolio]. Of BacktestOptions, Buy, Sell, Short and Tune do not apply.
type PortfolioOptions struct {
	BacktestOptions
	Quantile float64 // the share of the assets on each side; 0 for DefaultQuantile
	LongOnly bool
}

// DefaultQuantile is the default share of the assets that a portfolio holds on each side.
const DefaultQuantile = 0.2

const shuffleCount = 99

// Portfolio holds the results of a portfolio that is rebalanced in every session, and of its baselines.
type Portfolio struct {
	Times        []time.Time
	Fill         Fill
	Weights      [][]float64 // by session and asset, the target of that session's trades as a share of equity
	Strategy     PortfolioRun
	EqualWeights PortfolioRun // long in every asset that has a price
	// Shuffled holds runs in which the signals are permuted among the assets and shifted circularly in time, sorted by
	// return. Without the shift, few assets would have too few permutations for a small P.
	Shuffled []PortfolioRun
	// P is the larger of two one-sided p-values of the return before costs: that of its Sharpe ratio among Shuffled,
	// and that of its mean, which for a long-only portfolio is taken above equal weights.
	P float64
}

// PortfolioRun holds the results of one portfolio.
type PortfolioRun struct {
	Performance
	Turnover float64   // the mean value traded in a session, as a share of equity
	Equity   []float64 // at each close

	grossReturns []float64 // by session, before costs
}

// portfolioBroker holds the prices of a panel by date and asset, NaN where an asset has none. Between two of an asset's
// sessions, closes repeats the earlier one's, and fillPrices is NaN.
type portfolioBroker struct {
	closes, fillPrices        [][]float64
	costRate, sessionsPerYear float64
	span                      span // the dates that are simulated
	lag                       int  // sessions between a signal and its trade
}

// rankedSignal is an asset's signal at one date.
type rankedSignal struct {
	asset int
	value float64
}

// BacktestPortfolio simulates a portfolio that is long in the assets with the highest signals and short in those with
// the lowest, each side with a value equal to its equity. signals has a value or NaN for each session of each asset,
// known by that session's close. An asset without a price is not traded, and keeps its last value. While its
// market is closed and others trade, it keeps its last signal.
func (p *Panel) BacktestPortfolio(ctx context.Context, signals [][]float64, o PortfolioOptions) (*Portfolio, error) {
	o.Quantile = cmp.Or(o.Quantile, DefaultQuantile)
	if !(o.Quantile > 0 && o.Quantile <= 0.5) {
		return nil, invalidf("the quantile is a share of the assets above 0 and up to 0.5, not %g", o.Quantile)
	}
	if err := o.Validate(); err != nil {
		return nil, err
	}
	rankings, err := p.rankSignals(signals, o.BacktestOptions)
	if err != nil {
		return nil, err
	}
	fill, err := p.chooseFill(o.Fill)
	if err != nil {
		return nil, err
	}
	b, err := p.newBroker(rankings, fill, o.BacktestOptions)
	if err != nil {
		return nil, err
	}
	followRankings := func(getRanking func(date int) []rankedSignal) func(int, []float64) {
		return func(date int, weights []float64) { o.assignWeights(getRanking(date), weights) }
	}
	getPricedRanking := func(date int) []rankedSignal {
		return slices.DeleteFunc(slices.Clone(rankings[date]), func(s rankedSignal) bool { return !isFinite(b.closes[date][s.asset]) })
	}
	result := &Portfolio{Times: p.Times[b.span.from:b.span.to], Fill: fill, Shuffled: make([]PortfolioRun, shuffleCount)}
	result.Strategy, result.EqualWeights = b.run(followRankings(getPricedRanking), &result.Weights), b.run(b.assignEqualWeights, nil)
	err = runParallel(ctx, shuffleCount, func(i int) error {
		result.Shuffled[i] = b.run(followRankings(b.shuffleRankings(rankings, rand.New(rand.NewPCG(o.Seed, uint64(i))))), nil)
		return nil
	})
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(result.Shuffled, func(a, b PortfolioRun) int { return cmp.Compare(a.Return, b.Return) })
	result.P = result.computeP(o.LongOnly)
	return result, nil
}

// shuffleRankings returns a function that gives the ranking of a date after a random permutation of the assets and a
// circular shift in time. A signal whose new asset has no price goes to one that has a price and no signal. The result
// is valid until the next call.
func (b *portfolioBroker) shuffleRankings(rankings [][]rankedSignal, random *rand.Rand) func(date int) []rankedSignal {
	sessionCount, targets := b.span.to-b.span.from, random.Perm(len(b.closes[0]))
	shift := sessionCount/10 + random.IntN(sessionCount-sessionCount/10*2)
	hasSignal, traded := make([]bool, len(targets)), make([]int, len(targets))
	var shuffled []rankedSignal
	var spareAssets []int
	return func(date int) []rankedSignal {
		ranking := rankings[b.span.from+(date-b.span.from+shift)%sessionCount]
		clear(hasSignal)
		for _, signal := range ranking {
			hasSignal[targets[signal.asset]] = true
		}
		shuffled, spareAssets = shuffled[:0], spareAssets[:0]
		for _, asset := range targets {
			if !hasSignal[asset] && isFinite(b.closes[date][asset]) {
				spareAssets = append(spareAssets, asset)
			}
		}
		// Spares are assigned in the order of the assets, not of the ranking, so that each keeps its signal between dates.
		remaining := spareAssets
		for source, asset := range targets {
			traded[source] = asset
			if len(remaining) > 0 && hasSignal[asset] && !isFinite(b.closes[date][asset]) {
				traded[source], remaining = remaining[0], remaining[1:]
			}
		}
		for _, signal := range ranking {
			if asset := traded[signal.asset]; isFinite(b.closes[date][asset]) {
				shuffled = append(shuffled, rankedSignal{asset, signal.value})
			}
		}
		return shuffled
	}
}

// rankSignals returns the smoothed signals at each date, from the most to the least favourable.
func (p *Panel) rankSignals(signals [][]float64, o BacktestOptions) ([][]rankedSignal, error) {
	if !slices.EqualFunc(signals, p.Assets, func(signal []float64, a PanelAsset) bool { return len(signal) == len(a.Times) }) {
		return nil, invalidf("the signals need a value for each session of each of the %d assets", len(p.Assets))
	}
	rankings := make([][]rankedSignal, len(p.Times))
	for asset, signal := range signals {
		for date, v := range p.carryOverClosures(asset, TrailingMean(signal, max(o.Smooth, 1))) {
			if isFinite(v) {
				rankings[date] = append(rankings[date], rankedSignal{asset, v})
			}
		}
	}
	for _, ranking := range rankings {
		slices.SortFunc(ranking, func(a, b rankedSignal) int { return cmp.Compare(b.value, a.value) })
		if o.Contrary {
			slices.Reverse(ranking)
		}
	}
	return rankings, nil
}

// carryOverClosures yields the index of each date from the asset's first session to its last, with the element of values
// for its latest session on or before that date.
func (p *Panel) carryOverClosures(asset int, values []float64) iter.Seq2[int, float64] {
	return func(yield func(int, float64) bool) {
		dates := p.dateIndexes[asset]
		for t, v := range values {
			end := max(dates[t]+1, dates[min(t+1, len(dates)-1)])
			for date := dates[t]; date < end; date++ {
				if !yield(date, v) {
					return
				}
			}
		}
	}
}

// chooseFill validates requested for every asset. The default is the assets' own if they agree, and else NextClose.
func (p *Panel) chooseFill(requested Fill) (common Fill, err error) {
	for _, asset := range p.Assets {
		fill, err := asset.chooseFill(requested)
		if err != nil {
			return "", invalidf("%s: %w", asset.Name, err)
		}
		if common != "" && fill != common {
			fill = NextClose
		}
		common = fill
	}
	return common, nil
}

func (p *Panel) newBroker(rankings [][]rankedSignal, fill Fill, o BacktestOptions) (*portfolioBroker, error) {
	calendar := Market{Clock: p.Assets[0].Clock, Times: p.Times, Price: make([]float64, len(p.Times))}
	calendar.HasClosedDays = slices.ContainsFunc(p.Assets, func(a PanelAsset) bool { return a.HasClosedDays })
	getCloses := func(a PanelAsset) []float64 { return a.Price }
	getFillPrices := getCloses
	if fill == NextOpen {
		getFillPrices = func(a PanelAsset) []float64 { return a.Open }
	}
	b := &portfolioBroker{
		closes: p.tabulate(getCloses), fillPrices: p.tabulate(getFillPrices), costRate: o.Fee + o.Slippage,
		sessionsPerYear: calendar.getSessionsPerYear(), lag: (&broker{fill: fill, delay: o.Delay}).getFillLag(),
	}
	for i, asset := range p.Assets {
		for date, price := range p.carryOverClosures(i, asset.Price) {
			b.closes[date][i] = price
		}
	}
	comparableCounts := mapValues(rankings, func(r []rankedSignal) float64 { return positiveOrNaN(float64(len(r) - 1)) })
	o.Tune = false
	var err error
	b.span, err = calendar.findTradingSpan(comparableCounts, o)
	return b, err
}

// tabulate returns the assets' per-session values by date and asset.
func (p *Panel) tabulate(getValues func(PanelAsset) []float64) [][]float64 {
	table := slices.Collect(slices.Chunk(makeNaNs(len(p.Times)*len(p.Assets)), len(p.Assets)))
	for i, asset := range p.Assets {
		for t, v := range getValues(asset) {
			table[p.dateIndexes[i][t]][i] = v
		}
	}
	return table
}

// assignWeights sets the weights of the assets in ranking. Assets with equal signals share their ranks' weights.
func (o PortfolioOptions) assignWeights(ranking []rankedSignal, weights []float64) {
	if len(ranking) < 2 {
		return
	}
	sideCount := max(1, int(o.Quantile*float64(len(ranking))+roundingTolerance))
	for from, to := 0, 0; from < len(ranking); from = to {
		for to < len(ranking) && ranking[to].value == ranking[from].value {
			to++
		}
		netCount := max(0, min(to, sideCount)-from)
		if !o.LongOnly {
			netCount -= max(0, to-max(from, len(ranking)-sideCount))
		}
		for _, signal := range ranking[from:to] {
			weights[signal.asset] = float64(netCount) / float64(sideCount*(to-from))
		}
	}
}

func (b *portfolioBroker) assignEqualWeights(date int, weights []float64) {
	for asset, price := range b.closes[date] {
		weights[asset] = indicator(isFinite(price))
	}
	floats.Scale(1/max(1, floats.Sum(weights)), weights)
}

// run simulates the weights that assignWeights sets for the signals of each date. If recordedWeights is not nil, it
// appends each session's target weights there.
func (b *portfolioBroker) run(assignWeights func(date int, weights []float64), recordedWeights *[][]float64) PortfolioRun {
	assetCount := len(b.closes[0])
	units, lastPrices, weights := make([]float64, assetCount), make([]float64, assetCount), make([]float64, assetCount)
	cash, previousEquity := 1.0, 1.0
	markToMarket := func(prices []float64) float64 {
		for asset, price := range prices {
			if !math.IsNaN(price) {
				lastPrices[asset] = price
			}
		}
		equity := cash + floats.Dot(units, lastPrices)
		if equity <= 0 {
			clear(units)
			cash, equity = 0, 0
		}
		return equity
	}
	var r PortfolioRun
	accumulator := performanceAccumulator{lastEquity: 1, peak: 1, trough: 1}
	for date := b.span.from; date < b.span.to; date++ {
		clear(weights)
		if date-b.lag >= b.span.from {
			assignWeights(date-b.lag, weights)
		}
		equity, tradedValue := markToMarket(b.fillPrices[date]), 0.0
		for asset, price := range b.fillPrices[date] {
			if !math.IsNaN(price) && (weights[asset] != 0 || units[asset] != 0) {
				value := weights[asset]*equity - units[asset]*price
				units[asset] = weights[asset] * equity / price
				cash -= value
				tradedValue += math.Abs(value)
				accumulator.tradeCount += int(indicator(math.Abs(value) > roundingTolerance*equity))
			}
		}
		cash -= b.costRate * tradedValue
		r.Turnover += zeroIfNotFinite(tradedValue/equity) / float64(b.span.to-b.span.from)
		equity = markToMarket(b.closes[date])
		accumulator.add(equity, int(indicator(slices.ContainsFunc(weights, func(w float64) bool { return w != 0 }))))
		r.Equity = append(r.Equity, equity)
		r.grossReturns = append(r.grossReturns, zeroIfNotFinite((equity+b.costRate*tradedValue)/previousEquity-1))
		previousEquity = equity
		if recordedWeights != nil {
			*recordedWeights = append(*recordedWeights, slices.Clone(weights))
		}
	}
	r.Performance = accumulator.computePerformance(b.sessionsPerYear)
	return r
}

func (r *Portfolio) computeP(longOnly bool) float64 {
	if r.Strategy.WipedOut || r.Strategy.Trades == 0 {
		return math.NaN()
	}
	computeScore := func(run PortfolioRun) float64 {
		returns := slices.Clone(run.grossReturns)
		if longOnly {
			floats.Sub(returns, r.EqualWeights.grossReturns)
		}
		return zeroIfNotFinite(floats.Sum(returns) / estimateScoreSE(returns, driscollKraayBandwidth))
	}
	score := computeScore(r.Strategy)
	return max(computeEmpiricalP(score, mapValues(r.Shuffled, computeScore)), distuv.UnitNormal.Survival(score))
}
