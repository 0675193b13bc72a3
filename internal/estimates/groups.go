package estimates

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"hearsay/annotation"
	"hearsay/estimation"
)

const (
	allGroup      = "all"
	blankGroup    = "(blank)"
	channelColumn = "channel"
	// AssetColumn is the column whose cells list an item's assets, as [annotation.ParseAssetNames] reads them.
	AssetColumn = "asset"

	secondsPerDay = 24 * 60 * 60
	// maxGroups bounds the output of a column that identifies items instead of grouping them.
	maxGroups = 100_000
)

// Periods lists the calendar periods that items can be grouped by, from the shortest.
var Periods = []string{"day", "week", "month", "quarter", "year"}

var daysPerPeriod = map[string]float64{"day": 1, "week": 7, "month": 365.25 / 12, "quarter": 365.25 / 4, "year": 365.25}

// group is a subset of the items.
type group struct {
	name    string
	start   time.Time          // of a period; otherwise zero
	indexes []int32            // in Data, ascending
	labels  []estimation.Label // Index refers to indexes, and Value to Data.Classes
}

// findPeriod returns the name and the first day of the period that contains date.
func findPeriod(date time.Time, period string) (string, time.Time) {
	year, month, _ := date.Date()
	switch period {
	case "week":
		date = date.AddDate(0, 0, -(int(date.Weekday())+6)%7)
	case "month":
		return date.Format("2006-01"), time.Date(year, month, 1, 0, 0, 0, 0, time.UTC)
	case "quarter":
		return fmt.Sprintf("%d-Q%d", year, (month+2)/3), time.Date(year, (month-1)/3*3+1, 1, 0, 0, 0, 0, time.UTC)
	case "year":
		return date.Format("2006"), time.Date(year, 1, 1, 0, 0, 0, 0, time.UTC)
	}
	return date.Format(time.DateOnly), date
}

// buildPeriodFactor returns each item's period in zone, and the first day of each period by name. A time of exactly
// midnight UTC is a bare date, which no zone shifts.
func (d *Data) buildPeriodFactor(period string, zone *time.Location) (*factor, map[string]time.Time) {
	periods, starts, codesByDay := &factor{codes: make([]int32, len(d.times))}, map[string]time.Time{}, map[int64]int32{}
	for i, seconds := range d.times {
		if seconds == noTime {
			periods.codes[i] = periods.intern("")
			continue
		}
		if seconds%secondsPerDay != 0 {
			_, offset := time.Unix(seconds, 0).In(zone).Zone()
			seconds += int64(offset)
		}
		midnight := seconds - (seconds%secondsPerDay+secondsPerDay)%secondsPerDay
		code, isKnown := codesByDay[midnight]
		if !isKnown {
			name, start := findPeriod(time.Unix(midnight, 0).UTC(), period)
			code = periods.intern(name)
			codesByDay[midnight], starts[name] = code, start
		}
		periods.codes[i] = code
	}
	return periods, starts
}

func (d *Data) hasTimes() bool {
	return slices.ContainsFunc(d.times, func(seconds int64) bool { return seconds != noTime })
}

// isPeriod reports whether name is one of Periods, and not the name of a column.
func (d *Data) isPeriod(name string) bool {
	return d.columns[name] == nil && slices.Contains(Periods, name)
}

// findFactor returns the column or the period with that name. starts is nil for a column.
func (d *Data) findFactor(name string, zone *time.Location) (_ *factor, starts map[string]time.Time, _ error) {
	if d.isPeriod(name) {
		if !d.hasTimes() {
			return nil, nil, d.newNoTimesError()
		}
		periods, starts := d.buildPeriodFactor(name, zone)
		return periods, starts, nil
	}
	column := d.columns[name]
	if column == nil {
		return nil, nil, annotation.WithHints(annotation.Errorf(annotation.ErrInvalid, "the items of %s have no %q", d.Name, name),
			annotation.FieldHint("if another file has that column, name it", "items", "FILE"))
	}
	column.padTo(len(d.predicted))
	return column, nil, nil
}

func (d *Data) newNoTimesError() error {
	return annotation.WithHints(annotation.Errorf(annotation.ErrInvalid, "the items of %s have no times", d.Name),
		annotation.FieldHint("name the time column", "columns", "time=HEADER"))
}

