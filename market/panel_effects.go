package market

import (
	"cmp"
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/floats"
)

// panelSample holds the rows of a regression on stacked values, ordered by asset and then by date.
type panelSample struct {
	rows       []int  // indexes in the result of [Panel.stack]
	dates      []int  // each row's index in Panel.Times
	assetSpans []span // each asset's range of rows
	// A date effect is that of one date and closing time. A session that closes later contains moves that the markets
	// which closed earlier show on the next date, so a common effect would turn a reaction into a lead.
	effects                 []int     // each row's index in effectSizes
	effectSizes             []float64 // each date effect's number of rows
	assetCount, effectCount int       // those that have rows
	sharedDateCount         int       // the dates on which an effect has at least two rows
	panelDateCount          int
}

// getUTCClose returns the time of day in UTC, in standard time, at which m's daily sessions end. It is 0 for hourly ones.
func (m *Market) getUTCClose() time.Duration {
	_, offset := time.Date(2020, time.January, 1, 0, 0, 0, 0, m.zone()).Zone()
	switch {
	case m.Every == Hour:
		return 0
	case m.Close == 0 && m.HasClosedDays && offset != 0:
		return DefaultClose - time.Duration(offset)*time.Second
	}
	return cmp.Or(m.Close, 24*time.Hour) - time.Duration(offset)*time.Second
}

func (p *Panel) newSample(rows []int, padding int) *panelSample {
	closes := mapValues(p.Assets, func(a PanelAsset) time.Duration { return a.getUTCClose() })
	distinctCloses := slices.Compact(slices.Sorted(slices.Values(closes)))
	s := &panelSample{
		rows: rows, dates: make([]int, len(rows)), effects: make([]int, len(rows)),
		effectSizes: make([]float64, len(p.Times)*len(distinctCloses)), panelDateCount: len(p.Times),
	}
	next, offset := 0, padding
	for asset, dateIndexes := range p.dateIndexes {
		from, closeIndex := next, slices.Index(distinctCloses, closes[asset])
		for ; next < len(rows) && rows[next] < offset+len(dateIndexes); next++ {
			s.dates[next] = dateIndexes[rows[next]-offset]
			s.effects[next] = s.dates[next]*len(distinctCloses) + closeIndex
			s.effectSizes[s.effects[next]]++
		}
		s.assetSpans = append(s.assetSpans, span{from, next})
		s.assetCount += min(1, next-from)
		offset += len(dateIndexes) + padding
	}
	for sizes := range slices.Chunk(s.effectSizes, len(distinctCloses)) {
		s.effectCount += floats.Count(func(size float64) bool { return size > 0 }, sizes)
		s.sharedDateCount += int(indicator(slices.Max(sizes) > 1))
	}
	return s
}

// sumProductsByDate returns the sum of x·y at each date of the panel.
func (s *panelSample) sumProductsByDate(x, y []float64) []float64 {
	sums := make([]float64, s.panelDateCount)
	for i, date := range s.dates {
		sums[date] += x[i] * y[i]
	}
	return sums
}

// removeDateEffects subtracts from v its mean at each date.
func (s *panelSample) removeDateEffects(v []float64) {
	means := make([]float64, len(s.effectSizes))
	for i, effect := range s.effects {
		means[effect] += v[i]
	}
	floats.Div(means, s.effectSizes)
	for i, effect := range s.effects {
		v[i] -= means[effect]
	}
}

// removeBothEffects replaces v by its residuals given asset and date fixed effects. It solves for the asset effects
// by preconditioned conjugate gradients, so each iteration is linear in the number of rows.
func (s *panelSample) removeBothEffects(v []float64) {
	const relativeTolerance = 1e-22 // of the sum of squares that the asset means still explain
	tolerance := relativeTolerance * floats.Dot(v, v)
	s.removeDateEffects(v)
	direction, means, update := make([]float64, len(s.assetSpans)), make([]float64, len(s.assetSpans)), make([]float64, len(v))
	previous := math.Inf(1)
	for range 2*len(s.assetSpans) + 10 {
		explained := 0.0
		for asset, rows := range s.assetSpans {
			sum := floats.Sum(v[rows.from:rows.to])
			means[asset] = sum / float64(max(1, rows.to-rows.from))
			explained += sum * means[asset]
		}
		if explained <= tolerance {
			return
		}
		floats.AddScaledTo(direction, means, explained/previous, direction)
		for asset, rows := range s.assetSpans {
			for i := rows.from; i < rows.to; i++ {
				update[i] = direction[asset]
			}
		}
		s.removeDateEffects(update)
		floats.AddScaled(v, -explained/floats.Dot(update, update), update)
		previous = explained
	}
}

// panelDesign is an orthonormal basis of controls, given fixed effects.
type panelDesign struct {
	*panelSample
	removeEffects func([]float64)
	columns       [][]float64
}

func (s *panelSample) newDesign(removeEffects func([]float64), controls []term) *panelDesign {
	d := &panelDesign{panelSample: s, removeEffects: removeEffects}
	for _, control := range controls {
		if v := d.computeResiduals(control.gather(s.rows)); v != nil {
			floats.Scale(1/math.Sqrt(floats.Dot(v, v)), v)
			d.columns = append(d.columns, v)
		}
	}
	return d
}

// computeResiduals replaces v by its residuals and returns it, or nil if v is collinear with the design. A missing
// value counts as zero.
func (d *panelDesign) computeResiduals(v []float64) []float64 {
	for i, value := range v {
		if !isFinite(value) {
			v[i] = 0
		}
	}
	totalSS := floats.Dot(v, v)
	d.removeEffects(v)
	d.removeControls(v)
	if !(floats.Dot(v, v) > roundingTolerance*roundingTolerance*totalSS) {
		return nil
	}
	return v
}

// removeControls subtracts from v its projection on the columns. It works in blocks of rows that fit in the cache.
func (d *panelDesign) removeControls(v []float64) {
	const blockSize = 2048
	coefficients := make([]float64, len(d.columns))
	for from := 0; from < len(v); from += blockSize {
		to := min(from+blockSize, len(v))
		for k, column := range d.columns {
			coefficients[k] += floats.Dot(column[from:to], v[from:to])
		}
	}
	for from := 0; from < len(v); from += blockSize {
		to := min(from+blockSize, len(v))
		for k, column := range d.columns {
			floats.AddScaled(v[from:to], -coefficients[k], column[from:to])
		}
	}
}

// imputeDateMeans sets the elements of v at the indexes in missing to the mean of the others at their date.
func (s *panelSample) imputeDateMeans(v []float64, missing []int) {
	sums, counts := make([]float64, len(s.effectSizes)), slices.Clone(s.effectSizes)
	for _, i := range missing {
		v[i] = 0
		counts[s.effects[i]]--
	}
	for i, effect := range s.effects {
		sums[effect] += v[i]
	}
	for _, i := range missing {
		v[i] = sums[s.effects[i]] / max(1, counts[s.effects[i]])
	}
}
