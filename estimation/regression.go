package estimation

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

const (
	tuningIterations    = 3
	maxNewtonIterations = 30
	// maxConditionNumber applies to the Hessian after its diagonal is scaled to 1.
	maxConditionNumber = 1e11
	// minLogisticEvents is the minimum number of labels of each outcome in a logistic regression.
	minLogisticEvents = 5
)

// RegressionOptions configures [Regress].
type RegressionOptions struct {
	Level    float64 // zero for DefaultLevel
	Logistic bool    // labels and predictions are from 0 to 1, and the coefficients are log odds
}

// Coefficient is the estimate of one regression coefficient.
type Coefficient struct {
	Interval
	StandardError float64
	P             float64 // two-sided, for the null hypothesis that the coefficient is zero
}

// Regression is the result of [Regress].
type Regression struct {
	Coefficients     []Coefficient // one per column of the covariates
	PredictionWeight float64       // λ of PPI++, from 0 to 1
}

// regressionData holds the inputs of [Regress].
type regressionData struct {
	covariates   *mat.Dense
	predictions  []float64
	labels       []Label
	labelWeights []float64 // sum to 1
	isLogistic   bool
}

// weightedRows yields the terms of a loss function: the item's index, its outcome and its weight, which may be negative.
type weightedRows func(visit func(index int, outcome, weight float64))

// Regress estimates the coefficients that regressing every item's label on covariates would give. covariates has one
// row per prediction, and needs a column of ones for an intercept. With equal weights, the result is that of ppi_py's
// ppi_ols_ci or ppi_logistic_ci, with wider intervals where few labels determine a coefficient.
func Regress(covariates *mat.Dense, predictions []float64, labels []Label, o RegressionOptions) (Regression, error) {
	level, err := resolveLevel(o.Level)
	if err != nil {
		return Regression{}, err
	}
	d := regressionData{covariates: covariates, predictions: predictions, labels: labels, isLogistic: o.Logistic}
	d.labelWeights, err = normalizeWeights(predictions, labels)
	if err != nil {
		return Regression{}, err
	}
	if err := d.validate(); err != nil {
		return Regression{}, err
	}
	coefficients, err := d.minimize(d.weighRows(1, 0, 0), nil)
	if err != nil {
		return Regression{}, err
	}
	lambda := 0.0
	for i := 0; i < tuningIterations && len(labels) < len(predictions); i++ {
		moments, err := d.computeMoments(coefficients, true)
		if err != nil {
			return Regression{}, err
		}
		lambda = moments.tuneLambda()
		coefficients, err = d.solve(lambda, coefficients)
		if err != nil {
			return Regression{}, err
		}
	}
	moments, err := d.computeMoments(coefficients, lambda > 0)
	if err != nil {
		return Regression{}, err
	}
	pooled, err := d.computePooledVariances(coefficients, lambda)
	if err != nil {
		return Regression{}, err
	}
	result := Regression{PredictionWeight: lambda}
	for k, value := range coefficients {
		coefficient, err := moments.buildCoefficient(k, value, lambda, level, pooled[k])
		if err != nil {
			return Regression{}, err
		}
		result.Coefficients = append(result.Coefficients, coefficient)
	}
	return result, nil
}

func (d regressionData) validate() error {
	rowCount, columnCount := d.covariates.Dims()
	if rowCount != len(d.predictions) {
		return invalidf("the covariates have %d rows, but there are %d predictions", rowCount, len(d.predictions))
	}
	if !isFinite(mat.Sum(d.covariates)) {
		return invalidf("the covariates contain a value that is not a finite number")
	}
	if required := MinLabels * columnCount; len(d.labels) < required {
		return invalidf("%w: %d, and %d coefficients need %d", ErrTooFewLabels, len(d.labels), columnCount, required)
	}
	if !d.isLogistic {
		return nil
	}
	values := make([]float64, len(d.labels))
	for j, label := range d.labels {
		values[j] = label.Value
	}
	if min(floats.Min(values), floats.Min(d.predictions)) < 0 || max(floats.Max(values), floats.Max(d.predictions)) > 1 {
		return invalidf("a logistic regression needs labels and predictions from 0 to 1")
	}
	if eventCount := min(floats.Sum(values), float64(len(values))-floats.Sum(values)); eventCount < minLogisticEvents {
		return invalidf("%w: the rarer outcome has %g, and a logistic regression needs %d", ErrTooFewLabels, eventCount, minLogisticEvents)
	}
	return nil
}