// listGroups returns the group of all items, followed by the groups of the column or period by, if it is not empty.
func (s *sampleDesign) listGroups(by string) ([]group, error) {
	groups := []group{s.newAllGroup()}
	if by != "" {
		subgroups, err := s.splitItems(by)
		if err != nil {
			return nil, err
		}
		groups = append(groups, subgroups...)
	}
	labelIndexes := s.indexLabels()
	for i := range groups {
		groups[i] = s.attachLabels(groups[i], labelIndexes)
	}
	return groups, nil
}

// newAllGroup returns the group of all items, without labels.
func (d *Data) newAllGroup() group {
	g := group{name: allGroup, indexes: make([]int32, len(d.predicted))}
	for i := range g.indexes {
		g.indexes[i] = int32(i)
	}
	return g
}

// indexLabels returns each item's index in s.weighted, or -1.
func (s *sampleDesign) indexLabels() []int32 {
	labelIndexes := slices.Repeat([]int32{-1}, len(s.predicted))
	for j, label := range s.weighted {
		labelIndexes[label.Index] = int32(j)
	}
	return labelIndexes
}

// attachLabels returns g with its labels, and without its unsampled items unless it has no others.
func (s *sampleDesign) attachLabels(g group, labelIndexes []int32) group {
	if slices.ContainsFunc(g.indexes, func(index int32) bool { return !s.isUnsampled[index] }) {
		g.indexes = slices.DeleteFunc(g.indexes, func(index int32) bool { return s.isUnsampled[index] })
	}
	for i, index := range g.indexes {
		if j := labelIndexes[index]; j >= 0 {
			g.labels = append(g.labels, estimation.Label{Index: i, Value: s.weighted[j].Value, Weight: s.weighted[j].Weight})
		}
	}
	return g
}

// selectItems returns the items of g for which keep is true, as a group with its labels.
func (s *sampleDesign) selectItems(g group, keep func(index int32) bool) group {
	indexes := slices.DeleteFunc(slices.Clone(g.indexes), func(index int32) bool { return !keep(index) })
	if len(indexes) == len(g.indexes) {
		return g
	}
	return s.attachLabels(group{name: g.name, indexes: indexes}, s.indexLabels())
}

// splitItems returns one group per value of the column or period by, sorted. An item is in the group of each of its assets.
func (s *sampleDesign) splitItems(by string) ([]group, error) {
	values, starts, err := s.findFactor(by, s.zone)
	if err != nil {
		return nil, err
	}
	groupsByName, groupsByCode := map[string]*group{}, make([][]*group, len(values.names))
	for code, value := range values.names {
		names := []string{cmp.Or(value, blankGroup)}
		if by == AssetColumn && value != "" {
			names = annotation.ParseAssetNames(value).List()
		}
		for _, name := range names {
			if groupsByName[name] == nil {
				groupsByName[name] = &group{name: name, start: starts[name]}
			}
			groupsByCode[code] = append(groupsByCode[code], groupsByName[name])
		}
		if len(groupsByName) > maxGroups {
			return nil, annotation.Errorf(annotation.ErrInvalid, "%q has more than %d different values, too many to group by", by, maxGroups)
		}
	}
	for i, code := range values.codes {
		for _, g := range groupsByCode[code] {
			g.indexes = append(g.indexes, int32(i))
		}
	}
	var groups []group
	for _, name := range slices.SortedFunc(maps.Keys(groupsByName), compareNames) {
		if len(groupsByName[name].indexes) > 0 {
			groups = append(groups, *groupsByName[name])
		}
	}
	return groups, nil
}

// compareNames orders numbers by value, then other names alphabetically, then blankGroup.
func compareNames(a, b string) int {
	getSortKey := func(name string) (rank int, value float64) {
		if number, err := strconv.ParseFloat(name, 64); err == nil {
			return 0, number
		}
		if name == blankGroup {
			return 2, 0
		}
		return 1, 0
	}
	rankA, valueA := getSortKey(a)
	rankB, valueB := getSortKey(b)
	return cmp.Or(rankA-rankB, cmp.Compare(valueA, valueB), strings.Compare(a, b))
}
