package linear

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/optimize"

	"hearsay/models"
)

const (
	// Above maxNewtonFeatures features, or maxNewtonWeights weights, L-BFGS replaces Newton's method.
	maxNewtonFeatures, maxNewtonWeights = 256, 2048
	// lbfgsTolerance is the gradient norm, relative to the initial one, at which L-BFGS stops.
	lbfgsTolerance     = 1e-3
	maxLBFGSIterations = 500
)

// FitStandardised is [FitDense] on features standardised to mean 0 and standard deviation 1; deviations are floored at
// 0.001. The returned model takes unstandardised features.
func FitStandardised[F float32 | float64](x [][]F, class []int, weight []float64, classes int, c float64) Dense {
	n, width := float64(len(x)), len(x[0])
	means, deviations, scaled := make([]float64, width), make([]float64, width), models.NewMatrix(len(x), width)
	for _, row := range x {
		for j, v := range row {
			means[j] += float64(v) / n
		}
	}
	for i, row := range x {
		for j, v := range row {
			scaled[i][j] = float64(v) - means[j]
			deviations[j] += scaled[i][j] * scaled[i][j] / n
		}
	}
	for j := range deviations {
		deviations[j] = max(math.Sqrt(deviations[j]), 1e-3)
	}
	for _, row := range scaled {
		floats.Div(row, deviations)
	}
	fit := FitDense
	if width > maxNewtonFeatures || width*classes > maxNewtonWeights {
		fit = fitLBFGS
	}
	dense := fit(scaled, class, weight, classes, c)
	for j := range means {
		for _, w := range dense.Weights {
			w[j] /= deviations[j]
		}
		for k := range dense.Bias {
			dense.Bias[k] -= dense.Weight(k, j) * means[j]
		}
	}
	return dense
}

// fitLBFGS minimises the objective of [FitDense] by L-BFGS with a loose tolerance. On many correlated features, such
// as an encoder's, it needs far fewer passes than Newton's method.
func fitLBFGS(x [][]float64, class []int, weight []float64, classes int, c float64) Dense {
	rows, width := countOutputs(classes), len(x[0])
	gradient, z := make([]float64, rows*(width+1)), make([]float64, classes)
	skipped := classes - rows // the first of two classes has the logit zero
	objective := func(w []float64) float64 {
		copy(gradient, w[:rows*width])
		clear(gradient[rows*width:])
		value := floats.Dot(gradient, gradient) / 2
		for i, row := range x {
			z[0] = 0
			for k := range rows {
				z[skipped+k] = floats.Dot(row, w[k*width:][:width]) + w[rows*width+k]
			}
			trueLogit, cost := z[class[i]], c*weight[i]
			value += cost * (models.Softmax(z) - trueLogit)
			z[class[i]]--
			for k, residual := range z[skipped:] {
				floats.AddScaled(gradient[k*width:][:width], cost*residual, row)
				gradient[rows*width+k] += cost * residual
			}
		}
		return value
	}
	w := make([]float64, len(gradient))
	objective(w)
	// Gonum requests the gradient right after the value at the same point. For any termination status, result holds
	// the best point found.
	result, err := optimize.Minimize(optimize.Problem{Func: objective, Grad: func(into, _ []float64) { copy(into, gradient) }}, w,
		&optimize.Settings{GradientThreshold: lbfgsTolerance * floats.Norm(gradient, math.Inf(1)), MajorIterations: maxLBFGSIterations},
		&optimize.LBFGS{Store: 30})
	if result != nil {
		w = result.X
	}
	converged := err == nil && result.Status != optimize.IterationLimit
	return Dense{newHead(slices.Collect(slices.Chunk(w[:rows*width], width)), w[rows*width:], converged)}
}
