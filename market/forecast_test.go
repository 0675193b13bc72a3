package market

import (
	"math"
	"slices"
	"testing"
	"time"
)

func forecastAll(t *testing.T, f *Frame) []*Forecast {
	f = &Frame{f.Market, slices.DeleteFunc(slices.Clone(f.Sentiment), func(k SentimentSeries) bool { return k.Series != Tone })}
	return must(f.Forecast(t.Context(), []Forecaster{
		{Name: "forest", Direction: true, Steps: 3, Sentiment: f.Sentiment, Learn: LearnForest},
		{Name: "linear", Steps: 3, Sentiment: f.Sentiment, Learn: LearnLinear, ShrinkToNaive: true},
	}, ForecastOptions{Seed: 1}))
}

func TestForecastsDoNotDependOnLaterChannel(t *testing.T) {
	const cutoff = 200
	f := newUnrelatedFrame(2)
	before := forecastAll(t, f.slice(0, cutoff))
	late := makeNaNs(len(f.Times))
	copy(late[cutoff:], f.Price[cutoff:])
	f.Sentiment = append([]SentimentSeries{{"late", Tone, late}}, f.Sentiment...)
	for i, after := range forecastAll(t, f) {
		if forecasts := filterFinite(before[i].With); len(forecasts) < 100 || !slices.Equal(forecasts, filterFinite(after.With[:cutoff])) {
			t.Errorf("%s: its %d earlier forecasts changed", after.Name, len(forecasts))
		}
	}
}

func TestForecastsOfAveragesDoNotDependOnLaterPrices(t *testing.T) {
	f, changed := newUnrelatedFrame(1), newUnrelatedFrame(1)
	f.Averaged, changed.Averaged = true, true
	original := forecastAll(t, f)
	for _, cutoff := range []int{102, 103, 104} { // a new model is fitted among these
		copy(changed.Price, f.Price)
		copy(changed.Price[cutoff:], generateRandomWalk(len(f.Price), 2))
		for i, actual := range forecastAll(t, changed.slice(0, 130)) {
			forecasts := filterFinite(actual.With[:cutoff])
			if len(forecasts) < 30 || !slices.Equal(forecasts, filterFinite(original[i].With[:cutoff])) {
				t.Errorf("%s: prices from session %d on changed its %d earlier forecasts", actual.Name, cutoff, len(forecasts))
			}
		}
	}
	assertClose(t, "the outcome", original[1].Outcome[100], math.Log(f.Price[102]/f.Price[101]))
}

func TestDieboldMarianoMatchesPairedTTest(t *testing.T) {
	// The losses differ by 1, 3 and 5: t = 3/(2/√3), and with two degrees of freedom p = (1 − t/√(2+t²))/2.
	f := &Forecast{With: []float64{0, 1, 2}, Outcome: []float64{0, 0, 0}}
	statistic := 1.5 * math.Sqrt(3)
	expected := (1 - statistic/math.Sqrt(2+statistic*statistic)) / 2
	if actual := f.testDieboldMariano([]float64{1, 2, 3}, []int{0, 1, 2}, 0); math.Abs(actual-expected) > 1e-9 {
		t.Errorf("got %g, expected %g", actual, expected)
	}
}

func TestSessionOfMapsPostAfterCloseToNextSession(t *testing.T) {
	m := &Market{Times: []time.Time{Day.label(1), Day.label(4)}}
	for hours, expected := range map[int]int{3: -1, 24: 0, 39: 0, 40: 1, 60: 1, 113: -1} {
		actual, ok := m.SessionOf(time.Unix(int64(hours)*3600, 0), Clock{Close: 16 * time.Hour})
		if ok != (expected >= 0) || ok && actual != expected {
			t.Errorf("hour %d: got %d, %v; expected %d", hours, actual, ok, expected)
		}
	}
}

func TestAnUnchangedPriceIsNoFall(t *testing.T) {
	f := newTestPanel(2, 300, 0).Assets[0].Frame
	for session := range f.Price {
		f.Price[session] = float64(100 + session/3) // It rises in every third session, and never falls.
	}
	forecaster := Forecaster{Name: "forest", Direction: true, Steps: 1, Sentiment: f.Sentiment, Learn: LearnForest}
	forecast := must(f.Forecast(t.Context(), []Forecaster{forecaster}, ForecastOptions{}))[0]
	if naive := forecast.Naive[299]; math.Abs(naive-2.0/3) > 0.01 || forecast.NaiveScore.HitRate != 1 {
		t.Errorf("the naive forecast is %g with a hit rate of %g, expected 2/3 and 1", naive, forecast.NaiveScore.HitRate)
	}
}