// weighRows returns the sum of three weighted mean losses: of the labels, of the labelled items' predictions and of
// the unlabelled items' predictions. The last is all items less the weighted sample, so it stays representative of all
// items under unequal inclusion probabilities.
func (d regressionData) weighRows(labelFactor, sampledFactor, unlabelledFactor float64) weightedRows {
	return func(visit func(int, float64, float64)) {
		labelCount, itemWeight := float64(len(d.labels)), 0.0
		if unlabelledFactor != 0 {
			itemWeight = unlabelledFactor / (float64(len(d.predictions)) - labelCount)
			for i, prediction := range d.predictions {
				visit(i, prediction, itemWeight)
			}
		}
		for j, label := range d.labels {
			visit(label.Index, label.Value, labelFactor*d.labelWeights[j])
			visit(label.Index, d.predictions[label.Index], (sampledFactor-itemWeight*labelCount)*d.labelWeights[j])
		}
	}
}

// solve returns the coefficients for lambda. start initializes the optimizer.
func (d regressionData) solve(lambda float64, start []float64) ([]float64, error) {
	if d.isLogistic || lambda == 0 {
		return d.minimize(d.weighRows(1, -lambda, lambda), start)
	}
	// Separate least-squares fits, as in ppi_py: labels + lambda × (unlabelled predictions - sampled predictions).
	coefficients := make([]float64, len(start))
	factors := []float64{1, -lambda, lambda}
	for i, rows := range []weightedRows{d.weighRows(1, 0, 0), d.weighRows(0, 1, 0), d.weighRows(0, 0, 1)} {
		fit, err := d.minimize(rows, nil)
		if err != nil {
			return nil, err
		}
		floats.AddScaled(coefficients, factors[i], fit)
	}
	return coefficients, nil
}

// predictMean returns the fitted mean of the item at index, and its derivative with respect to the linear predictor.
func (d regressionData) predictMean(index int, coefficients []float64) (mean, derivative float64) {
	mean = floats.Dot(d.covariates.RawRowView(index), coefficients)
	if !d.isLogistic {
		return mean, 1
	}
	mean = 1 / (1 + math.Exp(-mean))
	return mean, mean * (1 - mean)
}

// differentiate returns the gradient and the inverse Hessian of the loss of rows at coefficients.
func (d regressionData) differentiate(rows weightedRows, coefficients []float64) (*mat.VecDense, *mat.SymDense, error) {
	size := len(coefficients)
	gradient, hessian := make([]float64, size), make([]float64, size*size)
	rows(func(index int, outcome, weight float64) {
		mean, derivative := d.predictMean(index, coefficients)
		row := d.covariates.RawRowView(index)
		for k, x := range row {
			if x != 0 {
				gradient[k] += weight * (mean - outcome) * x
				floats.AddScaled(hessian[k*size+k:(k+1)*size], weight*derivative*x, row[k:])
			}
		}
	})
	inverse, ok := invertScaled(mat.NewSymDense(size, hessian))
	if !ok {
		return nil, nil, invalidf("the labelled items do not determine every coefficient: a covariate is constant among them, " +
			"is a combination of others, or separates the outcomes")
	}
	return mat.NewVecDense(size, gradient), inverse, nil
}

// invertScaled inverts a positive definite matrix, which it overwrites. It scales the diagonal to 1 first, so that the
// test for singularity does not depend on the covariates' units.
func invertScaled(matrix *mat.SymDense) (inverse *mat.SymDense, ok bool) {
	scales := make([]float64, matrix.SymmetricDim())
	for k := range scales {
		scales[k] = 1 / math.Sqrt(matrix.At(k, k))
	}
	rescale := func(target *mat.SymDense) {
		for k := range scales {
			for l := k; l < len(scales); l++ {
				target.SetSym(k, l, target.At(k, l)*scales[k]*scales[l])
			}
		}
	}
	rescale(matrix)
	var cholesky mat.Cholesky
	inverse = new(mat.SymDense)
	if !isFinite(floats.Sum(scales)) || !cholesky.Factorize(matrix) || cholesky.Cond() > maxConditionNumber ||
		cholesky.InverseTo(inverse) != nil {
		return nil, false
	}
	rescale(inverse)
	return inverse, true
}

// minimize returns the coefficients that minimize the loss of rows, by Newton's method from start (nil for zeros).
func (d regressionData) minimize(rows weightedRows, start []float64) ([]float64, error) {
	const tolerance = 1e-16 // on the Newton decrement, which does not depend on the covariates' units
	coefficients := make([]float64, d.covariates.RawMatrix().Cols)
	copy(coefficients, start)
	for range maxNewtonIterations {
		gradient, inverseHessian, err := d.differentiate(rows, coefficients)
		if err != nil {
			return nil, err
		}
		var step mat.VecDense
		step.MulVec(inverseHessian, gradient)
		floats.Sub(coefficients, step.RawVector().Data)
		if !d.isLogistic || mat.Dot(&step, gradient) < tolerance {
			return coefficients, nil
		}
	}
	return nil, invalidf("the logistic regression did not converge in %d iterations: a covariate separates the labelled outcomes",
		maxNewtonIterations)
}
