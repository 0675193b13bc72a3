package models

import (
	"math"
	"slices"
)

// calibrationBins is the number of equal-width confidence bins of the calibration error.
const calibrationBins = 10

// Scores holds classification metrics.
type Scores struct {
	N        int     `json:"n"`
	Accuracy float64 `json:"accuracy"`
	// Low and High bound the accuracy's 95% Wilson interval, which allows for duplicate texts.
	Low  float64 `json:"accuracy_low"`
	High float64 `json:"accuracy_high"`
	// MacroF1 is the mean F1 of the classes that occur as a label or a prediction.
	MacroF1 float64 `json:"macro_f1"`
	// Baseline is the accuracy of always predicting the majority class.
	Baseline float64 `json:"baseline"`
	LogLoss  float64 `json:"log_loss"`
	// CalibrationError is the expected calibration error over calibrationBins confidence bins.
	CalibrationError float64 `json:"calibration_error"`
	// Confusion[i][j] counts the examples with label i and prediction j.
	Confusion [][]int `json:"confusion"`
}

// ClassScores holds the metrics of one class. A ratio with a zero denominator is 0.
type ClassScores struct {
	Precision, Recall, F1 float64
	Labelled, Predicted   int
}

// Score compares predictions with the labels of the examples that were tested and not targeted.
func Score(data *Dataset, predictions OutOfFold) Scores {
	s := Scores{Confusion: make([][]int, len(data.Classes))}
	for k := range s.Confusion {
		s.Confusion[k] = make([]int, len(data.Classes))
	}
	var gaps [calibrationBins + 1]float64
	var outcomes []uint64
	for row, p := range predictions {
		example := &data.Examples[row]
		if p == nil || example.Targeted {
			continue
		}
		predicted := ArgMax(p)
		bin := int(calibrationBins * p[predicted])
		s.N++
		s.Confusion[example.Class][predicted]++
		s.LogLoss -= math.Log(max(p[example.Class], 1e-15))
		gaps[bin] += p[predicted]
		key := uint64(row)
		if example.Text != "" {
			key = computeDuplicateKey(example.Text)
		}
		outcomes = append(outcomes, key<<1)
		if predicted == example.Class {
			outcomes[s.N-1]++
			s.Accuracy++
			gaps[bin]--
		}
	}
	if s.N == 0 {
		return s
	}
	n := float64(s.N)
	s.Accuracy, s.LogLoss = s.Accuracy/n, s.LogLoss/n
	s.Low, s.High = computeWilsonInterval(s.Accuracy, countEffectiveTexts(outcomes, s.Accuracy))
	for _, gap := range gaps {
		s.CalibrationError += math.Abs(gap) / n
	}
	presentClasses := slices.DeleteFunc(s.ByClass(), func(c ClassScores) bool { return c.Labelled+c.Predicted == 0 })
	for _, c := range presentClasses {
		s.MacroF1 += c.F1
		s.Baseline = max(s.Baseline, float64(c.Labelled)/n)
	}
	s.MacroF1 /= float64(len(presentClasses))
	return s
}

// countEffectiveTexts returns the number of independent texts that would measure accuracy as precisely as outcomes, in
// which duplicates tend to be right or wrong together. An outcome is a duplicate key followed by one bit, set if the
// prediction is right. It sorts outcomes.
func countEffectiveTexts(outcomes []uint64, accuracy float64) float64 {
	slices.Sort(outcomes)
	var groupCount, groupError, variance float64
	for i, outcome := range outcomes {
		groupError += float64(outcome&1) - accuracy
		if i+1 == len(outcomes) || outcomes[i+1]>>1 != outcome>>1 {
			groupCount, variance, groupError = groupCount+1, variance+groupError*groupError, 0
		}
	}
	textCount := float64(len(outcomes))
	if variance == 0 || groupCount == textCount {
		return groupCount
	}
	return min(textCount, textCount*textCount*accuracy*(1-accuracy)/variance)
}

// ByClass returns the scores of each class.
func (s Scores) ByClass() []ClassScores {
	classes := make([]ClassScores, len(s.Confusion))
	for k := range classes {
		c, truePositives := &classes[k], float64(s.Confusion[k][k])
		for other := range classes {
			c.Labelled += s.Confusion[k][other]
			c.Predicted += s.Confusion[other][k]
		}
		if truePositives > 0 {
			c.Precision, c.Recall = truePositives/float64(c.Predicted), truePositives/float64(c.Labelled)
			c.F1 = 2 * truePositives / float64(c.Labelled+c.Predicted)
		}
	}
	return classes
}

// computeWilsonInterval returns the 95% score interval of a proportion p of n trials (Wilson 1927).
func computeWilsonInterval(p, n float64) (low, high float64) {
	const z = 1.959963984540054
	centre, halfWidth := p+z*z/(2*n), z*math.Sqrt(p*(1-p)/n+z*z/(4*n*n))
	return max(0, (centre-halfWidth)/(1+z*z/n)), min(1, (centre+halfWidth)/(1+z*z/n))
}
