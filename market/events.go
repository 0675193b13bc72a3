package market

import (
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"
)

// Event is a session of one asset of a panel.
type Event struct {
	Asset   int // the index in Panel.Assets
	Session int // the index in that asset's Times
}

// EventGroup is a set of events whose abnormal returns are averaged.
type EventGroup struct {
	Channel, Name string
	Events        []Event
}

// EventOptions configures [Panel.StudyEvents].
type EventOptions struct {
	Before, After int // the sessions on each side of an event
	// Benchmark is the market of the market model. If it is nil, the mean return of the panel's other assets is used,
	// except as EventCell.HasNoBenchmark says.
	Benchmark *Market
	// Skip is the number of sessions after an event that may overlap its posts. They have no P.
	Skip int
}

// EventCell is the mean cumulative abnormal log return of a group of events. Offset 0 is the event's session. Up to the
// offset EventOptions.Skip it accumulates from the start of the window. It then restarts, to measure only what followed.
type EventCell struct {
	Channel, Name      string
	Offset, EventCount int
	CAR, Low, High     float64 // with a 95% interval, clustered by the date of the returns
	P, PAdjusted       float64
	Err                error // why values are missing

	// HasNoBenchmark is true if the normal return is the asset's own mean, because there is no other asset, or because
	// the others share the group's events and would cancel their effect.
	HasNoBenchmark bool
}

const (
	modelGap        = 20 // sessions between the market model's last return and an event's window
	minEventDates   = 10
	maxSharingPeers = 0.25 // see [Panel.computeSharingPeers]
	minExtremeCount = 20   // earlier values that are needed to call one extreme
)

// FindExtremes returns the events in which measure is above, and those in which it is below, all but a share tail of
// the asset's previous 250 values. No later value is used.
func (p *Panel) FindExtremes(measure Measure, tail float64) (high, low []Event) {
	for assetIndex, asset := range p.Assets {
		var history []float64
		for t, v := range asset.GetValues(measure) {
			if !isFinite(v) {
				continue
			}
			window := history[max(0, len(history)-maxModelSessions):]
			history = append(history, v)
			var belowCount, aboveCount float64
			for _, earlier := range window {
				belowCount += indicator(earlier < v)
				aboveCount += indicator(earlier > v)
			}
			switch required := (1 - tail) * float64(len(window)); {
			case len(window) < minExtremeCount:
			case belowCount >= required:
				high = append(high, Event{assetIndex, t})
			case aboveCount >= required:
				low = append(low, Event{assetIndex, t})
			}
		}
	}
	return high, low
}

// eventAsset holds one asset's inputs of an event study, by session.
type eventAsset struct {
	returns, benchmarkReturns []float64
	model                     marketModel
	testedReturns             []float64 // abnormal returns, scaled, clipped and without their forward mean
}

// StudyEvents returns a cell for each group and offset. An event's market model is fitted to the 250 sessions that end
// 20 before its window. An event is omitted if fewer than 30 of those have returns, or if its window lacks a return.
//
// P sums the abnormal returns of all events by calendar date, so events may share dates or overlap.
func (p *Panel) StudyEvents(ctx context.Context, groups []EventGroup, o EventOptions) ([]EventCell, error) {
	if o.Before < 0 || o.Before > MaxLag || o.After < 1 || o.After > MaxLag {
		return nil, invalidf("an event's window has 0 to %d sessions before it and 1 to %[1]d after, not %d and %d", MaxLag, o.Before, o.After)
	}
	listedCounts := p.countListedAssets()
	getAssets := memoize(func(hasNoBenchmark bool) []eventAsset {
		switch {
		case hasNoBenchmark:
			return p.prepareEventAssets(func(i int) []float64 { return make([]float64, len(p.Assets[i].Times)) })
		case o.Benchmark != nil:
			return p.prepareEventAssets(func(i int) []float64 { return o.Benchmark.computeLogReturns(p.Assets[i].Times) })
		}
		return p.prepareEventAssets(p.newPeerBenchmark(listedCounts))
	})
	var cells []EventCell
	for _, group := range groups {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		isShared := func(sessionCount int) bool {
			return p.computeSharingPeers(group.Events, sessionCount, listedCounts) > maxSharingPeers
		}
		hasNoBenchmark := o.Benchmark == nil && (len(p.Assets) == 1 || isShared(1) || isShared(o.After))
		for _, cell := range p.studyGroup(getAssets(hasNoBenchmark), group, o) {
			cell.HasNoBenchmark = hasNoBenchmark
			cells = append(cells, cell)
		}
	}
	weights := mapValues(cells, func(c EventCell) float64 {
		if c.Offset > 0 {
			return 1 / float64(c.Offset)
		}
		return 0.25 / float64(1-c.Offset)
	})
	for i, adjusted := range adjustByWeight(mapValues(cells, func(c EventCell) float64 { return c.P }), weights) {
		cells[i].PAdjusted = adjusted
	}
	return cells, nil
}

