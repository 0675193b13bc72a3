package market

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

func TestEventReturnsEqualDirectCalculation(t *testing.T) {
	p := newTestPanel(4, 400, 0)
	benchmark := &p.Assets[3].Market
	benchmarkReturns := benchmark.Change(LogPrice, 1)
	var events []Event
	var before, after []float64
	for k := range 24 {
		e := Event{k % 3, 100 + 20*(k/2)} // pairs share a date
		returns, end := p.Assets[e.Asset].Change(LogPrice, 1), e.Session-2-20
		alpha, beta := stat.LinearRegression(benchmarkReturns[max(1, end-250):end], returns[max(1, end-250):end], nil, false)
		sum := func(from, to int) (total float64) {
			for s := e.Session + from; s <= e.Session+to; s++ {
				total += returns[s] - alpha - beta*benchmarkReturns[s]
			}
			return total
		}
		events, before, after = append(events, e), append(before, sum(-2, 0)), append(after, sum(1, 4))
	}
	events = append(events, Event{0, 10}, Event{0, 398}) // without a market model; without a whole window
	cells := must(p.StudyEvents(t.Context(), []EventGroup{{Events: events}}, EventOptions{Before: 2, After: 4, Benchmark: benchmark}))
	assertWithinRounding(t, "CAR up to the event", cells[2].CAR, stat.Mean(before, nil))
	assertWithinRounding(t, "CAR after the event", cells[6].CAR, stat.Mean(after, nil))
	assertWithinRounding(t, "event count", float64(cells[6].EventCount), 24)
}

// addEvents returns 20 events for each of the first assetCount assets, on the same dates. It adds effects[k] to the log
// return at offset k+1 of each.
func addEvents(p *Panel, assetCount int, effects ...float64) (group EventGroup) {
	for asset := range assetCount {
		for session := 100; session < 500; session += 20 {
			group.Events = append(group.Events, Event{asset, session})
			for k, effect := range effects {
				floats.Scale(math.Exp(effect), p.Assets[asset].Price[session+k+1:])
			}
		}
	}
	return group
}

func TestEventReturnOmitsTheSessionsThatPOmits(t *testing.T) {
	p := newTestPanel(2, 520, 0)
	group := addEvents(p, 1, 0.1, -0.04)
	cell := must(p.StudyEvents(t.Context(), []EventGroup{group}, EventOptions{After: 2, Skip: 1}))[2]
	if !(cell.Low < -0.04 && -0.04 < cell.High && cell.High < 0 && cell.P < Alpha) {
		t.Errorf("got %+v, expected an interval around -0.04", cell)
	}
}

func TestSharedEventsAreNotCancelledByTheOtherAssets(t *testing.T) {
	p := newTestPanel(6, 520, 0)
	group := addEvents(p, 6, 0.1)
	cell := must(p.StudyEvents(t.Context(), []EventGroup{group}, EventOptions{After: 1}))[1]
	if math.Abs(cell.CAR-0.1) > 0.01 || !cell.HasNoBenchmark {
		t.Errorf("got %+v, expected a return of 0.1", cell)
	}
}

func TestEventsAreSharedIfTheyClusterAmongTheListedAssets(t *testing.T) {
	createGroup := func(assetCount int, getSession func(asset, quarter int) int) (group EventGroup) {
		for i := range 6 * assetCount {
			group.Events = append(group.Events, Event{i / 6, getSession(i/6, i%6)})
		}
		return group
	}
	for name, c := range map[string]struct {
		stagger  int
		group    EventGroup
		isShared bool
	}{
		"nearby dates":  {0, createGroup(20, func(asset, quarter int) int { return 100 + 60*quarter + asset%5 }), true},
		"distant dates": {0, createGroup(20, func(asset, quarter int) int { return 100 + 60*quarter + 3*asset }), false},
		"late listings": {40, createGroup(3, func(asset, quarter int) int { return 140 - 40*asset + 3*quarter }), true},
	} {
		p := newTestPanel(20, 1100, c.stagger)
		if cell := must(p.StudyEvents(t.Context(), []EventGroup{c.group}, EventOptions{After: 10}))[0]; cell.HasNoBenchmark != c.isShared {
			t.Errorf("%s: HasNoBenchmark = %v", name, cell.HasNoBenchmark)
		}
	}
}

func TestEventsNeedAListedPeerForTheirMarketModel(t *testing.T) {
	p := newTestPanel(2, 400, 20) // The second asset lists in session 20.
	group := EventGroup{Events: []Event{{0, 60}, {0, 80}}}
	if cell := must(p.StudyEvents(t.Context(), []EventGroup{group}, EventOptions{After: 1}))[1]; cell.EventCount != 1 {
		t.Errorf("got %d events, expected only the one with 30 returns of a peer", cell.EventCount)
	}
}

func TestEventIntervalsCoverWithAShortHistory(t *testing.T) {
	const assetCount = 400
	p, random := newTestPanel(assetCount, 120, 0), rand.New(rand.NewPCG(7, 8))
	groups := make([]EventGroup, assetCount)
	for asset := range groups {
		for _, offset := range random.Perm(55)[:15] {
			groups[asset].Events = append(groups[asset].Events, Event{asset, 52 + offset})
		}
	}
	coverage := 0.0
	for _, cell := range must(p.StudyEvents(t.Context(), groups, EventOptions{After: 10})) {
		coverage += indicator(cell.Offset == 10 && cell.Low <= 0 && 0 <= cell.High) / assetCount
	}
	if coverage < 0.93 {
		t.Errorf("coverage %.3f, expected about 0.95", coverage)
	}
}
