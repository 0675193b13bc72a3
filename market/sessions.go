package market

import (
	"math"
	"slices"
	"time"
)

// Market holds an asset's prices by session.
//
// A continuously traded market has a session for every period from its first price to its last. A market that is
// closed on some weekdays has only its trading sessions. A missing price is NaN.
type Market struct {
	Clock
	HasClosedDays       bool
	Times               []time.Time // each session's label
	Open, Price, Volume []float64   // Price is the close
	BlankBarCount       int         // bars whose close is zero or absent
	StaleBarCount       int         // bars without trades that repeat the previous close
	Controls            [][]float64 // further series that tests of a lead control for; see [Market.AddControl]

	// Averaged is true if each price is its session's mean. The change to the next mean then includes part of this
	// session's move, so tests, forecasts and trades start one session later.
	Averaged bool
	// HasPostsAfterClose is true if a session's sentiment may include posts from after its close. [NewMarket] sets it
	// for daily spot prices that precede the end of the clock's day; the caller sets it for any other cause. Tests and
	// forecasts then start at the next open, if the prices have opens.
	HasPostsAfterClose bool
	// ZoneAssumed is true if the sessions depend on times of day whose zone was assumed.
	ZoneAssumed bool

	closeOffset time.Duration // from the end of an hourly session's labelled hour to its close
}

// maxHolidayDays is the longest gap that counts as a market closure. A longer gap is missing data.
const maxHolidayDays = 10

type session struct {
	index               int64
	open, close, volume float64
	closeTime           time.Time
}

// NewMarket groups bars into sessions. Bars shorter than the clock's period are merged, prices and volumes of zero are
// missing, and a spot price closes the period that ends at its timestamp. It returns a [*JumpError] if a change in the
// close looks like an unadjusted split or a mistyped price.
func NewMarket(bars []Bar, clock Clock) (*Market, error) {
	bars = slices.Clone(bars)
	slices.SortStableFunc(bars, func(a, b Bar) int { return a.Time.Compare(b.Time) })
	daily := IsDaily(bars)
	if daily && clock.Every == Hour && len(bars) > 0 {
		return nil, invalidf("the prices are daily but the series is hourly: use hourly prices or a daily series")
	}
	m := &Market{Clock: clock}
	var sessions []session
	averageCount, barLength := 0, estimateBarLength(bars)
	hasVolumes := slices.ContainsFunc(bars, func(b Bar) bool { return b.Volume > 0 })
	for i, b := range bars {
		dailyBar := daily || isIsolatedDate(bars, i)
		if dailyBar && clock.Every == Hour {
			continue // its close is from 23 hours after its time
		}
		if b.Average {
			averageCount++
		}
		if b.Close < 0 {
			return nil, invalidf("the price of %s is %g: changes in percent need prices above zero",
				clock.Every.Format(b.Time), b.Close)
		}
		s := session{clock.getSessionIndex(b, dailyBar), positiveOrNaN(b.Open), positiveOrNaN(b.Close), positiveOrNaN(b.Volume), b.Time}
		if !b.Spot {
			s.closeTime = b.Time.Add(barLength)
		}
		if math.IsNaN(s.close) {
			m.BlankBarCount++
			if b.Close != 0 {
				continue // an empty close marks a day without trading, and a zero marks a missing price
			}
		}
		// The next trade catches up with the news of a forward-filled bar, which its posts would then seem to lead.
		if hasVolumes && b.Volume == 0 && len(sessions) > 0 && s.close == sessions[len(sessions)-1].close {
			m.StaleBarCount++
			continue
		}
		sessions = appendSession(sessions, s, daily)
	}
	for len(sessions) > 0 && math.IsNaN(sessions[0].close) {
		sessions = sessions[1:]
	}
	if len(sessions) == 0 {
		return nil, invalidf("there is no price above zero")
	}
	if err := clock.Every.checkSpan("the prices", sessions[0].index, sessions[len(sessions)-1].index); err != nil {
		return nil, err
	}
	if jumps := findJumps(bars); jumps != nil {
		return nil, &JumpError{jumps}
	}
	// The mean of a day's last intraday bar is treated as its close.
	m.Averaged = 2*averageCount > len(bars) && (daily || clock.Every == Hour)
	m.ZoneAssumed = slices.ContainsFunc(bars, func(b Bar) bool { return b.ZoneAssumed && (!daily || b.Spot) })
	m.HasPostsAfterClose = daily && 2*clock.countEarlySpotPrices(bars) > len(bars)
	if clock.Every == Hour {
		m.closeOffset = labelHoursByClose(sessions)
	}
	m.setSessions(sessions)
	return m, nil
}

