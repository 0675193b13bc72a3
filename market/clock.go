package market

import (
	"cmp"
	"strconv"
	"time"
)

// Period is the step of a series.
type Period string

// Valid values of Period. The zero Period means Day.
const (
	Day  Period = "day"
	Hour Period = "hour"
)

// MaxPeriods is the longest span of a series or a market: 114 years of hours.
const MaxPeriods = 1_000_000

// ParsePeriod returns the Period with the given name, or Day if name is empty.
func ParsePeriod(name string) (Period, error) {
	if p := cmp.Or(Period(name), Day); p == Day || p == Hour {
		return p, nil
	}
	return "", invalidf("the period of a series must be day or hour, not %q", name)
}

func (p Period) seconds() int64 {
	if p == Hour {
		return 3600
	}
	return 24 * 3600
}

// index returns the number of the period with the given label, counted from 0 at the Unix epoch.
func (p Period) index(label time.Time) int64 { return floorDiv(label.Unix(), p.seconds()) }

func (p Period) label(index int64) time.Time { return time.Unix(index*p.seconds(), 0).UTC() }

// Format returns label as a date, or in RFC 3339 if p is Hour.
func (p Period) Format(label time.Time) string {
	if p == Hour {
		return label.Format(time.RFC3339)
	}
	return label.Format(time.DateOnly)
}

// Count formats a number of periods with its unit, such as "2 days".
func (p Period) Count(n int) string {
	p = cmp.Or(p, Day)
	if n == 1 {
		return "1 " + string(p)
	}
	return strconv.Itoa(n) + " " + string(p) + "s"
}

// checkSpan returns an error if the period indexes first to last exceed MaxPeriods. subject names the data in the
// message.
func (p Period) checkSpan(subject string, first, last int64) error {
	if last-first < MaxPeriods {
		return nil
	}
	return invalidf("%s run from %s to %s, which is over the limit of %s: check for an incorrect date",
		subject, p.Format(p.label(first)), p.Format(p.label(last)), p.Count(MaxPeriods))
}

// DefaultClose is the local closing time that is assumed for a market with trading hours.
const DefaultClose = 16 * time.Hour

// Clock maps instants to periods. A day's label is midnight UTC of its date in any zone, and an hour's label is its
// start.
type Clock struct {
	Every Period
	Zone  *time.Location // nil for UTC
	Close time.Duration  // the time of day from which posts count toward the next day; 0 for midnight
}

func (c Clock) zone() *time.Location { return cmp.Or(c.Zone, time.UTC) }

func (c Clock) index(t time.Time) int64 {
	if c.Every == Hour {
		return Hour.index(t)
	}
	_, offset := t.In(c.zone()).Zone()
	localSeconds := t.Unix() + int64(offset)
	if c.Close > 0 {
		localSeconds += Day.seconds() - int64(c.Close/time.Second)
	}
	return floorDiv(localSeconds, Day.seconds())
}

// Label returns the label of the latest period that can contain a post with time t. A date without a time of day is
// treated as the end of that day.
func (c Clock) Label(t time.Time) time.Time {
	if c.Every != Hour && IsDate(t) {
		return Day.label(max(c.index(t), Day.index(t)))
	}
	return c.Every.label(c.index(t))
}

// computeCyclePhases returns each label's phase in the weekly cycle: its weekday, or its hour of the week. Hourly
// labels that span under eight weeks have too few observations per phase, and get the hour of the day.
func (c Clock) computeCyclePhases(labels []time.Time) []int {
	phases := make([]int, len(labels))
	weekly := len(labels) > 0 && labels[len(labels)-1].Sub(labels[0]) >= 8*7*24*time.Hour
	for i, t := range labels {
		if c.Every != Hour {
			phases[i] = int(t.Weekday())
			continue
		}
		t = t.In(c.zone())
		phases[i] = t.Hour()
		if weekly {
			phases[i] += 24 * int(t.Weekday())
		}
	}
	return phases
}

// maxPhaseCount is the exclusive upper bound of the values that computeCyclePhases returns.
const maxPhaseCount = 7 * 24

// IsDate reports whether t is midnight UTC, which represents a date without a time of day.
func IsDate(t time.Time) bool { return t.Unix()%Day.seconds() == 0 && t.Nanosecond() == 0 }

func floorDiv(a, b int64) int64 {
	if a%b < 0 {
		return a/b - 1
	}
	return a / b
}
