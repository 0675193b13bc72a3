package analysis

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"hearsay/annotation"
	"hearsay/internal/formats"
	"hearsay/internal/stage"
	"hearsay/market"
)

func TestClassSeriesFileKeepsAssumedZoneAndDayEnd(t *testing.T) {
	reactions := simulateReactions(10)
	posts := strings.NewReplacer("positive", "Economy", "negative", "Sport").Replace(reactions.formatPosts(time.UTC))
	for _, every := range []market.Period{market.Day, market.Hour} {
		options := PredictionOptions{Read: formats.Options{Input: strings.NewReader(posts)}}
		data := requireValue(ReadPredictionFiles([]string{"posts.csv"}, options))
		series := requireValue(BuildAnySeries(t.Context(), stage.Env{}, data, SeriesOptions{Every: every, TimeZone: "America/Los_Angeles"}))
		read := parseSentimentCSV(formatTableCSV(t, series.Table()), nil).precomputed[0]
		if !read.ZoneAssumed || !slices.Equal(read.Own, []string{"posts", "Economy", "Sport", "share_Economy", "share_Sport"}) {
			t.Errorf("by %s: ZoneAssumed = %v with the measures %v", every, read.ZoneAssumed, read.Own)
		}
		if dayEnd := formats.FormatDayEnd(read.DayClock); every == market.Day && dayEnd != "24:00 America/Los_Angeles" {
			t.Errorf("day end = %q, expected 24:00 America/Los_Angeles", dayEnd)
		}
	}
}

func TestPooledSeriesIsRejectedUnlessPricesHaveItsPeriod(t *testing.T) {
	reactions := simulateReactions(200)
	posts := parseSentimentCSV(reactions.formatPosts(time.UTC), time.UTC)
	coin := parseCoinCSV(reactions.formatPrices(time.UTC, time.DateTime), time.UTC)
	weeklyCoin := coin
	weeklyCoin.Bars = slices.DeleteFunc(slices.Clone(coin.Bars), func(b market.Bar) bool {
		return b.Time.Weekday() != time.Monday || !market.IsDate(b.Time)
	})
	for _, c := range []struct {
		every      market.Period
		asset      AssetPrices
		isRejected bool
	}{{"day", coin, false}, {"week", coin, true}, {"month", coin, true}, {"week", weeklyCoin, false}, {"month", weeklyCoin, true}} {
		series := requireValue(BuildAnySeries(t.Context(), stage.Env{}, posts, SeriesOptions{Every: c.every}))
		_, err := Align(t.Context(), stage.Env{}, parseSentimentCSV(formatTableCSV(t, series.Table()), nil), c.asset, MarketOptions{})
		if c.isRejected != errors.Is(err, annotation.ErrInvalid) || c.isRejected != strings.Contains(fmt.Sprint(err), "steps by") {
			t.Errorf("by %s with %d bars: got %v, expected rejection %v", c.every, len(c.asset.Bars), err, c.isRejected)
		}
	}
}

func TestClassProbabilitiesOmitHindsight(t *testing.T) {
	reactions := simulateReactions(30)
	data, trainedUntil := new(SentimentData), reactions.times[15*24+1]
	for _, postTime := range reactions.times {
		data.Add("posts", postTime, "positive", 0.8)
		data.AddProbabilities("posts", postTime, annotation.Classes{"negative", "positive"}, []float64{0.1, 0.9})
	}
	data.SetTrainedUntil("posts", trainedUntil)
	coin := parseCoinCSV(reactions.formatPrices(time.UTC, time.DateTime), time.UTC)
	aligned := requireValue(Align(t.Context(), stage.Env{}, data, coin, MarketOptions{NoHindsight: true}))
	probabilities := requireValue(data.buildClassProbabilitySeries(aligned))[0].Values
	for i, session := range aligned.Times {
		if math.IsNaN(probabilities[i]) == session.After(trainedUntil) {
			t.Errorf("%v: probability = %v with a classifier trained until %v", session, probabilities[i], trainedUntil)
		}
	}
}

// A collapse of the count is an outage only if the count recovers abruptly, which is not known during it.
func TestSeriesWithoutHindsightDoesNotDependOnLaterPosts(t *testing.T) {
	start := time.Date(2024, 1, 1, 12, 30, 0, 0, time.UTC)
	countRows := func(laterPostCount int, o SeriesOptions) (rowCount int) {
		data := new(SentimentData)
		for day, postCount := range slices.Concat(slices.Repeat([]int{100}, 100), []int{2, 2, 2, 2, 2, laterPostCount, laterPostCount}) {
			for range postCount {
				data.Add("posts", start.AddDate(0, 0, day), "positive", 0.8)
			}
		}
		return len(requireValue(BuildSeries(t.Context(), stage.Env{}, data, o)).Series[0].Rows)
	}
	if countRows(100, SeriesOptions{}) == countRows(30, SeriesOptions{}) {
		t.Fatal("the later counts do not change the detected outages")
	}
	if o := (SeriesOptions{NoHindsight: true}); countRows(100, o) != 107 || countRows(30, o) != 107 {
		t.Errorf("got %d and %d rows, expected 107", countRows(100, o), countRows(30, o))
	}
}

func TestWordsForecasterOmitsFilteredItems(t *testing.T) {
	reactions := simulateReactions(10)
	data := parseSentimentCSV(reactions.formatPosts(time.UTC), time.UTC)
	data.Filter.Excluded = map[uint64]bool{annotation.HashItemID("excluded"): true}
	data.Items = func(yield func(annotation.Item, error) bool) {
		for _, id := range []string{"included", "excluded"} {
			if !yield(annotation.Item{ID: id, Channel: annotation.DefaultChannel, Time: reactions.times[1], Body: id}, nil) {
				return
			}
		}
	}
	coin := parseCoinCSV(reactions.formatPrices(time.UTC, time.DateTime), time.UTC)
	aligned := requireValue(Align(t.Context(), stage.Env{}, data, coin, MarketOptions{}))
	if text := requireValue(data.joinSessionTexts(t.Context(), aligned))[0]; text != "included\n" {
		t.Errorf("the first session's text is %q, expected only the included item's", text)
	}
}

func TestAssetSeriesUseTheCoverageOfTheirOwnSources(t *testing.T) {
	data, assets := simulatePosts(3, 0, false, false)
	bars := assets[2].Bars
	missed := market.CollectionCoverage{Missed: annotation.Coverage{{From: bars[100].Time, To: bars[110].Time}}}
	coverage := missed
	coverage.ByAsset = map[string]market.CollectionCoverage{annotation.NormalizeAssetName(assets[2].Name): missed}
	data.Coverage = map[string]market.CollectionCoverage{"posts": coverage}
	if outages := requireValue(BuildAssetSeries(t.Context(), stage.Env{}, data, SeriesOptions{})).Outages; len(outages) != 2 {
		t.Errorf("got the outages %v, expected one of the channel and one of %s", outages, assets[2].Name)
	}
	for i, asset := range requireValue(BenchmarkOptions{}.LinkAssets(assets)) {
		outages := requireValue(Align(t.Context(), stage.Env{}, data, asset, MarketOptions{})).Series.Outages
		if len(outages) != boolToInt(i == 2) {
			t.Errorf("%s has the outages %v", asset.Name, outages)
		}
	}
}
