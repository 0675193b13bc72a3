package market

import "testing"

func TestLooksAveragedDistinguishesAveragesFromCloses(t *testing.T) {
	const days, ticks = 365, 24
	closes, means, trend := make([]Bar, days), make([]Bar, days), make([]Bar, days)
	for i, price := range generateRandomWalk(days*ticks, 1) {
		day := i / ticks
		closes[day].Close, trend[day].Close = price, float64(100+day)
		means[day].Close += price / ticks
	}
	for name, c := range map[string]struct {
		bars                 []Bar
		undeclared, declared bool
	}{
		"closes":         {closes, false, false},
		"means":          {means, true, true},
		"a steady trend": {trend, false, true},
		"too few bars":   {closes[:10], false, true},
		"none":           {nil, false, true},
	} {
		undeclared, declared := LooksAveraged(c.bars, false), LooksAveraged(c.bars, true)
		if undeclared != c.undeclared || declared != c.declared {
			t.Errorf("%s: LooksAveraged is %v if undeclared and %v if declared", name, undeclared, declared)
		}
	}
}

func TestForwardFilledBarsWithoutTradesAreNoSessions(t *testing.T) {
	for volume, expectedStaleCount := range map[float64]int{1000: 1, 0: 0} {
		var bars []Bar
		for day, price := range []float64{10, 11, 11, 12, 12} {
			bars = append(bars, Bar{Time: Day.label(int64(18000 + day)), Close: price, Volume: volume * indicator(day != 2)})
		}
		m := must(NewMarket(bars, Clock{}))
		if m.StaleBarCount != expectedStaleCount || len(filterFinite(m.Price)) != 5-expectedStaleCount {
			t.Errorf("volume %g: %d stale bars and the prices %v", volume, m.StaleBarCount, m.Price)
		}
	}
}
