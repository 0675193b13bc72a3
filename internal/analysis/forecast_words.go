package analysis

import (
	"cmp"
	"context"
	"fmt"
	"hash/crc32"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat"

	"hearsay/annotation"
	"hearsay/market"
	"hearsay/models"
	"hearsay/models/linear"
	"hearsay/models/text"
)

// maxPostsPerSession limits the posts of one session that the bag-of-words model reads.
const maxPostsPerSession = 300

// joinSessionTexts returns the concatenated excerpts of each session. Above maxPostsPerSession it keeps those with the
// lowest checksums, so the result is independent of the item order. It adds the channels of items with an assumed zone
// to a.zoneAssumed.
func (t *SentimentData) joinSessionTexts(ctx context.Context, a *AlignedFrame) ([]string, error) {
	type post struct {
		checksum uint32
		text     string
	}
	truncate := func(posts []post) []post {
		slices.SortFunc(posts, func(p, q post) int {
			return cmp.Or(cmp.Compare(p.checksum, q.checksum), strings.Compare(p.text, q.text))
		})
		return slices.Delete(posts, min(len(posts), maxPostsPerSession), len(posts))
	}
	sessionPosts := make([][]post, len(a.Times))
	for item, err := range t.Items {
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		isIncluded := a.Series.hasChannel(item.Channel) || item.Channel == annotation.DefaultChannel ||
			a.Series.hasChannel(annotation.DefaultChannel)
		isIncluded = isIncluded && (a.Every != market.Hour || !market.IsDate(item.Time)) // a date may be any hour of its day
		isIncluded = isIncluded && !t.Filter.Excluded[annotation.HashItemID(item.ID)]
		if session, ok := a.SessionOf(item.Time, a.Series.Clock); ok && isIncluded {
			if item.ZoneAssumed && !market.IsDate(item.Time) {
				a.zoneAssumed[strings.Clone(item.Channel)] = true
			}
			excerpt := strings.Clone(item.CutExcerpt(cmp.Or(t.ExcerptLength, annotation.ExcerptLength)).Text())
			sessionPosts[session] = append(sessionPosts[session], post{crc32.ChecksumIEEE([]byte(excerpt)), excerpt})
			if len(sessionPosts[session]) == 2*maxPostsPerSession {
				sessionPosts[session] = truncate(sessionPosts[session])
			}
		}
	}
	texts := make([]string, len(sessionPosts))
	for session, posts := range sessionPosts {
		var joined strings.Builder
		for _, p := range truncate(posts) {
			joined.WriteString(p.text + "\n")
		}
		texts[session], sessionPosts[session] = joined.String(), nil
	}
	if !slices.ContainsFunc(texts, func(s string) bool { return s != "" }) {
		return nil, annotation.Errorf(annotation.ErrInvalid,
			"no item has both a channel of the series and a time within the prices of %s", a.Asset)
	}
	return texts, nil
}

// newWordsLearner returns a logistic regression of the next direction on the words of one session, at the lag with the
// lowest error on the last third of the training set. It uses no sentiment labels.
func (t *SentimentData) newWordsLearner(ctx context.Context, a *AlignedFrame, lags int) (market.Learner, error) {
	texts, err := t.joinSessionTexts(ctx, a)
	texts = append(make([]string, lags), texts...)
	return func(ctx context.Context, window market.TrainingWindow) ([]float64, string, error) {
		if window.IsBaseline { // without words, the regression is its intercept
			return slices.Repeat([]float64{stat.Mean(window.Targets, nil)}, len(window.Test.Sessions)), "", nil
		}
		w := wordsWindow{TrainingWindow: window, texts: texts[window.Train.Sessions[0]:], offset: lags + 1 - window.Train.Sessions[0]}
		return w.forecast(ctx, lags)
	}, err
}

// wordsWindow is a training window with the texts of its sessions. The text at lag k of session t is
// texts[t+offset-k].
type wordsWindow struct {
	market.TrainingWindow
	texts  []string
	offset int
}

func (w wordsWindow) getTextIndexes(sessions []int, lag int) []int {
	rows := make([]int, len(sessions))
	for i, t := range sessions {
		rows[i] = t + w.offset - lag
	}
	return rows
}

func (w wordsWindow) forecast(ctx context.Context, lags int) ([]float64, string, error) {
	// The training texts are vectorised once; only their classes change with the lag.
	data := &models.Dataset{Classes: annotation.Classes{"fall", "rise"}}
	for _, joined := range w.texts[:slices.Max(w.Train.Sessions)+w.offset] {
		data.Examples = append(data.Examples, models.Example{Text: joined})
	}
	terms := text.Options{Social: true, Words: text.Range{Min: 1, Max: 1}, Weighting: text.TFIDF}
	learner, err := linear.Trainer{Method: linear.Logistic, C: 10, Text: terms}.Prepare(ctx, data)
	if err != nil {
		return nil, "", err
	}
	predictAtLag := func(lag int, trainRows, testRows []int) ([]float64, error) {
		rows := w.getTextIndexes(trainRows, lag)
		for i, row := range rows {
			data.Examples[row].Distribution = []float64{1 - w.Targets[i], w.Targets[i]}
		}
		return w.predictRise(ctx, learner, rows, w.getTextIndexes(testRows, lag))
	}
	trainCount, mean := 2*len(w.Targets)/3, stat.Mean(w.Targets, nil)
	var bestHeldOut []float64
	bestLag, bestLoss := 0, math.Inf(1)
	for lag := 1; lag <= lags; lag++ {
		heldOut, err := predictAtLag(lag, w.Train.Sessions[:trainCount], w.Train.Sessions[trainCount:])
		if err != nil {
			return nil, "", err
		}
		if loss := market.ShrinkToMean(heldOut, w.Targets[trainCount:], nil, mean); loss < bestLoss {
			bestLag, bestHeldOut, bestLoss = lag, heldOut, loss
		}
	}
	forecasts, err := predictAtLag(bestLag, w.Train.Sessions, w.Test.Sessions)
	market.ShrinkToMean(bestHeldOut, w.Targets[trainCount:], forecasts, mean)
	return forecasts, fmt.Sprintf("lag %d", bestLag), err
}

func (w wordsWindow) predictRise(ctx context.Context, learner models.Learner, trainRows, testRows []int) ([]float64, error) {
	fitted, err := learner.Fit(ctx, trainRows, w.Seed)
	if err != nil {
		return nil, err
	}
	model, err := fitted.Model()
	if err != nil {
		return nil, err
	}
	texts, probabilities := make([]string, len(testRows)), make([]float64, len(testRows))
	for i, row := range testRows {
		texts[i] = w.texts[row]
	}
	p, err := model.Predict(ctx, texts)
	for i := range p {
		probabilities[i] = p[i][1]
	}
	return probabilities, err
}
