package market

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"sort"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"
)

// CorrelateOptions configures [Frame.Correlate]. The zero value selects the defaults.
type CorrelateOptions struct {
	Metrics    []Metric
	Horizons   int  // the longest horizon; 0 for 5
	Backward   bool // use the change from t−n to t, to test whether sentiment follows the market
	Extreme    bool // use only the sessions with extreme sentiment
	RobustOnly bool // skip the classical statistics, which are then NaN
	Seed       uint64
}

// Correlation relates sentiment at session t to the market's change over Horizon sessions. Undefined values are NaN.
type Correlation struct {
	Channel, Series    string
	Metric             Metric
	Horizon, N         int
	Pearson, Spearman  Coefficient
	Slope              Slope
	WeekdayR, WeekdayP float64 // after subtracting weekday means; WeekdayP uses all circular shifts

	// Partial is the correlation of sentiment with the log change, controlling for seasonality, trends and, unless
	// Backward is set, the market's last three sessions. A future price change is scaled by the preceding volatility.
	Partial      float64
	P, PAdjusted float64 // p-value of Partial, unadjusted and adjusted for the grid
	Err          error   // why values are missing
}

// Correlations is a grid of correlations, ordered by sentiment series, metric and horizon.
type Correlations struct {
	Cells  []Correlation
	Shifts int // the number of circular shifts used for P

	table shiftTable
	maxDF int // the largest residual degrees of freedom of any cell whose sentiment is not sparse
}

const (
	maxCorrelationShifts = 4999
	minExtremeSessions   = 20
	episodeLags          = 10 // Newey-West lags beyond the horizon
)

// computeScoreTail bounds the two-sided tail probability of a studentised sum of at least minSessions rows.
func computeScoreTail(score float64) float64 { return computeFTail(score*score, 1, 30) }

// Correlate computes the correlation of each sentiment series with each metric at each horizon.
func (f *Frame) Correlate(ctx context.Context, o CorrelateOptions) (*Correlations, error) {
	c, err := f.newCorrelator(o)
	if err != nil {
		return nil, err
	}
	batches := make([]correlationBatch, len(f.Sentiment))
	err = runParallel(ctx, len(batches), func(i int) error {
		batches[i] = c.correlateSeries(ctx, f.Sentiment[i], c.adjusted.Sentiment[i])
		return nil
	})
	if err != nil {
		return nil, err
	}
	result := &Correlations{Shifts: len(c.shifts), table: shiftTable{tail: computeScoreTail, excludedShare: c.excludedShare}}
	var scores []float64
	for _, batch := range batches {
		result.Cells, scores = append(result.Cells, batch.cells...), append(scores, batch.scores...)
		result.table.merge(batch.table)
		result.maxDF = max(result.maxDF, batch.maxDF)
	}
	for i, score := range scores {
		if cell := &result.Cells[i]; cell.Err == nil {
			cell.PAdjusted = max(cell.P, result.table.computeAdjustedP(score))
		}
	}
	return result, nil
}

// ComputeDetectableCorrelation returns the partial correlation with the next session's price that the grid detects
// with 80% power at significance level alpha, in its longest series. It returns NaN if no cell was tested, and +Inf if
// every series varies in few sessions.
func (c *Correlations) ComputeDetectableCorrelation(alpha float64) float64 {
	if c.table.maxima == nil {
		return math.NaN()
	} else if c.maxDF == 0 {
		return math.Inf(1)
	}
	const step, steps = 0.01, 2000
	criticalScore := step * float64(sort.Search(steps, func(i int) bool { return c.table.computeAdjustedP(step*float64(i)) <= alpha }))
	return math.Tanh((criticalScore + distuv.UnitNormal.Quantile(0.8)) / math.Sqrt(float64(c.maxDF)))
}

// correlator holds the inputs that all cells of a grid share.
type correlator struct {
	CorrelateOptions
	sessionCount  int
	adjusted      *Frame // seasonally adjusted, for the robust p-values
	state         *marketState
	shifts        []int
	excludedShare float64
	// The market's changes for the classical statistics and for the robust p-values, indexed by horizon−1.
	changes       map[Metric][]sortedTerm
	testedChanges map[Metric][]term
}

// correlationBatch holds the results for one sentiment series.
type correlationBatch struct {
	cells  []Correlation
	scores []float64 // each cell's statistic minus its penalty
	table  shiftTable
	maxDF  int
}

