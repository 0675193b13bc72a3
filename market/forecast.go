package market

import (
	"context"
	"fmt"
	"math"
	"slices"
	"sort"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

const (
	// MinTrainingSessions is the size of a forecaster's first training set.
	MinTrainingSessions = 60
	// MinForecasts is the minimum number of forecasts with a known outcome for a comparison.
	MinForecasts = 20

	maxTrainingSessions = 5000
	maxInputZScore      = 5 // standardised features are clipped to this absolute value
)

// Forecaster specifies a model that predicts the next session's return.
type Forecaster struct {
	Name string
	// Direction is true if the forecast is the probability of a rise, and false if it is the log return.
	Direction bool
	Steps     int               // input window length, in sessions
	Sentiment []SentimentSeries // input series in addition to the returns
	Learn     Learner
	// ShrinkToNaive shrinks each forecast toward the naive one, by a factor estimated from earlier forecasts.
	ShrinkToNaive bool
}

// Learner fits a model on window.Train. It returns a forecast for each example of window.Test, and a short summary of
// the selected model. A forecast must not depend on the other test examples.
type Learner func(ctx context.Context, window TrainingWindow) (forecasts []float64, summary string, err error)

// TrainingWindow holds the training examples and test inputs of one walk-forward refit.
type TrainingWindow struct {
	Train        Examples
	Targets      []float64 // for each training example: the next log return, or 1 for a rise, 0 for a fall and 0.5 for neither
	Test         Examples
	FeatureNames []string // includes "return" unless the returns are constant
	IsBaseline   bool     // the model must not use sentiment
	Seed         uint64
}

// Examples holds the features of sessions, as known at each session's close.
type Examples struct {
	Sessions []int
	// X is indexed by example, step and feature; the last step is the session itself. Features are standardised with
	// the mean and standard deviation of the training set, and are zero where missing.
	X [][][]float64
}

// Forecast holds the walk-forward results of one forecaster. Each slice has a value or NaN for each session. With,
// Without and Naive are the forecasts made at its close: with sentiment, without it, and by the mean outcome. Outcome
// is the value that they predict, from the first return that does not overlap the session's posts.
type Forecast struct {
	Forecaster
	With, Without, Naive []float64
	Outcome              []float64
	ModelSummary         string // of the last model with sentiment
	Comparison
}

// Signal returns the forecasts as a backtest signal, which is positive where a rise is predicted.
func (f *Forecast) Signal() []float64 {
	if f.Direction {
		return mapValues(f.With, func(p float64) float64 { return p - 0.5 })
	}
	return f.With
}

// ForecastOptions configures [Frame.Forecast].
type ForecastOptions struct {
	Seed uint64
	// Progress, if not nil, is called with the total number of fits. The function that it returns is called after each
	// fit.
	Progress func(total int) (advance func(n int))
}

// Forecast evaluates each forecaster walk-forward, with and without sentiment, and against a naive forecast: the mean
// outcome of the training set. No forecast depends on data after its session's close.
func (f *Frame) Forecast(ctx context.Context, forecasters []Forecaster, o ForecastOptions) ([]*Forecast, error) {
	schedule := refitSchedule{returns: f.Change(LogPrice, 1), outcomes: f.computeFutureChange(LogPrice, 1), seed: o.Seed}
	if err := schedule.planWindows(f.Sentiment); err != nil {
		return nil, err
	}
	results := make([]*Forecast, len(forecasters))
	for i, forecaster := range forecasters {
		if forecaster.Steps < 1 || forecaster.Steps > MaxLag {
			return nil, invalidf("%s looks back over 1 to %d sessions, not %d", forecaster.Name, MaxLag, forecaster.Steps)
		}
		results[i] = schedule.newForecast(forecaster)
	}
	fitsPerForecaster := 2 * len(schedule.windows)
	advance := func(int) {}
	if o.Progress != nil {
		advance = o.Progress(fitsPerForecaster * len(results))
	}
	err := runParallel(ctx, fitsPerForecaster*len(results), func(i int) error {
		defer advance(1)
		return schedule.fitWindow(ctx, results[i/fitsPerForecaster], i%fitsPerForecaster/2, i%2 == 1)
	})
	if err != nil {
		return nil, err
	}
	for _, r := range results {
		if r.ShrinkToNaive {
			r.shrinkToNaive(r.With, schedule.getOutcomeDelay())
			r.shrinkToNaive(r.Without, schedule.getOutcomeDelay())
		}
	}
	compareForecasts(results, f.newSeasonalModel(), schedule.returns, schedule.getOutcomeDelay()-1)
	return results, nil
}

// shrinkToNaive scales each forecast's deviation from the naive one, in place, by the regression slope of earlier
// outcomes on earlier deviations. The slope is shrunk as if MinTrainingSessions more forecasts had no predictive
// value. outcomeDelay is the number of sessions until an outcome is known.
func (f *Forecast) shrinkToNaive(forecasts []float64, outcomeDelay int) {
	var sumProducts, sumSquares, n float64
	deviations := floats.SubTo(make([]float64, len(forecasts)), forecasts, f.Naive)
	for t, deviation := range deviations {
		if past := t - outcomeDelay; past >= 0 && isFinite(deviations[past]*f.Outcome[past]) {
			sumProducts += deviations[past] * (f.Outcome[past] - f.Naive[past])
			sumSquares, n = sumSquares+deviations[past]*deviations[past], n+1
		}
		shrinkFactor := 0.0
		if sumProducts > 0 {
			shrinkFactor = min(1, sumProducts/sumSquares*n/(n+MinTrainingSessions))
		}
		forecasts[t] = f.Naive[t] + shrinkFactor*deviation
	}
}

// refitSchedule holds the walk-forward windows that all forecasters share.
type refitSchedule struct {
	returns  []float64
	outcomes term // the return that each session's forecast predicts
	windows  []refitWindow
	seed     uint64
}

// getOutcomeDelay returns the number of sessions until a forecast's outcome is known.
func (schedule *refitSchedule) getOutcomeDelay() int { return -schedule.outcomes.lag }

// refitWindow holds the indexes of the training and test sessions of one fit.
type refitWindow struct{ trainSessions, testSessions []int }

// planWindows starts a new window whenever the number of sessions with sentiment and an outcome has grown by a fifth,
// and by at least 20. The schedule therefore depends only on past data.
func (schedule *refitSchedule) planWindows(sentiment []SentimentSeries) error {
	var trainable []int
	nextRefitSize := MinTrainingSessions
	for t, r := range schedule.returns {
		if !isFinite(r) || !slices.ContainsFunc(sentiment, func(k SentimentSeries) bool { return isFinite(k.Values[t]) }) {
			continue
		}
		if n := sort.SearchInts(trainable, t-schedule.getOutcomeDelay()+1); n >= nextRefitSize {
			schedule.windows = append(schedule.windows, refitWindow{trainSessions: trainable[max(0, n-maxTrainingSessions):n]})
			nextRefitSize = n + max(20, n/5)
		}
		if last := len(schedule.windows) - 1; last >= 0 {
			schedule.windows[last].testSessions = append(schedule.windows[last].testSessions, t)
		}
		if next := t + schedule.getOutcomeDelay(); next < len(schedule.returns) && isFinite(schedule.outcomes.values[next]) {
			trainable = append(trainable, t)
		}
	}
	if len(trainable) < MinTrainingSessions+MinForecasts {
		return invalidf("forecasts need %d sessions with sentiment and prices, %d for training and %d for testing, and there are %d",
			MinTrainingSessions+MinForecasts, MinTrainingSessions, MinForecasts, len(trainable))
	}
	return nil
}

// newForecast returns a Forecast in which only Outcome and Naive have values.
func (schedule *refitSchedule) newForecast(forecaster Forecaster) *Forecast {
	n := len(schedule.returns)
	f := &Forecast{Forecaster: forecaster, With: makeNaNs(n), Without: makeNaNs(n), Naive: makeNaNs(n), Outcome: makeNaNs(n)}
	for t, r := range schedule.outcomes.values[schedule.getOutcomeDelay():] {
		f.Outcome[t] = r
		if f.Direction && isFinite(r) {
			f.Outcome[t] = (indicator(r > 0) + indicator(r >= 0)) / 2
		}
	}
	for _, window := range schedule.windows {
		mean := stat.Mean(term{f.Outcome, 0}.gather(window.trainSessions), nil)
		for _, t := range window.testSessions {
			f.Naive[t] = mean
		}
	}
	return f
}

// fitWindow fits the window at index, and stores its forecasts in f.Without if isBaseline is set, else in f.With.
func (schedule *refitSchedule) fitWindow(ctx context.Context, f *Forecast, index int, isBaseline bool) error {
	window := schedule.windows[index]
	trainingWindow := TrainingWindow{
		Targets: term{f.Outcome, 0}.gather(window.trainSessions), IsBaseline: isBaseline, Seed: schedule.seed + uint64(index),
	}
	inputSeries, output := []SentimentSeries{{Series: "return", Values: schedule.returns}}, f.Without
	if !isBaseline {
		inputSeries, output = append(inputSeries, f.Sentiment...), f.With
	}
	var inputs []scaledInput
	for _, t := range inputSeries {
		// Omit a series without variance in the training set: even a column of zeros would let a channel that starts
		// later change earlier forecasts.
		mean, sd := stat.MeanStdDev(filterFinite(term{t.Values, 0}.gather(window.trainSessions)), nil)
		if sd > roundingTolerance*math.Abs(mean) {
			inputs = append(inputs, scaledInput{t.Values, mean, sd})
			trainingWindow.FeatureNames = append(trainingWindow.FeatureNames, t.Name())
		}
	}
	trainingWindow.Train = buildExamples(inputs, window.trainSessions, f.Steps)
	trainingWindow.Test = buildExamples(inputs, window.testSessions, f.Steps)
	if len(inputs) == 0 {
		return invalidf("the price does not move in the forecaster's %d training sessions", len(window.trainSessions))
	}
	forecasts, summary, err := f.Learn(ctx, trainingWindow)
	if err != nil {
		return fmt.Errorf("forecast with %s: %w", f.Name, err)
	}
	for i, t := range window.testSessions {
		output[t] = forecasts[i]
	}
	if !isBaseline && index == len(schedule.windows)-1 {
		f.ModelSummary = summary
	}
	return nil
}

// scaledInput is a series with its mean and standard deviation in the training set.
type scaledInput struct {
	values   []float64
	mean, sd float64
}

// buildExamples returns the input windows that end at sessions, which must be ascending. Overlapping windows share
// memory.
func buildExamples(inputs []scaledInput, sessions []int, steps int) Examples {
	first := sessions[0] - steps + 1
	rows := make([][]float64, sessions[len(sessions)-1]-first+1)
	for i := range rows {
		rows[i] = make([]float64, len(inputs))
		for j, in := range inputs {
			if t := first + i; t >= 0 && isFinite(in.values[t]) {
				rows[i][j] = max(-maxInputZScore, min(maxInputZScore, (in.values[t]-in.mean)/in.sd))
			}
		}
	}
	e := Examples{Sessions: sessions, X: make([][][]float64, len(sessions))}
	for i, t := range sessions {
		e.X[i] = rows[t-first-steps+1 : t-first+1]
	}
	return e
}

// buildLagColumns returns one column per lag and feature, ordered by lag. Lag 1 is the session before the predicted
// one.
func (e Examples) buildLagColumns() [][]float64 {
	steps, features := len(e.X[0]), len(e.X[0][0])
	columns := make([][]float64, steps*features)
	for c := range columns {
		columns[c] = make([]float64, len(e.X))
		for i, window := range e.X {
			columns[c][i] = window[steps-1-c/features][c%features]
		}
	}
	return columns
}
