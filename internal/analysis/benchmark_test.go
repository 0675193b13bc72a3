package analysis

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
	"time"

	"hearsay/annotation"
	"hearsay/internal/formats"
	"hearsay/internal/stage"
	"hearsay/market"
)

// simulateOvernightReactions returns shares with opens, and an asset "INDEX" with only closes. From the session
// firstPostIndex on, each share has one post, with a date but no time, that reacts to the move to the next open.
func simulateOvernightReactions(sessionCount, firstPostIndex int) (*SentimentData, []AssetPrices) {
	random, data, assets := rand.New(rand.NewPCG(1, 2)), new(SentimentData), make([]AssetPrices, 5)
	for i := range assets {
		name, price := "S"+strconv.Itoa(i), 100.0
		if i == 0 {
			name = "INDEX"
		}
		assets[i].Asset = annotation.Asset{Name: name}
		for session := range sessionCount {
			date, overnightMove := time.Date(2021, 1, 4+session/5*7+session%5, 0, 0, 0, 0, time.UTC), random.NormFloat64()
			bar := market.Bar{Time: date, Open: price * math.Exp(0.01*overnightMove)}
			price = bar.Open * math.Exp(0.01*random.NormFloat64())
			bar.Close = price
			if i == 0 {
				bar.Open = math.NaN()
			} else if session > firstPostIndex {
				data.AddPrediction("posts", assets[i].Bars[session-1].Time, "label", overnightMove, overnightMove, name)
			}
			assets[i].Bars = append(assets[i].Bars, bar)
		}
	}
	return data, assets
}

func TestPanelWithBenchmarkWithoutOpensFindsNoLeadInOvernightReactions(t *testing.T) {
	data, assets := simulateOvernightReactions(200, 0)
	options := MarketOptions{
		Benchmark: "INDEX", Measures: []string{market.Tone}, Metrics: []market.Metric{market.LogPrice}, Lags: 1, VerdictOnly: true,
	}
	verdict := requireValue(AnalyseMarket(t.Context(), stage.Env{}, data, assets, options)).Verdict
	if verdict.Found() || len(verdict.Findings) != 1 {
		t.Errorf("expected one ambiguous lead, got %v", verdict.Block())
	}
}

func TestExtremeEventsUseTheWholeEstimationWindow(t *testing.T) {
	data, assets := simulateOvernightReactions(500, 400)
	options := MarketOptions{Benchmark: "INDEX"}
	assets = requireValue(options.LinkAssets(assets))
	panel := requireValue(AlignPanel(t.Context(), stage.Env{}, data, assets, options))
	eventOptions := DefaultEventOptions()
	actual := requireValue(RunEvents(t.Context(), panel, eventOptions)).Cells

	high, _ := panel.FindExtremes(market.Measure{Channel: "posts", Series: market.Tone}, eventOptions.Tail)
	var events []formats.EventRecord
	for _, e := range high {
		asset := panel.Assets[e.Asset]
		events = append(events, formats.EventRecord{Time: asset.Times[e.Session], Assets: annotation.NewAssetNames(asset.Name)})
	}
	expected := requireValue(RunDatedEvents(t.Context(), stage.Env{}, events, assets, options, eventOptions)).Cells[:eventOptions.Before+1]
	isEqual := func(a, b market.EventCell) bool { return math.Abs(a.CAR-b.CAR) < 1e-9 }
	if len(events) == 0 || !slices.EqualFunc(actual[:len(expected)], expected, isEqual) {
		t.Errorf("%d extreme events give %+v, and their dates give %+v", len(events), actual[0], expected[0])
	}
}