// minDailyGap is the shortest interval between two daily bars.
const minDailyGap = 20 * time.Hour

// isIsolatedDate reports whether bars[i] is a daily bar among intraday ones: at midnight UTC, with no other within minDailyGap.
func isIsolatedDate(bars []Bar, i int) bool {
	t := bars[i].Time
	return IsDate(t) && !bars[i].Spot &&
		(i == 0 || t.Sub(bars[i-1].Time) >= minDailyGap) && (i == len(bars)-1 || bars[i+1].Time.Sub(t) >= minDailyGap)
}

// IsDaily reports whether most bars, sorted by time, are at least a day apart.
func IsDaily(bars []Bar) bool {
	intradayCount := 0
	for i := 1; i < len(bars); i++ {
		if gap := bars[i].Time.Sub(bars[i-1].Time); gap > 0 && gap < minDailyGap {
			intradayCount++
		}
	}
	return 2*intradayCount < len(bars)
}

func (c Clock) getSessionIndex(b Bar, daily bool) int64 {
	t := b.Time
	if b.Spot {
		t = t.Add(-time.Nanosecond)
	}
	switch {
	case !daily:
		return c.index(t)
	case IsDate(b.Time), b.ZoneAssumed:
		return Day.index(t)
	}
	return Clock{Zone: c.Zone}.index(t)
}

// countEarlySpotPrices counts the daily spot prices that precede the end of their session's period by over 15 minutes.
func (c Clock) countEarlySpotPrices(bars []Bar) (count int) {
	for _, b := range bars {
		if b.Spot && !IsDate(b.Time) && c.index(b.Time.Add(bucketSeconds*time.Second)) <= c.getSessionIndex(b, true) {
			count++
		}
	}
	return count
}

// appendSession appends s, or merges it into the last session if both have the same index.
func appendSession(sessions []session, s session, daily bool) []session {
	if len(sessions) == 0 || sessions[len(sessions)-1].index < s.index {
		return append(sessions, s)
	}
	last := &sessions[len(sessions)-1]
	if math.IsNaN(s.close) {
		return sessions
	}
	last.close, last.closeTime = s.close, s.closeTime
	if daily || math.IsNaN(last.volume) {
		last.volume = s.volume
	} else if s.volume > 0 {
		last.volume += s.volume
	}
	return sessions
}

// setSessions stores sessions in m. It omits closed weekdays, and fills gaps other than holidays with NaN.
func (m *Market) setSessions(sessions []session) {
	closed := m.findClosedDays(sessions)
	m.HasClosedDays = slices.Contains(closed[:], true)
	add := func(s session) {
		if !closed[m.getWeekday(s.index)] {
			m.Times = append(m.Times, m.Every.label(s.index))
			m.Open, m.Price, m.Volume = append(m.Open, s.open), append(m.Price, s.close), append(m.Volume, s.volume)
		}
	}
	maxHolidayPeriods := maxHolidayDays * Day.seconds() / m.Every.seconds()
	for i, s := range sessions {
		if i > 0 && (!m.HasClosedDays || s.index-sessions[i-1].index > maxHolidayPeriods+1) {
			for index := sessions[i-1].index + 1; index < s.index; index++ {
				add(session{index, math.NaN(), math.NaN(), math.NaN(), time.Time{}})
			}
		}
		add(s)
	}
}

func (m *Market) getWeekday(index int64) time.Weekday {
	if m.Every == Hour {
		return m.Every.label(index).In(m.zone()).Weekday()
	}
	return Day.label(index).Weekday()
}

// findClosedDays returns the weekdays on which the price almost never changes, because they have no bars or their bars
// repeat the previous close.
func (m *Market) findClosedDays(sessions []session) (closed [7]bool) {
	var changeCounts [7]int
	last := math.NaN()
	for _, s := range sessions {
		if !math.IsNaN(s.close) && s.close != last {
			changeCounts[m.getWeekday(s.index)]++
			last = s.close
		}
	}
	maxCount := slices.Max(changeCounts[:])
	for day, n := range changeCounts {
		closed[day] = maxCount >= 3 && 10*n < maxCount
	}
	return closed
}
