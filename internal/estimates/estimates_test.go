package estimates_test

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"hearsay/internal/estimates"
	"hearsay/internal/report"
	"hearsay/internal/stage"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func writeFile(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "data.csv")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// post is a simulated item. The positive share is 0.2 for the Red party and 0.5 for Blue, plus 0.02 per month from June.
// The classifier calls a third of Red's negative posts positive.
type post struct {
	index             int
	party             string
	date              time.Time
	label, prediction string
}

func simulatePosts() (posts []post) {
	random := rand.New(rand.NewPCG(1, 2))
	for i := range 20_000 {
		p := post{index: i, party: "Red", date: time.Date(2025, 1, 1+random.IntN(334), 0, 0, 0, 0, time.UTC), label: "negative"}
		share := 0.2
		if random.IntN(5) == 0 {
			p.party, share = "Blue", 0.5
		}
		if random.Float64() < share+0.02*float64(p.date.Month()-6) {
			p.label = "positive"
		}
		p.prediction = p.label
		if p.party == "Red" && random.IntN(3) == 0 {
			p.prediction = "positive"
		}
		posts = append(posts, p)
	}
	return posts
}

// estimateFiles writes the predictions of all posts and the rows that formatLabel returns, and estimates from them.
func estimateFiles(t *testing.T, o estimates.Options, labelHeader string, formatLabel func(post) string) (*estimates.Result, error) {
	var predictions, labels strings.Builder
	predictions.WriteString("item,time,party,asset,label\n")
	labels.WriteString("item," + labelHeader + "\n")
	for _, p := range simulatePosts() {
		fmt.Fprintf(&predictions, "%d,%s,%s,AAA;%[3]s,%s\n", p.index, p.date.Format(time.DateOnly), p.party, p.prediction)
		if cells := formatLabel(p); cells != "" {
			fmt.Fprintf(&labels, "%d,%s\n", p.index, cells)
		}
	}
	data, err := estimates.LoadFiles(t.Context(), stage.Env{}, writeFile(t, predictions.String()),
		estimates.FileOptions{Labels: writeFile(t, labels.String()), Columns: o.ListColumns()})
	if err != nil {
		return nil, err
	}
	return estimates.Estimate(stage.Env{}, data, o)
}

func labelFirst(count int) func(post) string {
	return func(p post) string {
		if p.index < count {
			return p.label
		}
		return ""
	}
}

// findRow returns the cells, by column, of the first row that starts with key.
func findRow(t *testing.T, table report.Table, key ...any) map[string]any {
	t.Helper()
	index := slices.IndexFunc(table.Rows, func(row []any) bool { return slices.Equal(row[:len(key)], key) })
	if index < 0 {
		t.Fatalf("no row %v in %v", key, table.Rows)
	}
	cells := map[string]any{}
	for i, column := range table.Columns {
		cells[column] = table.Rows[index][i]
	}
	return cells
}

func assertCovers(t *testing.T, table report.Table, expected, maxWidth float64, key ...any) {
	t.Helper()
	row := findRow(t, table, key...)
	if low, high := row["low"].(float64), row["high"].(float64); !(low <= expected && expected <= high && high-low <= maxWidth) {
		t.Errorf("%v: expected an interval of at most %g around %g", row, maxWidth, expected)
	}
}

func TestSharesDifferencesTrendsAndRegressionsRecoverTheSimulation(t *testing.T) {
	byParty := must(estimateFiles(t, estimates.Options{By: "party"}, "label", labelFirst(2000)))
	assertCovers(t, byParty.Table(), 0.26, 0.04, "all", "positive")
	assertCovers(t, byParty.Table(), 0.2, 0.04, "Red", "positive")
	assertCovers(t, byParty.Table(), 0, 0.1, "Blue", "mean_score")
	if uncorrected := findRow(t, byParty.Table(), "Red", "positive")["uncorrected"].(float64); math.Abs(uncorrected-0.467) > 0.02 {
		t.Errorf("the uncorrected share is %g", uncorrected)
	}
	assertCovers(t, must(byParty.BuildDifferenceTable("Red")), 0.3, 0.06, "Blue", "Red", "positive")
	budget := findRow(t, must(byParty.BuildBudgetTable(0.02, 0.5)), "all", "positive")
	if count := budget["more_labels"].(int); count < 2000 || count > 5000 || budget["cost"] != 0.5*float64(count) {
		t.Errorf("budget %v", budget)
	}

	byMonth := must(estimateFiles(t, estimates.Options{By: "month"}, "label", labelFirst(2000)))
	assertCovers(t, byMonth.Table(), 0.16, 0.12, "2025-01", "positive")
	assertCovers(t, must(byMonth.BuildTrendTable(stage.Env{})), 0.02, 0.012, "all", "positive", "month")
	html := string(must(must(byMonth.Section()).HTML()))
	if !strings.Contains(html, "<polygon") || !strings.Contains(html, "uncorrected") {
		t.Error("the section has no band or no uncorrected series")
	}

	regression := must(estimateFiles(t, estimates.Options{Covariates: []string{"party"}}, "label", labelFirst(2000)))
	assertCovers(t, must(regression.BuildRegressionTable(stage.Env{}, false)), -0.3, 0.08, "positive", "party=Red")
	assertCovers(t, must(regression.BuildRegressionTable(stage.Env{}, true)), math.Log(0.25), 0.4, "positive", "party=Red")

	byAsset := must(estimateFiles(t, estimates.Options{By: "asset"}, "label", labelFirst(2000))).Table()
	if findRow(t, byAsset, "AAA")["n"] != 20_000 || findRow(t, byAsset, "RED")["n"] != findRow(t, byParty.Table(), "Red")["n"] {
		t.Errorf("by asset: %v", byAsset.Rows)
	}
}

