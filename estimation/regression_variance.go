package estimation

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"
)

// gradientMoments holds the loss gradients, multiplied by the inverse Hessian and centred. Each is an item's influence
// on the coefficients.
type gradientMoments struct {
	regressionData
	ofLabels, ofPredictions *mat.Dense // one row per label
	predictionVariances     []float64  // over all items, per coefficient
}

// computeMoments evaluates the gradients at coefficients. The Hessian is that of all items if usesUnlabelled is true.
func (d regressionData) computeMoments(coefficients []float64, usesUnlabelled bool) (gradientMoments, error) {
	rows, size := d.weighRows(1, 0, 0), len(coefficients)
	if usesUnlabelled {
		labelledFraction := float64(len(d.labels)) / float64(len(d.predictions))
		rows = d.weighRows(0, labelledFraction, 1-labelledFraction)
	}
	_, inverseHessian, err := d.differentiate(rows, coefficients)
	if err != nil {
		return gradientMoments{}, err
	}
	inverse := mat.DenseCopyOf(inverseHessian)
	setInfluence := func(influence []float64, index int, outcome float64) {
		mean, _ := d.predictMean(index, coefficients)
		d.multiplyRow(influence, index, mean-outcome, inverse)
	}
	m := gradientMoments{d, mat.NewDense(len(d.labels), size, nil), mat.NewDense(len(d.labels), size, nil), make([]float64, size)}
	for j, label := range d.labels {
		setInfluence(m.ofLabels.RawRowView(j), label.Index, label.Value)
		setInfluence(m.ofPredictions.RawRowView(j), label.Index, d.predictions[label.Index])
	}
	centreColumns(m.ofLabels, d.labelWeights)
	centreColumns(m.ofPredictions, d.labelWeights)
	influence, means, itemCount := make([]float64, size), make([]float64, size), float64(len(d.predictions))
	for i, prediction := range d.predictions {
		setInfluence(influence, i, prediction)
		for k, value := range influence {
			means[k] += value / itemCount
			m.predictionVariances[k] += value * value / itemCount
		}
	}
	for k, mean := range means {
		m.predictionVariances[k] -= mean * mean
	}
	return m, nil
}

// multiplyRow sets product to scale × the covariates of the item at index × matrix.
func (d regressionData) multiplyRow(product []float64, index int, scale float64, matrix *mat.Dense) {
	clear(product)
	for k, x := range d.covariates.RawRowView(index) {
		if x != 0 {
			floats.AddScaled(product, scale*x, matrix.RawRowView(k))
		}
	}
}

// centreColumns subtracts the weighted mean row from each row of matrix. weights sum to 1.
func centreColumns(matrix *mat.Dense, weights []float64) {
	means := make([]float64, matrix.RawMatrix().Cols)
	for j, weight := range weights {
		floats.AddScaled(means, weight, matrix.RawRowView(j))
	}
	for j := range weights {
		floats.Sub(matrix.RawRowView(j), means)
	}
}

func (d regressionData) getUnlabelledFraction() float64 {
	return 1 - float64(len(d.labels))/float64(len(d.predictions))
}

// rescaleLambda converts lambda, the weight of the unlabelled items' mean, to the weight of the mean of all items.
func (d regressionData) rescaleLambda(lambda float64) float64 {
	if lambda == 0 {
		return 0
	}
	return lambda / d.getUnlabelledFraction()
}

// tuneLambda returns the λ from 0 to 1 that minimizes the sum of the coefficients' variances.
func (m gradientMoments) tuneLambda() float64 {
	var covariance float64
	for j, weight := range m.labelWeights {
		covariance += weight * floats.Dot(m.ofLabels.RawRowView(j), m.ofPredictions.RawRowView(j))
	}
	if variance := floats.Sum(m.predictionVariances); variance > 0 {
		return max(0, min(1, m.getUnlabelledFraction()*covariance/variance))
	}
	return 0
}

// pooledVariance is a coefficient's variance if all labels have the same residual variance.
type pooledVariance struct {
	value      float64
	labelCount float64 // the effective number of labels that determine the coefficient
}

// computePooledVariances returns one pooledVariance for each of coefficients.
func (d regressionData) computePooledVariances(coefficients []float64, lambda float64) ([]pooledVariance, error) {
	_, inverseHessian, err := d.differentiate(d.weighRows(1, 0, 0), coefficients)
	if err != nil {
		return nil, err
	}
	inverse, beta := mat.DenseCopyOf(inverseHessian), d.rescaleLambda(lambda)
	loadings, sums := make([]float64, len(coefficients)), make([]influenceSums, len(coefficients))
	var squaredResiduals, derivatives float64
	for j, label := range d.labels {
		mean, derivative := d.predictMean(label.Index, coefficients)
		residual := label.Value - mean - beta*(d.predictions[label.Index]-mean)
		squaredResiduals += residual * residual
		derivatives += derivative
		d.multiplyRow(loadings, label.Index, d.labelWeights[j]*math.Sqrt(derivative), inverse)
		for k, loading := range loadings {
			sums[k].add(loading)
		}
	}
	variances := make([]pooledVariance, len(sums))
	for k, sum := range sums {
		variances[k] = pooledVariance{sum.squares * squaredResiduals / derivatives, sum.countEvents()}
	}
	return variances, nil
}

// buildCoefficient returns the sandwich interval of coefficient k, whose estimate is value. Its t distribution has
// Satterthwaite's degrees of freedom, which are few if few labels account for the variance. If few labels determine the
// coefficient, as for a rare category, their residuals may all be near zero, so the variance is raised towards pooled.
func (m gradientMoments) buildCoefficient(k int, value, lambda, level float64, pooled pooledVariance) (Coefficient, error) {
	labelCount, itemCount, beta := float64(len(m.labels)), float64(len(m.predictions)), m.rescaleLambda(lambda)
	var sums influenceSums
	var crossTerm float64
	for j, weight := range m.labelWeights {
		influence := weight * (m.ofLabels.At(j, k) - beta*m.ofPredictions.At(j, k))
		sums.add(influence)
		crossTerm += influence * m.ofPredictions.At(j, k)
	}
	variance := sums.squares + beta*(2*crossTerm+beta*m.predictionVariances[k])/itemCount
	variance += computeCorrectionWeight(pooled.labelCount, continuityHalfEventCount) * max(0, pooled.value-sums.squares)
	if !(variance > 1e-24*value*value) {
		return Coefficient{}, invalidf("%w: the labels do not vary around the fit, so they give no interval", ErrTooFewLabels)
	}
	eventCount := min(sums.countEvents(), pooled.labelCount)
	correctionWeight := computeCorrectionWeight(eventCount, continuityHalfEventCount)
	lostCount := 1 + correctionWeight*float64(len(m.predictionVariances))
	standardError := math.Sqrt(variance * labelCount / (labelCount - lostCount))
	degreesOfFreedom := max(1, eventCount/correctionWeight)
	halfWidth := computeCriticalValue(level, degreesOfFreedom) * standardError
	return Coefficient{
		Interval: Interval{value, value - halfWidth, value + halfWidth}, StandardError: standardError,
		P: 2 * distuv.StudentsT{Sigma: 1, Nu: degreesOfFreedom}.Survival(math.Abs(value)/standardError),
	}, nil
}
