package market

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// surpriseKey identifies a measure's deviations from its earlier values.
type surpriseKey struct {
	Measure
	isForPrice bool
}

const slowTimeConstant, fastTimeConstant = 30, 5 // in sessions

// testPartials sets Partial, PartialSE and P of the cells that have no Err. The asset effects are removed from sentiment
// by a mean of earlier values and from the market's change by a mean of later ones, so neither contains the other's
// shocks (Hjalmarsson 2010). A missing change adds nothing to a test, so all leads share one design.
func (p *Panel) testPartials(ctx context.Context, cells PanelCells, o PanelOptions) error {
	in := p.newPartialInputs(o.Leads + stateDepth)
	for _, leads := range []span{{0, 1}, {1, o.Leads + 1}} {
		stateLag := getStateLag(leads.from)
		findRows := memoize(func(m Measure) []int {
			return findCompleteRows(len(in.scales), term{p.stack(in.padding, m.getValues), 0}, term{in.scales, stateLag})
		})
		for _, group := range groupBySample(cells, leads.from, leads.to-1, func(c *PanelCell) []int { return findRows(c.Measure) }) {
			s := p.newSample(group.rows, in.padding)
			d := s.newDesign(s.removeDateEffects, mapValues(in.state, func(v []float64) term { return term{v, stateLag} }))
			getX := memoize(func(k surpriseKey) []float64 {
				return d.computeResiduals(term{p.stack(in.padding, k.computeSurprises), 0}.gather(s.rows))
			})
			for lead := leads.from; lead < leads.to && ctx.Err() == nil; lead++ {
				getY := memoize(func(m Metric) []float64 { return in.computeShocks(d, m, lead) })
				for _, c := range group.cells {
					if c.Lead == lead && c.Err == nil {
						c.Err = d.testPartial(c, getX(surpriseKey{c.Measure, c.Metric.Subject() == "price"}), getY(c.Metric.Tested()))
					}
				}
			}
		}
	}
	return ctx.Err()
}

// testPartial sets the robust statistics of c from the residuals x and y, which are nil if collinear with the design.
func (d *panelDesign) testPartial(c *PanelCell, x, y []float64) error {
	if x == nil || y == nil {
		return ErrRedundant
	}
	scores := d.sumProductsByDate(x, y)
	se, norm := estimateScoreSE(scores, driscollKraayBandwidth+c.Lead), math.Sqrt(floats.Dot(x, x)*floats.Dot(y, y))
	if !(se > 0) {
		return ErrRedundant
	}
	c.Partial, c.PartialSE = floats.Sum(scores)/norm, se/norm
	c.isSparse = c.Lead == 1 && isSparse(d.sumProductsByDate(x, x), d.sharedDateCount)
	c.P = computeFTail(c.Partial*c.Partial/(c.PartialSE*c.PartialSE), 1, d.sharedDateCount-1)
	return nil
}

// partialInputs holds the stacked variables that the robust tests of a panel share.
type partialInputs struct {
	*Panel
	padding              int
	scales               []float64   // see [estimateReturnScale]
	state                [][]float64 // the controls, in units that are comparable between assets
	getUnobservedChanges func(Metric) []float64
}

func (p *Panel) newPartialInputs(padding int) *partialInputs {
	in := &partialInputs{Panel: p, padding: padding}
	in.scales = p.stack(padding, func(a PanelAsset) []float64 { return estimateReturnScale(a.Change(LogPrice, 1)) })
	offset := padding
	for _, asset := range p.Assets {
		for i, column := range buildPanelState(asset, in.scales[offset:][:len(asset.Times)]) {
			if i == len(in.state) {
				in.state = append(in.state, make([]float64, len(in.scales)))
			}
			copy(in.state[i][offset:], column)
		}
		offset += len(asset.Times) + padding
	}
	in.getUnobservedChanges = memoize(func(metric Metric) []float64 {
		return p.stack(padding, func(a PanelAsset) []float64 {
			return append(a.computeUnobservedChange(metric, 1), math.NaN())[a.Gap(metric):][:len(a.Times)]
		})
	})
	return in
}