func TestItemsAfterASmallSampleAreLeftOut(t *testing.T) {
	labelCount, earlyCount := 0, 0
	result := must(estimateFiles(t, estimates.Options{}, "label", func(p post) string {
		if p.date.Month() > 5 {
			return ""
		}
		earlyCount++
		if labelCount == 40 {
			return ""
		}
		labelCount++
		return p.label
	}))
	if itemCount := findRow(t, result.Table(), "all")["n"].(int); itemCount > earlyCount || itemCount < earlyCount*8/10 {
		t.Errorf("the estimate is of %d items, expected about the %d of the sampled months", itemCount, earlyCount)
	}
}

func TestNumericCovariatesAreReadInAnyNotation(t *testing.T) {
	posts := simulatePosts()[:1000]
	regress := func(decimalMark string, cells ...string) (report.Table, error) {
		content := "item;income;prediction;label\n"
		for _, p := range posts {
			content += fmt.Sprintf("%d;%s;%s;%s\n", p.index, cells[p.index%len(cells)], p.prediction, labelFirst(300)(p))
		}
		o := estimates.Options{Covariates: []string{"income"}, DecimalMark: decimalMark}
		data := must(estimates.LoadFiles(t.Context(), stage.Env{}, writeFile(t, content), estimates.FileOptions{Columns: o.ListColumns()}))
		return must(estimates.Estimate(stage.Env{}, data, o)).BuildRegressionTable(stage.Env{}, false)
	}
	expected := findRow(t, must(regress("", "900", "1250", "2500", "")), "positive", "income")
	for _, cells := range [][]string{
		{"", "900", "1250", "2500", "NA"}, {"", "900.0", "1250.0", "2500.0", "nan"}, {"", "900,0", "1.250", "2500,00", "#N/A"},
		{"", "$900", "$1,250.00", "$2.5K", "-"}, {".", "900", "1,250", "2,500", ""}, {",", "900", "1.250", "2.500", ""},
	} {
		if actual := findRow(t, must(regress(cells[0], cells[1:]...)), "positive", "income"); !maps.Equal(actual, expected) {
			t.Errorf("%q: got %v, expected %v", cells, actual, expected)
		}
	}
	for _, cell := range []string{"1,250", "1.250"} {
		if _, err := regress("", "900", cell); err == nil || !strings.Contains(err.Error(), "may be 1.25 or 1250") {
			t.Errorf("%s: got %v", cell, err)
		}
	}
	findRow(t, must(regress("", "EU", "NA", "3")), "positive", "income=NA")
	findRow(t, must(regress("", "None", "1", "2")), "positive", "income=None")
}

func TestOnlyRandomLabelsCountWithTheirWeights(t *testing.T) {
	probabilities := map[string]float64{"Red": 0.05, "Blue": 0.5}
	isSampled := func(p post) bool { return float64(p.index) < 20_000*probabilities[p.party] }
	declared := must(estimateFiles(t, estimates.Options{}, "label,sample,inclusion_probability", func(p post) string {
		if isSampled(p) {
			return fmt.Sprint(p.label, ",random,", probabilities[p.party])
		} else if p.label == "positive" {
			return "positive,active,"
		}
		return ""
	}))
	assertCovers(t, declared.Table(), 0.26, 0.05, "all", "positive")
	undeclared := must(estimateFiles(t, estimates.Options{By: "party"}, "label", func(p post) string {
		return map[bool]string{true: p.label}[isSampled(p)]
	}))
	assertCovers(t, undeclared.Table(), 0.26, 0.05, "all", "positive")
}

func TestGroupsWithoutEnoughLabelsGetNoEstimate(t *testing.T) {
	result := must(estimateFiles(t, estimates.Options{By: "quarter"}, "label", func(p post) string {
		return map[bool]string{true: p.label}[p.index < 2000 && p.date.Month() <= 6]
	}))
	all, late := findRow(t, result.Table(), "all"), findRow(t, result.Table(), "2025-Q4")
	if all["n"].(int) > 11_500 || !math.IsNaN(late["estimate"].(float64)) || late["n"].(int) < 3000 ||
		!strings.Contains(strings.Join(result.Summarize(), " "), "2 groups: 2025-Q3, 2025-Q4") {
		t.Errorf("got %v, %v and %q", all, late, result.Summarize())
	}
}