func (f *Frame) newCorrelator(o CorrelateOptions) (c *correlator, err error) {
	o.Metrics, err = f.chooseMetrics(o.Metrics)
	if err != nil {
		return nil, err
	}
	o.Horizons, err = resolveMaxLag("horizons", o.Horizons)
	if err != nil {
		return nil, err
	}
	c = &correlator{CorrelateOptions: o, sessionCount: len(f.Times), changes: map[Metric][]sortedTerm{}, testedChanges: map[Metric][]term{}}
	c.adjusted = f.adjustSeasonally()
	c.state = c.adjusted.newState()
	for _, m := range o.Metrics {
		c.changes[m], c.testedChanges[m.Tested()] = make([]sortedTerm, o.Horizons), make([]term, o.Horizons)
		for h := 1; h <= o.Horizons; h++ {
			change, tested := term{f.Change(m, h), 0}, term{c.adjusted.Change(m.Tested(), h), 0}
			if !o.Backward {
				change.lag, tested = -h, c.state.scaleAndClip(m, c.adjusted.computeFutureChange(m, h))
			}
			c.changes[m][h-1], c.testedChanges[m.Tested()][h-1] = newSortedTerm(c.sessionCount, change), tested
		}
	}
	maxRowCount := 0
	for _, t := range f.Sentiment {
		maxRowCount = max(maxRowCount, len(findCompleteRows(c.sessionCount, c.selectSessions(t), term{f.Price, 0})))
	}
	c.shifts = chooseShifts(maxRowCount, o.Horizons, maxCorrelationShifts, o.Seed)
	c.excludedShare = computeExcludedShare(maxRowCount, o.Horizons)
	if !o.Backward {
		c.excludedShare = computeExcludedShare(maxRowCount, min(o.Horizons, 3)) // longer horizons have almost no weight
	}
	return c, nil
}

// computePenalty returns the offset to a statistic that implements its test's alpha weight (Westfall and Krishen
// 2001). A horizon has weight 1/horizon², since it overlaps the shorter ones. Metrics other than the price have a
// quarter of that, and post counts against the price a third, since they mostly measure activity. With Backward, all
// weights are equal.
func (c *correlator) computePenalty(series string, m Metric, horizon int) float64 {
	const slope = 3.3 // of the negative log of the normal tail probability, near a grid's critical value
	if c.Backward {
		return 0
	}
	return math.Log(computeWeightDivisor(series, m, horizon)) / slope
}

// computeWeightDivisor returns the inverse of a test's alpha weight; see [correlator.computePenalty].
func computeWeightDivisor(series string, m Metric, horizon int) float64 {
	divisor := float64(horizon * horizon)
	if m.Subject() != "price" {
		divisor *= 4
	} else if isPostCount(series) {
		divisor *= 3
	}
	return divisor
}

func isPostCount(series string) bool {
	return series == Positive || series == Negative || series == Neutral
}

// selectSessions returns t, with NaN in the sessions that the Extreme option excludes. A count is extreme above its
// 90th percentile, which is below the 10th for Kennis, who negates negative counts. A signed series keeps both tails.
func (c *correlator) selectSessions(t SentimentSeries) term {
	values := sortFinite(t.Values)
	if !c.Extreme || len(values) == 0 {
		return term{t.Values, 0}
	}
	low, high := computeQuantile(values, 0.1), computeQuantile(values, 0.9)
	if isPostCount(t.Series) || t.Series == NonNeutral {
		low = math.Inf(-1)
	}
	return term{mapValues(t.Values, func(v float64) float64 {
		if v < low || v > high {
			return v
		}
		return math.NaN()
	}), 0}
}

// correlateSeries computes the cells of series t. adjusted is t after seasonal adjustment.
func (c *correlator) correlateSeries(ctx context.Context, t, adjusted SentimentSeries) correlationBatch {
	batch := correlationBatch{table: shiftTable{tail: computeScoreTail}}
	circular := newCircularCorrelator(len(filterFinite(t.Values)))
	selected := newSortedTerm(c.sessionCount, c.selectSessions(t))
	sentimentTrend := estimateTrend(adjusted.Values, c.state.cycle)
	partials := map[Metric][]partialCorrelation{}
	for _, m := range c.Metrics {
		for h := 1; h <= c.Horizons && ctx.Err() == nil; h++ {
			if len(partials[m.Tested()]) < h {
				p := c.testPartial(circular, adjusted, sentimentTrend, selected.term, m.Tested(), h)
				if p.err == nil {
					p.p, batch.maxDF = batch.table.add(p.shiftTest), max(batch.maxDF, p.df)
				}
				partials[m.Tested()] = append(partials[m.Tested()], p)
			}
			cell, p := c.computeClassical(circular, selected, c.changes[m][h-1], h), partials[m.Tested()][h-1]
			cell.Channel, cell.Series, cell.Metric = t.Channel, t.Series, m
			cell.Err = cmp.Or(cell.Err, p.err)
			if cell.Err == nil {
				cell.Partial, cell.P = p.r, p.p
			}
			batch.cells, batch.scores = append(batch.cells, cell), append(batch.scores, p.observed-p.penalty)
		}
	}
	return batch
}

