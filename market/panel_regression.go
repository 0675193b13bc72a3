package market

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"
)

// PanelOptions configures [Panel.Regress]. The zero value selects the defaults.
type PanelOptions struct {
	Metrics    []Metric // empty for the log return, the log change in volume and volatility
	Leads      int      // the longest lead; 0 for 5
	NoControls bool     // fit Slope without each asset's own past; P always controls for it
}

// PanelCell is the regression of one session's change, Lead sessions later, on sentiment. Undefined values are NaN.
type PanelCell struct {
	Measure
	Metric              Metric
	Lead, N, AssetCount int

	// Slope is the least-squares estimate with asset and date fixed effects. SE is clustered by date, and gives
	// PClassic. SEDriscollKraay uses Bartlett weights up to a lag of 5.
	Slope, SE, SEDriscollKraay, PClassic float64
	AssetSlopes                          []AssetSlope // parallel to Panel.Assets

	// Partial is the partial correlation that P tests, and PartialSE its standard error. Its asset effects are removed
	// without look-ahead, so P is valid for persistent sentiment that follows the market, where PClassic is not.
	Partial, PartialSE float64
	P, PAdjusted       float64
	Err                error // why values are missing

	isSparse bool // see [isSparse]
}

// AssetSlope is the slope within one asset's rows of a panel regression, with a heteroskedasticity-robust standard
// error.
type AssetSlope struct {
	N         int
	Slope, SE float64
}

// PanelCells is a table of panel regressions, ordered by measure, metric and lead.
type PanelCells []PanelCell

// ErrCommonSentiment explains a cell whose sentiment the fixed effects absorb.
var ErrCommonSentiment = errors.New("the sentiment does not vary between assets on the same date, so the date effects absorb it")

const driscollKraayBandwidth = 5

// Regress regresses each metric on each measure at the leads from 0, the same session, to o.Leads.
func (p *Panel) Regress(ctx context.Context, o PanelOptions) (cells PanelCells, err error) {
	o.Leads, err = resolveMaxLag("leads", o.Leads)
	if err != nil {
		return nil, err
	}
	o.Metrics, err = p.chooseMetrics(o.Metrics)
	if err != nil {
		return nil, err
	}
	nan := math.NaN()
	for _, measure := range p.Measures {
		for _, metric := range o.Metrics {
			for lead := range o.Leads + 1 {
				cells = append(cells, PanelCell{
					Measure: measure, Metric: metric, Lead: lead,
					Slope: nan, SE: nan, SEDriscollKraay: nan, PClassic: nan, Partial: nan, PartialSE: nan, P: nan,
				})
			}
		}
	}
	if err := cmp.Or(p.fitSlopes(ctx, cells, o), p.testPartials(ctx, cells, o)); err != nil {
		return nil, err
	}
	pValues := mapValues(cells, func(c PanelCell) float64 { return c.P })
	for i, adjusted := range adjustByWeight(pValues, mapValues(cells, PanelCell.getWeight)) {
		cells[i].PAdjusted = adjusted
	}
	return cells, nil
}

func (p *Panel) chooseMetrics(requested []Metric) ([]Metric, error) {
	i := slices.IndexFunc(p.Assets, func(a PanelAsset) bool { return slices.ContainsFunc(a.Volume, isFinite) })
	switch {
	case len(requested) > 0:
		return p.Assets[max(i, 0)].chooseMetrics(requested)
	case i < 0:
		return []Metric{LogPrice, Volatility}, nil
	}
	return []Metric{LogPrice, LogVolume, Volatility}, nil
}

// getWeight returns the cell's relative share of the error rate, which is that of a correlation at the same horizon.
// The same session has the share of the second lead.
func (c PanelCell) getWeight() float64 {
	lead := cmp.Or(c.Lead, 2)
	return 1 / computeWeightDivisor(c.Series, c.Metric, lead)
}

// ComputeDetectableCorrelation returns the partial correlation with the next session's return that the table detects
// with 80% power at significance level alpha, in its most precise series. It returns NaN if no such cell was tested,
// and +Inf if the sentiment of all of them varies on few dates.
func (cells PanelCells) ComputeDetectableCorrelation(alpha float64) float64 {
	totalWeight := 0.0
	for _, c := range cells {
		totalWeight += c.getWeight() * indicator(c.Err == nil)
	}
	detectable := math.NaN()
	for _, c := range cells {
		if c.Err == nil && c.Lead == 1 && c.Metric.Subject() == "price" {
			r := c.PartialSE * (distuv.UnitNormal.Quantile(1-alpha*c.getWeight()/totalWeight/2) + distuv.UnitNormal.Quantile(0.8))
			if c.isSparse {
				r = math.Inf(1)
			}
			if !(detectable < r) {
				detectable = r
			}
		}
	}
	return detectable
}

// cellGroup holds the cells that have the same rows, and therefore share their design.
type cellGroup struct {
	rows  []int
	cells []*PanelCell
}