// countListedAssets returns the number of assets that have returns before and after each date.
func (p *Panel) countListedAssets() []float64 {
	counts := make([]float64, len(p.Times))
	for i, asset := range p.Assets {
		if listed, dates := findFiniteSpan(asset.Change(LogPrice, 1)), p.dateIndexes[i]; listed.from < listed.to {
			floats.AddConst(1, counts[dates[listed.from]:dates[listed.to-1]+1])
		}
	}
	return counts
}

// computeSharingPeers returns the fraction of the other listed assets that are also within sessionCount sessions after one
// of events, averaged over those sessions. It subtracts the fraction on an average date, which the market model absorbs.
func (p *Panel) computeSharingPeers(events []Event, sessionCount int, listedCounts []float64) float64 {
	counts, isCounted := make([]float64, len(p.Times)), make([][]bool, len(p.Assets))
	for _, e := range events {
		dates := p.dateIndexes[e.Asset]
		if isCounted[e.Asset] == nil {
			isCounted[e.Asset] = make([]bool, len(dates))
		}
		for t := e.Session + 1; t <= min(e.Session+sessionCount, len(dates)-1); t++ {
			counts[dates[t]] += indicator(!isCounted[e.Asset][t])
			isCounted[e.Asset][t] = true
		}
	}
	var total float64
	for date, count := range counts {
		total += count * (count - 1) / max(1, listedCounts[date]-1)
	}
	return total/floats.Sum(counts) - floats.Sum(counts)/floats.Sum(listedCounts)
}

// newPeerBenchmark returns a function that gives the mean return of the other assets in each session of one. It is 0 if
// their markets are all closed, and NaN if none of them is listed.
func (p *Panel) newPeerBenchmark(listedCounts []float64) func(asset int) []float64 {
	sums, tradedCounts := make([]float64, len(p.Times)), make([]float64, len(p.Times))
	for i, asset := range p.Assets {
		for t, r := range asset.Change(LogPrice, 1) {
			sums[p.dateIndexes[i][t]] += zeroIfNotFinite(r)
			tradedCounts[p.dateIndexes[i][t]] += indicator(isFinite(r))
		}
	}
	return func(asset int) []float64 {
		means := p.Assets[asset].Change(LogPrice, 1)
		for t, date := range p.dateIndexes[asset] {
			means[t] = (sums[date] - means[t]) / max(1, tradedCounts[date]-1)
			if listedCounts[date] < 2 {
				means[t] = math.NaN()
			}
		}
		return means
	}
}

func (p *Panel) prepareEventAssets(getBenchmarkReturns func(asset int) []float64) []eventAsset {
	assets := make([]eventAsset, len(p.Assets))
	for i := range assets {
		a := &assets[i]
		a.returns, a.benchmarkReturns = p.Assets[i].Change(LogPrice, 1), getBenchmarkReturns(i)
		a.model = newMarketModel(a.returns, a.benchmarkReturns)
		abnormal := make([]float64, len(a.returns))
		for t, r := range a.returns {
			abnormal[t] = r - a.model.getBeta(t)*a.benchmarkReturns[t]
		}
		a.testedReturns = makeNaNs(len(abnormal))
		scales := estimateReturnScale(abnormal)
		for t := 1; t < len(abnormal); t++ {
			a.testedReturns[t] = clipScaledReturn(abnormal[t] / scales[t-1])
		}
		subtractForwardMean(a.testedReturns)
	}
	return assets
}