// computeShocks returns the residuals of the change in metric at lead, without their forward means, or nil if there are none.
func (in *partialInputs) computeShocks(d *panelDesign, metric Metric, lead int) []float64 {
	changes := in.getUnobservedChanges(metric)
	if lead == 0 {
		changes = in.stackChanges(in.padding, metric)
	}
	y := term{changes, -lead}.gather(d.rows)
	if metric.Subject() != "volume" {
		for i, row := range d.rows {
			y[i] = clipScaledReturn(y[i] / in.scales[row-getStateLag(lead)])
		}
	}
	var missing []int
	for i, v := range y {
		if !isFinite(v) {
			missing = append(missing, i)
		}
	}
	d.imputeDateMeans(y, missing)
	if d.computeResiduals(y) == nil {
		return nil
	}
	for _, i := range missing {
		y[i] = math.NaN()
	}
	for _, r := range d.assetSpans {
		subtractForwardMean(y[r.from:r.to])
	}
	for _, i := range missing {
		y[i] = 0
	}
	return y
}

// fillLogVolumes returns the log volumes, with a missing one replaced by the nearest earlier one, or else by the first.
// An asset without volumes gets zeros, so its rows are kept.
func fillLogVolumes(a PanelAsset) []float64 {
	last := 1.0
	if first := slices.IndexFunc(a.Volume, isFinite); first >= 0 {
		last = a.Volume[first]
	}
	return mapValues(a.Volume, func(volume float64) float64 {
		if isFinite(volume) {
			last = volume
		}
		return math.Log(last)
	})
}

// buildPanelState returns the controls that are known at the close of each of the asset's sessions.
func buildPanelState(a PanelAsset, scales []float64) (columns [][]float64) {
	addColumn := func(getValue func(t int) float64) {
		column := make([]float64, len(scales))
		for t := stateDepth; t < len(column); t++ {
			column[t] = getValue(t)
		}
		columns = append(columns, column)
	}
	returns, logVolumes := a.Change(LogPrice, 1), fillLogVolumes(a)
	slowVolumes, fastVolumes := computeRunningMean(logVolumes, slowTimeConstant), computeRunningMean(logVolumes, fastTimeConstant)
	for lag := range stateDepth {
		addColumn(func(t int) float64 { return clipScaledReturn(returns[t-lag] / scales[t]) })
		addColumn(func(t int) float64 { return clipScaledReturn(math.Abs(returns[t-lag]) / scales[t]) })
		addColumn(func(t int) float64 { return logVolumes[t-lag] - slowVolumes[t] })
	}
	drifts, meanMagnitudes := computeRunningMean(returns, slowTimeConstant), computeRunningMean(mapValues(returns, math.Abs), math.Inf(1))
	addColumn(func(t int) float64 { return fastVolumes[t] - slowVolumes[t] })
	addColumn(func(t int) float64 { return drifts[t] / scales[t] })
	addColumn(func(t int) float64 { return meanMagnitudes[t] / scales[t] })
	return columns
}

// computeSurprises returns the measure minus a mean of its earlier values, with counts on a log scale. The mean covers
// all of them in a test on the price. Volume and volatility trend with sentiment, and take a short mean.
func (k surpriseKey) computeSurprises(a PanelAsset) []float64 {
	values := a.GetValues(k.Measure)
	if isPostCount(k.Series) || k.Series == Net {
		values = mapValues(values, func(v float64) float64 { return math.Copysign(math.Log1p(math.Abs(v)), v) })
	}
	timeConstant := float64(fastTimeConstant)
	if k.isForPrice {
		timeConstant = math.Inf(1)
	}
	means := computeExponentialMean(values, timeConstant)
	return floats.SubTo(means, values, means)
}