// computeClassical returns a cell with all values but Partial, P and PAdjusted.
func (c *correlator) computeClassical(circular *circularCorrelator, x, y sortedTerm, horizon int) Correlation {
	nan := math.NaN()
	rows := findCompleteRows(c.sessionCount, x.term, y.term)
	cell := Correlation{
		Horizon: horizon, N: len(rows), Pearson: newNaNCoefficient(), Spearman: newNaNCoefficient(), Slope: Slope{nan, nan, nan},
		WeekdayR: nan, WeekdayP: nan, Partial: nan, P: nan, PAdjusted: nan,
	}
	if c.Extreme && len(rows) < minExtremeSessions {
		cell.Err = newTooFewExtremesError(len(rows))
	}
	if cell.Err != nil || c.RobustOnly {
		return cell
	}
	a, b, err := computeResidualPair(newBasis(rows, nil), x.term, y.term)
	if err != nil {
		cell.Err = err
		return cell
	}
	cell.Pearson = newCoefficient(computeCosine(a, b), len(rows), 1)
	cell.Spearman = computeSpearman(x.computeRanks(rows), y.computeRanks(rows))
	cell.Slope = fitNeweyWest(rows, a, b, horizon+5)
	a, b, err = computeResidualPair(newBasis(rows, c.state.cycle), x.term, y.term)
	if err == nil {
		cell.WeekdayR = computeCosine(a, b)
		sums := mapValues(circular.computeProducts(a, b), math.Abs)
		floats.Scale(1/floats.Max(sums), sums)
		cell.WeekdayP = computeEmpiricalP(sums[0], sums[1:])
	}
	return cell
}

func newTooFewExtremesError(n int) error {
	return fmt.Errorf("%w: %d extreme sessions remain, and a test needs %d", ErrTooFew, n, minExtremeSessions)
}

type partialCorrelation struct {
	shiftTest
	r, p float64
	df   int // 0 if the sentiment is sparse
	err  error
}

// testPartial fits the controls on all sessions, and tests the correlation of the residuals in the selected ones.
func (c *correlator) testPartial(
	circular *circularCorrelator, t SentimentSeries, sentimentTrend trend, selected term, metric Metric, horizon int,
) partialCorrelation {
	x, y := term{t.Values, 0}, c.testedChanges[metric][horizon-1]
	var controls []term
	if c.Backward {
		x.values, y.values = subtractCentredMean(x.values), subtractCentredMean(y.values)
	} else {
		controls = c.state.getLeadControls(metric, sentimentTrend, 0, stateDepth)
		if metric.Subject() != "price" {
			// Prewhitening limits a level shift that both series share to a few rows.
			controls = append(controls, makeLagTerms(t.Values, 2)...)
		}
	}
	design := newBasis(findCompleteRows(c.sessionCount, append(controls, x, y)...), c.state.cycle, controls...)
	if err := design.checkSampleSize(); err != nil {
		return partialCorrelation{err: err}
	}
	a, b := design.computeResiduals(x), design.computeResiduals(y)
	if a == nil || b == nil {
		return partialCorrelation{err: ErrRedundant}
	}
	dfRatio := float64(design.residualDF()) / float64(len(a))
	if c.Extreme {
		extreme := findCompleteRows(len(a), term{selected.gather(design.rows), 0})
		if len(extreme) < minExtremeSessions {
			return partialCorrelation{err: newTooFewExtremesError(len(extreme))}
		}
		a, b = term{a, 0}.gather(extreme), term{b, 0}.gather(extreme)
		center(a)
		center(b)
	}
	scores := circular.computeScores(a, b)
	// At shift 0 both residual vectors lie in the same subspace, which inflates their product.
	scores[0] *= math.Sqrt(dfRatio)
	// Long horizons and autocorrelation widen a score's distribution. A common scale keeps one cell from dominating
	// the maximum.
	floats.Scale(math.Sqrt(2/math.Pi)*float64(len(scores))/floats.Sum(scores), scores)
	observed := scores[0]
	if c.Backward || metric.Subject() != "price" {
		observed = min(observed, computeNeweyWestScore(a, b, horizon+episodeLags)*math.Sqrt(dfRatio))
	}
	null := mapValues(c.shifts, func(shift int) float64 { return scores[wrapShift(shift, len(scores))] })
	test := shiftTest{observed, null, c.computePenalty(t.Series, metric, horizon)}
	result := partialCorrelation{shiftTest: test, r: computeCosine(a, b)}
	if !isSparse(floats.MulTo(a, a, a), len(a)) {
		result.df = int(dfRatio * float64(len(a)))
	}
	return result
}

// computeNeweyWestScore returns |Σxy| divided by its Newey-West standard error. It caps the statistic of a persistent
// metric, because shifts miss an episode that both series share, which makes the unshifted products autocorrelated.
// Future returns have almost no autocorrelation, so there the cap would only add its own sampling error.
func computeNeweyWestScore(x, y []float64, lags int) float64 {
	products := floats.MulTo(make([]float64, len(x)), x, y)
	sum := floats.Sum(products)
	center(products)
	return math.Abs(sum) / math.Sqrt(estimateBartlettVariance(products, lags))
}