// computeAbnormalReturns returns the abnormal return at each offset from session, or nil if any is unavailable.
func (a eventAsset) computeAbnormalReturns(session int, o EventOptions) []float64 {
	first := session - o.Before
	alpha, beta, ok := a.model.fit(first - modelGap)
	if !ok || session+o.After >= len(a.returns) {
		return nil
	}
	abnormal := make([]float64, o.Before+1+o.After)
	for i := range abnormal {
		abnormal[i] = a.returns[first+i] - alpha - beta*a.benchmarkReturns[first+i]
	}
	if !isFinite(floats.Sum(abnormal)) {
		return nil
	}
	return abnormal
}

// addAlphaErrors adds to sums the contribution of each session to the error of alpha in the market model that ends at
// end. dates holds the index in sums of each session.
func (a eventAsset) addAlphaErrors(sums []float64, dates []int, end int) {
	alpha, beta, _ := a.model.fit(end)
	start := max(0, end-maxModelSessions)
	weight := 1 / (a.model[end].count - a.model[start].count)
	for t := start; t < end; t++ {
		sums[dates[t]] += weight * zeroIfNotFinite(a.returns[t]-alpha-beta*a.benchmarkReturns[t])
	}
}

func (p *Panel) studyGroup(assets []eventAsset, group EventGroup, o EventOptions) (cells []EventCell) {
	var events []Event
	var abnormal [][]float64 // parallel to events
	means, eventDates := make([]float64, o.Before+1+o.After), map[int]bool{}
	alphaErrors := make([]float64, len(p.Times))
	for _, e := range group.Events {
		if returns := assets[e.Asset].computeAbnormalReturns(e.Session, o); returns != nil {
			events, abnormal = append(events, e), append(abnormal, returns)
			eventDates[p.dateIndexes[e.Asset][e.Session]] = true
			floats.Add(means, returns)
			assets[e.Asset].addAlphaErrors(alphaErrors, p.dateIndexes[e.Asset], e.Session-o.Before-modelGap)
		}
	}
	eventCount, df, nan := float64(len(events)), len(eventDates)-1, math.NaN()
	floats.Scale(1/eventCount, means)
	car, deviations, scores := 0.0, make([]float64, len(p.Times)), make([]float64, len(p.Times))
	for i, mean := range means {
		offset := i - o.Before
		if offset == o.Skip+1 {
			car = 0
			clear(deviations)
			clear(scores)
		}
		car += mean
		floats.Sub(deviations, alphaErrors)
		for k, e := range events {
			date := p.dateIndexes[e.Asset][e.Session+offset]
			deviations[date] += abnormal[k][i] - mean
			scores[date] += zeroIfNotFinite(assets[e.Asset].testedReturns[e.Session+offset])
		}
		cell := EventCell{
			Channel: group.Channel, Name: group.Name, Offset: offset, EventCount: len(events), CAR: car, Low: nan, High: nan, P: nan,
		}
		if len(eventDates) < minEventDates {
			cell.Err = fmt.Errorf("%w: p needs events on %d dates, and there are %d", ErrTooFew, minEventDates, len(eventDates))
			cells = append(cells, cell)
			continue
		}
		margin := distuv.StudentsT{Sigma: 1, Nu: float64(df)}.Quantile(1-Alpha/2) * floats.Norm(deviations, 2) / eventCount
		cell.Low, cell.High = car-margin, car+margin
		switch se := estimateScoreSE(scores, driscollKraayBandwidth); {
		case offset > 0 && offset <= o.Skip:
			cell.Err = fmt.Errorf("offset %d may overlap the event's posts", offset)
		case se > 0:
			z := floats.Sum(scores) / se
			cell.P = 2 * distuv.UnitNormal.Survival(math.Abs(z)) // a self-normalised sum has tails no heavier than the normal's
		default:
			cell.Err = ErrConstant
		}
		cells = append(cells, cell)
	}
	return cells
}
