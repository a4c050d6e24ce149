package trigger

import (
	"sort"
	"strings"
	"time"

	cron "github.com/netresearch/go-cron"

	v1 "github.com/oharness/oharness-operator/api/v1"
	"github.com/oharness/oharness-operator/controllers/internal/problem"
)

const (
	cronSyntax = cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow | cron.Descriptor | cron.RobfigCompat
	allHours   = 1<<24 - 1
)

// timetable is the times of a schedule. It has fields or an interval.
type timetable struct {
	fields *cron.SpecSchedule
	zone   *time.Location

	interval time.Duration
	origin   time.Time
}

// parseTimetable reads a schedule as a CronJob does. An interval counts from origin.
func parseTimetable(schedule *v1.TriggerSchedule, origin time.Time) (timetable, *problem.Problem) {
	zone, err := time.LoadLocation(schedule.TimeZone)
	if err != nil || zone == time.Local {
		return timetable{}, problem.Stalling(v1.ReasonTimeZoneUnknown,
			"spec.schedule.timeZone %q is not an IANA name such as Europe/Berlin", schedule.TimeZone)
	}
	invalid := func(why string) (timetable, *problem.Problem) {
		return timetable{}, problem.Stalling(v1.ReasonCronInvalid, "spec.schedule.cron %q: %s", schedule.Cron, why)
	}
	parsed, err := cron.MustNewParser(cronSyntax).Parse(strings.TrimSpace(schedule.Cron))
	if err != nil {
		return invalid(err.Error())
	}
	switch parsed := parsed.(type) {
	case *cron.SpecSchedule:
		table := timetable{fields: parsed, zone: zone}
		if table.next(origin).IsZero() {
			return invalid("that day never comes")
		}
		return table, nil
	case cron.ConstantDelaySchedule:
		if parsed.Delay < time.Minute {
			return invalid("the interval must be at least 1m")
		}
		return timetable{interval: parsed.Delay, origin: origin}, nil
	default:
		return invalid("unrecognized descriptor")
	}
}

// next returns the first time after a moment, or zero if there is none.
//
// A schedule for every hour goes on through a change of the clocks. One that names its hours means readings of the
// clock, each of which is due once, whether the clock shows it twice or never.
func (t timetable) next(after time.Time) time.Time {
	if t.fields == nil {
		passed := max(after.Sub(t.origin), 0) / t.interval
		return t.origin.Add((passed + 1) * t.interval)
	}
	if t.fields.Hour&allHours == allHours {
		return t.fields.Next(after.In(t.zone))
	}
	reading := after.UTC().Add(t.offsetAt(after))
	for {
		reading = t.fields.Next(reading)
		if reading.IsZero() {
			return reading
		}
		if moment := t.firstReaching(reading); moment.After(after) {
			return moment
		}
	}
}

// firstReaching returns the moment when the zone's clocks first show a reading, or jump over it. The reading is given
// as if it were UTC.
func (t timetable) firstReaching(reading time.Time) time.Time {
	const day = 24 * time.Hour
	before, after := t.offsetAt(reading.Add(-day)), t.offsetAt(reading.Add(day))
	for _, offset := range []time.Duration{before, after} {
		if moment := reading.Add(-offset); t.offsetAt(moment) == offset {
			return moment
		}
	}
	jump, _ := reading.Add(-before).In(t.zone).ZoneBounds()
	return jump
}

func (t timetable) offsetAt(moment time.Time) time.Duration {
	_, seconds := moment.In(t.zone).Zone()
	return time.Duration(seconds) * time.Second
}

// latest returns the last time after since that is not after now, or zero. It bisects, so downtime costs nothing.
func (t timetable) latest(since, now time.Time) time.Time {
	at := func(seconds int) time.Time { return time.Unix(since.Unix()+int64(seconds), 0) }
	seconds := sort.Search(int(now.Unix()-since.Unix()), func(seconds int) bool {
		next := t.next(at(seconds))
		return next.IsZero() || next.After(now)
	})
	if seconds <= 0 {
		return time.Time{}
	}
	return at(seconds)
}