func TestLabelSpellingsGiveTheSameEstimates(t *testing.T) {
	expected := must(estimateFiles(t, estimates.Options{}, "label", labelFirst(200))).Table().Rows
	for _, names := range [][2]string{{"Negative", "POSITIVE"}, {"-2", "1"}, {"bearish", "bullish"}} {
		actual := must(estimateFiles(t, estimates.Options{}, "label", func(p post) string {
			return map[string]string{"negative": names[0], "positive": names[1]}[labelFirst(200)(p)]
		})).Table().Rows
		if fmt.Sprint(actual) != fmt.Sprint(expected) {
			t.Errorf("%v: got %v, expected %v", names, actual, expected)
		}
	}
}

func TestUnusableLabelsAreRejected(t *testing.T) {
	for expected, formatLabel := range map[string]func(post) string{
		"none of the classes": func(p post) string { return fmt.Sprint(len(p.party) - 3) },
		"an estimate needs":   labelFirst(9),
		"has two labels":      func(p post) string { return fmt.Sprintf("positive\n%d,negative", p.index) },
	} {
		if _, err := estimateFiles(t, estimates.Options{}, "label", formatLabel); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("got %v, expected %q", err, expected)
		}
	}
}

func TestOneColumnOfProbabilitiesPredictsBothClasses(t *testing.T) {
	content := "prediction,label\n" + strings.Repeat("0.9,1\n0.2,0\n0.2,0\n0.2,0\n", 25) + strings.Repeat("0.9,\n0.2,\n,\n", 450)
	data := must(estimates.LoadFiles(t.Context(), stage.Env{}, writeFile(t, content), estimates.FileOptions{}))
	table := must(estimates.Estimate(stage.Env{}, data, estimates.Options{})).Table()
	zero, one := findRow(t, table, "all", "0"), findRow(t, table, "all", "1")
	if one["n"] != 1000 || math.Abs(one["uncorrected"].(float64)-0.475) > 1e-9 || one["estimate"].(float64) < 0.4 ||
		math.Abs(zero["estimate"].(float64)+one["estimate"].(float64)-1) > 1e-6 {
		t.Errorf("got %v", table.Rows)
	}
}

func TestPostRepeatedForEachAssetIsOneItem(t *testing.T) {
	repeated, joined, labels := "item,ticker,label\n", "item,ticker,label\n", "item,label\n"
	for i := range 60 {
		class := []string{"negative", "positive"}[i%2]
		repeated += fmt.Sprintf("%d,AAA,%s\n", i, class)
		assets := "AAA"
		if class == "positive" {
			repeated += fmt.Sprintf("%d,BBB,%s\n", i, class)
			assets = "AAA;BBB"
		}
		joined += fmt.Sprintf("%d,%s,%s\n", i, assets, class)
		if i < 30 {
			labels += fmt.Sprintf("%d,%s\n", i, class)
		}
	}
	estimateByAsset := func(predictions string) report.Table {
		options := estimates.FileOptions{Labels: writeFile(t, labels), Columns: []string{estimates.AssetColumn}}
		data := must(estimates.LoadFiles(t.Context(), stage.Env{}, writeFile(t, predictions), options))
		return must(estimates.Estimate(stage.Env{}, data, estimates.Options{By: estimates.AssetColumn})).Table()
	}
	actual, expected := estimateByAsset(repeated), estimateByAsset(joined)
	if fmt.Sprint(actual.Rows) != fmt.Sprint(expected.Rows) {
		t.Errorf("got %v, expected %v", actual.Rows, expected.Rows)
	}
	for group, itemCount := range map[string]int{"all": 60, "AAA": 60, "BBB": 30} {
		if row := findRow(t, actual, group, "positive"); row["n"] != itemCount {
			t.Errorf("got %v, expected n = %d", row, itemCount)
		}
	}
}

func TestOffScaleLabelsDoNotPreventConversionOfNumericLabels(t *testing.T) {
	// The off-scale class may or may not be among the predictions.
	for _, prediction := range []string{"Cannot tell", "neutral"} {
		content := "prediction,label\n" + strings.Repeat("negative,-1\nneutral,0\npositive,1\n"+prediction+",Cannot tell\n", 25)
		data := must(estimates.LoadFiles(t.Context(), stage.Env{}, writeFile(t, content), estimates.FileOptions{}))
		if expected := []string{"Cannot tell", "negative", "neutral", "positive"}; !slices.Equal(data.Classes, expected) {
			t.Fatalf("got the classes %q, expected %q", data.Classes, expected)
		}
		assertCovers(t, must(estimates.Estimate(stage.Env{}, data, estimates.Options{})).Table(), 0.25, 0.25, "all", "positive")
	}
}

func TestSharedOffScaleClassDoesNotHideUnmatchedLabels(t *testing.T) {
	content := "prediction,label\n" + strings.Repeat("Low,1\nHigh,2\nCannot tell,Cannot tell\n", 25)
	_, err := estimates.LoadFiles(t.Context(), stage.Env{}, writeFile(t, content), estimates.FileOptions{})
	if expected := "the labels (1, 2) are none of the classes"; err == nil || !strings.Contains(err.Error(), expected) {
		t.Errorf("got %v, expected %q", err, expected)
	}
}
