package analysis

import (
	"cmp"
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"

	"hearsay/annotation"
	"hearsay/internal/backend"
	"hearsay/internal/stage"
	"hearsay/market"
	"hearsay/models/neural"
)

const (
	lstmSteps        = 10 // sessions
	lstmEnsembleSize = 3
)

// ListForecasters returns the names of the forecasters.
func ListForecasters() []string { return []string{"forest", "lstm", "linear", "words"} }

// ForecastOptions configures [RunForecast]. In MarketOptions, Measures are the input series (empty for each channel's
// primary series, or its class probabilities for the LSTM), and Lags is the maximum lag.
type ForecastOptions struct {
	MarketOptions
	Forecasters []string // empty for all whose inputs are available
}

// RunForecast evaluates forecasters walk-forward on the sessions of asset. data must be scored walk-forward, or come
// from [ReadSentimentWithProbabilities].
func RunForecast(ctx context.Context, env stage.Env, data *SentimentData, asset AssetPrices, o ForecastOptions) (*ForecastResult, error) {
	o.NoHindsight = true
	data = data.selectAsset(asset, o.Channels)
	a, err := Align(ctx, env, data, asset, o.MarketOptions)
	if err != nil {
		return nil, err
	}
	names := o.Forecasters
	if len(names) == 0 {
		names = slices.DeleteFunc(ListForecasters(), func(name string) bool { return name == "words" && data.Items == nil })
	}
	var forecasters []market.Forecaster
	for i, name := range names {
		if slices.Contains(names[:i], name) {
			continue
		}
		f, err := data.newForecaster(ctx, env, a, name, o.MarketOptions)
		if err != nil {
			return nil, err
		}
		forecasters = append(forecasters, f)
	}
	primary := market.Frame{Market: a.Market, Sentiment: a.listPrimarySeries()}
	forecasts, err := primary.Forecast(ctx, forecasters, market.ForecastOptions{
		Seed: env.Seed, Progress: func(total int) func(int) { return env.Step("forecasting", total) },
	})
	if err != nil {
		return nil, err
	}
	return &ForecastResult{a, forecasts}, nil
}

func (t *SentimentData) newForecaster(
	ctx context.Context, env stage.Env, a *AlignedFrame, name string, o MarketOptions,
) (f market.Forecaster, err error) {
	f = market.Forecaster{Name: name, Steps: cmp.Or(o.Lags, 5), Sentiment: a.Sentiment}
	useDefaultInputs := len(o.Measures) == 0 && a.Series.Series[0].Counted
	if useDefaultInputs {
		f.Sentiment = a.listPrimarySeries()
	}
	switch name {
	case "forest":
		f.Direction, f.Learn = true, market.LearnForest
	case "linear":
		f.ShrinkToNaive, f.Learn = true, market.LearnLinear
	case "lstm":
		f.Steps, f.ShrinkToNaive, f.Learn = lstmSteps, true, newLSTMLearner(env)
		if useDefaultInputs {
			f.Sentiment, err = t.buildClassProbabilitySeries(a)
		}
	case "words":
		if t.Items == nil {
			return f, annotation.WithHints(annotation.Errorf(annotation.ErrInvalid, "the forecaster words reads texts"),
				annotation.FieldHint("provide them", "items", "FILE"))
		}
		f.Direction, f.Sentiment = true, nil
		f.Learn, err = t.newWordsLearner(ctx, a, f.Steps)
	default:
		err = annotation.NewUnknownNameError("forecaster", name, ListForecasters())
	}
	return f, err
}

// newLSTMLearner returns a learner that averages several networks, since one network fitted to a few hundred sessions
// depends mostly on its initial weights.
func newLSTMLearner(env stage.Env) market.Learner {
	// Keep the default batch size: with 64, results were not bit-identical between runs.
	regressor := neural.Regressor{Runtime: backend.NewNeuralRuntime(env, "cpu")}
	return func(ctx context.Context, window market.TrainingWindow) ([]float64, string, error) {
		mean := make([]float64, len(window.Test.X))
		for member := range uint64(lstmEnsembleSize) {
			model, err := regressor.Fit(ctx, window.Train.X, window.Targets, window.Seed*lstmEnsembleSize+member)
			if err != nil {
				return nil, "", err
			}
			forecasts, err := model.Predict(window.Test.X)
			if err != nil {
				return nil, "", err
			}
			floats.AddScaled(mean, 1.0/lstmEnsembleSize, forecasts)
		}
		return mean, "", nil
	}
}
