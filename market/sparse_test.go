package market

import (
	"math"
	"math/rand/v2"
	"testing"
)

// setSparseSentiment makes each asset's sentiment 1 in sessionCount random sessions, and otherwise 0.
func setSparseSentiment(assets []PanelAsset, sessionCount int, random *rand.Rand) {
	for _, asset := range assets {
		values := asset.Sentiment[0].Values
		clear(values)
		for range sessionCount {
			values[10+random.IntN(len(values)-20)] = 1
		}
	}
}

func TestSlopeIntervalsCoverForSparseSentiment(t *testing.T) {
	const drawCount = 100
	p, random := newTestPanel(4, 200, 0), rand.New(rand.NewPCG(5, 6))
	var slopeCount, excludedCount, assetSlopeCount, assetExcludedCount float64
	for range drawCount {
		setSparseSentiment(p.Assets, 0, random)
		setSparseSentiment(p.Assets[:2], 1, random)
		for _, cell := range must(p.Regress(t.Context(), PanelOptions{Metrics: []Metric{LogPrice}, Leads: 2})) {
			slopeCount, excludedCount = slopeCount+1, excludedCount+indicator(math.Abs(cell.Slope) > 1.96*min(cell.SE, cell.SEDriscollKraay))
			own := cell.AssetSlopes[0]
			assetSlopeCount, assetExcludedCount = assetSlopeCount+1, assetExcludedCount+indicator(math.Abs(own.Slope) > 1.96*own.SE)
		}
	}
	if rate, assetRate := excludedCount/slopeCount, assetExcludedCount/assetSlopeCount; max(rate, assetRate) > 0.08 {
		t.Errorf("zero is outside %.3f of the panel's intervals and %.3f of an asset's, expected about 0.05", rate, assetRate)
	}
}

func TestSparseSentimentHasNoDetectableCorrelation(t *testing.T) {
	p := newTestPanel(4, 200, 0)
	for _, isSparse := range []bool{false, true} {
		if isSparse {
			setSparseSentiment(p.Assets, 2, rand.New(rand.NewPCG(5, 6)))
		}
		for _, r := range []float64{
			must(p.Regress(t.Context(), PanelOptions{})).ComputeDetectableCorrelation(Alpha),
			must(p.Assets[0].Correlate(t.Context(), CorrelateOptions{})).ComputeDetectableCorrelation(Alpha),
		} {
			if math.IsNaN(r) || math.IsInf(r, 1) != isSparse {
				t.Errorf("isSparse = %v: the detectable correlation is %g", isSparse, r)
			}
		}
	}
}
