package estimates

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"hearsay/estimation"
	"hearsay/internal/report"
	"hearsay/internal/stage"
)

// sampleDesign holds the weighted labels of a Data, and the population that they represent.
type sampleDesign struct {
	*Data
	zone        *time.Location
	weighted    []estimation.Label
	isUnsampled []bool // by item: no label represents it
	notes       []string

	ignoresPredictions bool // the items as a whole fail [Data.hasEvenCoverage]
}

// newSampleDesign checks the labels' weights against the item counts by channel, by each of columns and by time.
// The sample may have been stratified, or drawn before some items were collected.
func (d *Data) newSampleDesign(env stage.Env, zone *time.Location, columns []string) (*sampleDesign, error) {
	s := &sampleDesign{Data: d, zone: zone, weighted: slices.Clone(d.labels), isUnsampled: make([]bool, len(d.predicted))}
	columns = slices.Compact(slices.Concat([]string{channelColumn}, columns))
	if d.hasTimes() && !slices.Contains(columns, "month") {
		columns = append(columns, "month")
	}
	for _, column := range columns {
		values, _, err := d.findFactor(column, zone)
		if err != nil {
			return nil, err
		}
		if s.calibrate(column, values) {
			s.notes = append(s.notes, fmt.Sprintf("The sample is not proportional by %s, so its labels were weighted by that.", column))
		}
	}
	s.calibrate("period", s.buildLabelledRangeFactor())
	s.checkCoverage()
	for _, note := range s.notes {
		env.Notef("%s", note)
	}
	return s, nil
}

// buildLabelledRangeFactor separates the items before the first labelled one and those after the last. Their months may
// each be too small for a lack of labels to be significant.
func (s *sampleDesign) buildLabelledRangeFactor() *factor {
	first, last := int64(math.MaxInt64), int64(noTime)
	for _, label := range s.labels {
		if seconds := s.times[label.Index]; seconds != noTime {
			first, last = min(first, seconds), max(last, seconds)
		}
	}
	formatDate := func(seconds int64) string { return time.Unix(seconds, 0).UTC().Format(time.DateOnly) }
	ranges := &factor{names: []string{"", "up to " + formatDate(first), "from " + formatDate(last)}, codes: make([]int32, len(s.times))}
	for i, seconds := range s.times {
		switch {
		case seconds == noTime || last == noTime:
		case seconds < first:
			ranges.codes[i] = 1
		case seconds > last:
			ranges.codes[i] = 2
		}
	}
	return ranges
}

// calibrate applies [estimation.Calibrate] to the strata in values, and leaves out the items of those that were not sampled.
func (s *sampleDesign) calibrate(column string, values *factor) (isRescaled bool) {
	strata := slices.Clone(values.codes)
	for i, isUnsampled := range s.isUnsampled {
		if isUnsampled {
			strata[i] = -1
		}
	}
	isRescaled, unsampled := estimation.Calibrate(s.weighted, strata, len(values.names))
	if unsampled == nil {
		return isRescaled
	}
	var names []string
	isUnsampledStratum, itemCount := make([]bool, len(values.names)), 0
	for _, stratum := range unsampled {
		names, isUnsampledStratum[stratum] = append(names, cmp.Or(values.names[stratum], blankGroup)), true
	}
	for i, stratum := range strata {
		if stratum >= 0 && isUnsampledStratum[stratum] {
			s.isUnsampled[i] = true
			itemCount++
		}
	}
	slices.Sort(names)
	s.notes = append(s.notes, fmt.Sprintf("The estimates leave out %s, because no label was sampled from their %s: %s.",
		report.FormatPlural(itemCount, "item"), column, report.JoinTruncated(names)))
	return isRescaled
}
