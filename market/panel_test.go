package market

import (
	"cmp"
	"errors"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strconv"
	"testing"
	"time"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
)

var testMeasure = Measure{"posts", Tone}

// newTestPanel returns simulated assets with opens. Asset i lists i·stagger days late, and the last one delists early.
func newTestPanel(assetCount, dayCount, stagger int) *Panel {
	random := rand.New(rand.NewPCG(3, 4))
	var assets []PanelAsset
	for i := range assetCount {
		f, price := &Frame{Sentiment: []SentimentSeries{{Channel: "posts", Series: Tone}}}, 50.0
		for day := i * stagger; day < dayCount-5*stagger*(i/(assetCount-1)); day++ {
			open := price * math.Exp(0.005*random.NormFloat64())
			price = open * math.Exp(0.02*random.NormFloat64())
			f.Times, f.Open, f.Price = append(f.Times, Day.label(int64(18000+day))), append(f.Open, open), append(f.Price, price)
			f.Volume = append(f.Volume, math.Exp(10+random.NormFloat64()))
			f.Sentiment[0].Values = append(f.Sentiment[0].Values, random.NormFloat64())
		}
		assets = append(assets, PanelAsset{strconv.Itoa(i), f})
	}
	return must(NewPanel(assets))
}

func listTestSignals(p *Panel) [][]float64 {
	return mapValues(p.Assets, func(a PanelAsset) []float64 { return a.GetValues(testMeasure) })
}

func assertWithinRounding(t *testing.T, name string, actual, expected float64) {
	t.Helper()
	if !(math.Abs(actual-expected) <= 1e-9) {
		t.Errorf("%s = %v, expected %v", name, actual, expected)
	}
}

func TestPanelSlopeEqualsRegressionOnDummies(t *testing.T) {
	const assetCount, dayCount, lead = 6, 70, 2
	p := newTestPanel(assetCount, dayCount, 3)
	var design, outcomes []float64
	for i, a := range p.Assets {
		returns := a.Change(LogPrice, 1)
		for s := 3; s+lead < len(a.Times); s++ {
			row := []float64{a.Sentiment[0].Values[s]}
			for lag := range 3 {
				row = append(row, returns[s-lag], math.Abs(returns[s-lag]), math.Log(a.Volume[s-lag]))
			}
			dummies := make([]float64, assetCount+dayCount-lead-3)
			dummies[i], dummies[assetCount+3*i+s-3] = 1, 1
			design, outcomes = slices.Concat(design, row, dummies[1:]), append(outcomes, returns[s+lead])
		}
	}
	var coefficients mat.VecDense
	n := len(outcomes)
	if err := coefficients.SolveVec(mat.NewDense(n, len(design)/n, design), mat.NewVecDense(n, outcomes)); err != nil {
		t.Fatal(err)
	}
	cell := must(p.Regress(t.Context(), PanelOptions{}))[lead]
	assertWithinRounding(t, "slope", cell.Slope, coefficients.AtVec(0))
	if cell.N != n || cell.AssetCount != assetCount {
		t.Errorf("%d rows of %d assets, expected %d of %d", cell.N, cell.AssetCount, n, assetCount)
	}
}

func TestMarketsThatCloseAtDifferentTimesShowNoLead(t *testing.T) {
	const assetCount, dayCount = 20, 400
	p, random := newTestPanel(assetCount, dayCount, 0), rand.New(rand.NewPCG(5, 6))
	moves := make([]float64, 2*dayCount+2) // of the common factor, by half day
	for i := range moves {
		moves[i] = 0.02 * random.NormFloat64()
	}
	for i, asset := range p.Assets {
		asset.Zone, asset.Close = time.FixedZone("", -12*3600*(i%2)), 8*time.Hour
		for day := 1; day < dayCount; day++ {
			move := moves[2*day+i%2] + moves[2*day+i%2-1]
			asset.Price[day] = asset.Price[day-1] * math.Exp(move+0.02*random.NormFloat64())
			asset.Sentiment[0].Values[day] = 50*move + 0.3*random.NormFloat64()
		}
	}
	if cell := must(p.Regress(t.Context(), PanelOptions{Metrics: []Metric{LogPrice}, Leads: 1}))[1]; !(cell.P > 0.01) {
		t.Errorf("sentiment that follows the common factor leads with p = %g", cell.P)
	}
}

func TestPanelExplainsUntestableCells(t *testing.T) {
	common := newTestPanel(4, 80, 0)
	for _, a := range common.Assets {
		a.Sentiment = common.Assets[0].Sentiment
	}
	for expected, p := range map[error]*Panel{ErrCommonSentiment: common, ErrTooFew: newTestPanel(4, 30, 0)} {
		for _, c := range must(p.Regress(t.Context(), PanelOptions{})) {
			if !errors.Is(c.Err, expected) || !math.IsNaN(c.PAdjusted) {
				t.Fatalf("error %v and p %v, expected %v", c.Err, c.PAdjusted, expected)
			}
		}
	}
}

func TestSubtractBenchmarkUsesEarlierBeta(t *testing.T) {
	p := newTestPanel(2, 320, 0)
	returns, benchmarkReturns := p.Assets[0].Change(LogPrice, 1), p.Assets[1].Change(LogPrice, 1)
	_, beta := stat.LinearRegression(benchmarkReturns[50:300], returns[50:300], nil, false)
	abnormal := p.Assets[0].SubtractBenchmark(&p.Assets[1].Market).Change(LogPrice, 1)
	assertWithinRounding(t, "abnormal return", abnormal[300], returns[300]-beta*benchmarkReturns[300])
}