// groupBySample groups the cells whose lead is from minLead to maxLead by the rows that findRows returns.
func groupBySample(cells PanelCells, minLead, maxLead int, findRows func(*PanelCell) []int) (groups []cellGroup) {
	for i := range cells {
		c := &cells[i]
		if c.Lead < minLead || c.Lead > maxLead {
			continue
		}
		rows := findRows(c)
		groupIndex := slices.IndexFunc(groups, func(g cellGroup) bool { return slices.Equal(g.rows, rows) })
		if groupIndex < 0 {
			groupIndex, groups = len(groups), append(groups, cellGroup{rows: rows})
		}
		groups[groupIndex].cells = append(groups[groupIndex].cells, c)
	}
	return groups
}

// memoize returns a function that calls compute once for each distinct key.
func memoize[K comparable, V any](compute func(K) V) func(K) V {
	results := map[K]V{}
	return func(key K) V {
		if _, exists := results[key]; !exists {
			results[key] = compute(key)
		}
		return results[key]
	}
}

// getStateLag returns the lag of the latest session that may be a control at lead.
func getStateLag(lead int) int { return max(0, 1-lead) }

// fitSlopes sets the classical statistics, the counts and Err of cells.
func (p *Panel) fitSlopes(ctx context.Context, cells PanelCells, o PanelOptions) error {
	padding := o.Leads + stateDepth
	getSentiment := memoize(func(m Measure) []float64 { return p.stack(padding, m.getValues) })
	getChanges := memoize(func(m Metric) []float64 { return p.stackChanges(padding, m) })
	var history [][]float64
	if !o.NoControls {
		history = [][]float64{getChanges(LogPrice), mapValues(getChanges(LogPrice), math.Abs), p.stack(padding, fillLogVolumes)}
	}
	for lead := range o.Leads + 1 {
		var controls []term
		for _, values := range history {
			for lag := range stateDepth {
				controls = append(controls, term{values, getStateLag(lead) + lag})
			}
		}
		groups := groupBySample(cells, lead, lead, func(c *PanelCell) []int {
			x, y := term{getSentiment(c.Measure), 0}, term{getChanges(c.Metric), -lead}
			// The lagged returns come first, and the other controls are complete wherever they are.
			return findCompleteRows(len(x.values), append([]term{x, y}, controls[:min(stateDepth, len(controls))]...)...)
		})
		for _, group := range groups {
			if err := ctx.Err(); err != nil {
				return err
			}
			s := p.newSample(group.rows, padding)
			d := s.newDesign(s.removeBothEffects, controls)
			getX := memoize(func(m Measure) []float64 { return d.computeResiduals(term{getSentiment(m), 0}.gather(s.rows)) })
			getY := memoize(func(m Metric) []float64 { return d.computeResiduals(term{getChanges(m), -lead}.gather(s.rows)) })
			for _, c := range group.cells {
				c.N, c.AssetCount = len(s.rows), s.assetCount
				c.Err = d.fitSlope(c, getX(c.Measure), getY(c.Metric))
			}
		}
	}
	return nil
}

// fitSlope sets the classical statistics of c from the residuals x and y, which are nil if collinear with the design.
func (d *panelDesign) fitSlope(c *PanelCell, x, y []float64) error {
	residualDF := len(d.rows) - d.assetCount - d.effectCount - len(d.columns)
	switch {
	case d.sharedDateCount < minSessions || residualDF <= 0:
		return fmt.Errorf("%w: a panel needs %d sessions in which two or more assets with one closing time have sentiment and prices, "+
			"and there are %d",
			ErrTooFew, minSessions, d.sharedDateCount)
	case x == nil:
		return ErrCommonSentiment
	case y == nil:
		return ErrConstant
	}
	sumSquares := floats.Dot(x, x)
	c.Slope = floats.Dot(x, y) / sumSquares
	scores, squares := d.sumProductsByDate(x, y), d.sumProductsByDate(x, x)
	floats.AddScaled(scores, -c.Slope, squares)
	residualVariance := (floats.Dot(y, y) - c.Slope*c.Slope*sumSquares) / float64(len(d.rows))
	computeSE := func(bandwidth int) float64 {
		variance := raiseSparseVariance(estimateBartlettVariance(scores, bandwidth), residualVariance, squares)
		return math.Sqrt(variance*float64(len(d.rows))/float64(residualDF)) / sumSquares
	}
	c.SE, c.SEDriscollKraay = computeSE(0), computeSE(driscollKraayBandwidth)
	c.PClassic = computeFTail(c.Slope*c.Slope/(c.SE*c.SE), 1, d.sharedDateCount-1)
	c.AssetSlopes = mapValues(d.assetSpans, func(r span) AssetSlope { return fitAssetSlope(x[r.from:r.to], y[r.from:r.to]) })
	return nil
}

func fitAssetSlope(x, y []float64) AssetSlope {
	sumSquares, variance := floats.Dot(x, x), 0.0
	slope := floats.Dot(x, y) / sumSquares
	for i := range x {
		score := x[i] * (y[i] - slope*x[i])
		variance += score * score
	}
	residualVariance := (floats.Dot(y, y) - slope*slope*sumSquares) / float64(len(x)-1)
	variance = raiseSparseVariance(variance, residualVariance, floats.MulTo(make([]float64, len(x)), x, x))
	return AssetSlope{len(x), slope, math.Sqrt(variance) / sumSquares}
}