func TestAddControlUsesNoLaterValue(t *testing.T) {
	m := newTestPanel(2, 40, 0).Assets[0].Market
	count := m.AddControl([]Bar{{Time: m.Times[2], Close: -1}, {Time: m.Times[5], Close: 7}})
	if values := m.Controls[0]; count != 14 || !math.IsNaN(values[1]) || values[4] != -1 || values[15] != 7 {
		t.Errorf("%d values: %v", count, values)
	}
}

func TestPortfolioEqualsDirectCalculation(t *testing.T) {
	const assetCount, dayCount, fee = 10, 60, 0.002
	p := newTestPanel(assetCount, dayCount, 0)
	signals := listTestSignals(p)
	result := must(p.BacktestPortfolio(t.Context(), signals, PortfolioOptions{Fee: fee}))
	// holdings are values at the open, and netWorth is after that open's costs.
	holdings, netWorth, turnover := make([]float64, assetCount), 1.0, 0.0
	for day := 1; day < dayCount; day++ {
		for i, a := range p.Assets {
			gain := holdings[i] * (a.Open[day]/a.Open[day-1] - 1)
			holdings[i], netWorth = holdings[i]+gain, netWorth+gain
		}
		order := []int{0, 1, 2, 3, 4, 5, 6, 7, 8, 9}
		slices.SortFunc(order, func(a, b int) int { return cmp.Compare(signals[a][day-1], signals[b][day-1]) })
		var traded, intradayGain float64
		for rank, weight := range []float64{-0.5, -0.5, 0, 0, 0, 0, 0, 0, 0.5, 0.5} {
			i := order[rank]
			traded += math.Abs(weight*netWorth - holdings[i])
			holdings[i] = weight * netWorth
			intradayGain += holdings[i] * (p.Assets[i].Price[day]/p.Assets[i].Open[day] - 1)
		}
		turnover += traded / netWorth / dayCount
		netWorth -= fee * traded
		assertWithinRounding(t, "equity", result.Strategy.Equity[day], netWorth+intradayGain)
	}
	assertWithinRounding(t, "turnover", result.Strategy.Turnover, turnover)
}

func TestPortfolioOfTwoAssetsCanBeSignificant(t *testing.T) {
	p := newTestPanel(2, 200, 0)
	if result := must(p.BacktestPortfolio(t.Context(), listTestSignals(p), PortfolioOptions{})); result.P <= Alpha {
		t.Errorf("random signals have p = %g", result.P)
	}
	nextReturns := mapValues(p.Assets, func(a PanelAsset) []float64 { return append(a.Change(LogPrice, 1)[1:], 0) })
	if result := must(p.BacktestPortfolio(t.Context(), nextReturns, PortfolioOptions{})); result.P != 0.01 {
		t.Errorf("signals that equal the next returns have p = %g, expected 0.01", result.P)
	}
}

func TestShuffledPortfoliosAreInvestedWhenListingsAreStaggered(t *testing.T) {
	assets := newTestPanel(20, 600, 0).Assets
	for i, asset := range assets {
		assets[i].Frame = asset.slice(25*i, 25*i+125)
	}
	p := must(NewPanel(assets))
	result := must(p.BacktestPortfolio(t.Context(), listTestSignals(p), PortfolioOptions{}))
	if median := result.Shuffled[shuffleCount/2]; median.Turnover < 0.9*result.Strategy.Turnover {
		t.Errorf("a shuffled run has a turnover of %g, and the strategy of %g", median.Turnover, result.Strategy.Turnover)
	}
}

func TestPortfolioSharesWeightsAmongTies(t *testing.T) {
	weights := make([]float64, 4)
	PortfolioOptions{Quantile: 0.25}.assignWeights([]rankedSignal{{0, 1}, {1, 1}, {2, 0}, {3, -1}}, weights)
	if !slices.Equal(weights, []float64{0.5, 0.5, 0, -1}) {
		t.Errorf("weights = %v", weights)
	}
}

func TestLaterDataChangesNoEarlierPositionOrEvent(t *testing.T) {
	const cutoff = 80
	original, changed := newTestPanel(8, 120, 4), newTestPanel(8, 120, 4)
	for i, a := range changed.Assets {
		for s := cutoff - 4*i; s < len(a.Times); s++ {
			a.Price[s], a.Open[s], a.Sentiment[0].Values[s] = a.Price[s]*1.1, a.Open[s]*1.1, -3*a.Sentiment[0].Values[s]
		}
	}
	summarize := func(p *Panel) (earlier []any, finalReturn float64) {
		result := must(p.BacktestPortfolio(t.Context(), listTestSignals(p), PortfolioOptions{Fee: 0.001, Smooth: 3}))
		high, _ := p.FindExtremes(testMeasure, 0.1)
		high = slices.DeleteFunc(high, func(e Event) bool { return e.Session+4*e.Asset >= cutoff })
		end := slices.Index(result.Times, p.Times[cutoff])
		return []any{result.Weights[:end+1], result.Strategy.Equity[:end], high}, result.Strategy.Return
	}
	expected, originalReturn := summarize(original)
	actual, changedReturn := summarize(changed)
	if !reflect.DeepEqual(actual, expected) || changedReturn == originalReturn {
		t.Error("expected the change to affect later results only")
	}
}
