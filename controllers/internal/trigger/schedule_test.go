package trigger_test

import (
	"fmt"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/oharness/oharness-operator/api/v1"
	"github.com/oharness/oharness-operator/controllers/internal/trigger"
)

var _ = Describe("A schedule", func() {
	DescribeTable(
		"fires at its times, in UTC here, however often the operator looks",
		func(cron, zone, from, until string, times ...string) {
			spec := fmt.Sprintf("historyLimit: 0, schedule: {cron: %q, timeZone: %q}", cron, zone)
			sleepy, restless := newWorld(from, spec), newWorld(from, spec)
			sleepy.runUntil(until)
			Expect(sleepy.fired).To(Equal(times))
			restless.instant = true
			for restless.Now.Before(at(until)) {
				restless.Now = restless.Now.Add(5 * time.Minute)
				restless.settle()
			}
			Expect(restless.fired).To(Equal(times))
		},
		Entry("in the hour that spring skips", "30 2 * * *", "America/New_York", "2026-03-07 00:00", "2026-03-10 00:00",
			"2026-03-07 07:30", "2026-03-08 07:00", "2026-03-09 06:30"),
		Entry(
			"in the hour that autumn repeats",
			"30 1 * * *",
			"America/New_York",
			"2026-10-31 00:00",
			"2026-11-03 00:00",
			"2026-10-31 05:30",
			"2026-11-01 05:30",
			"2026-11-02 06:30",
		),
		Entry("east of Greenwich in spring", "0 2 * * *", "Europe/Berlin", "2026-03-28 00:00", "2026-03-30 12:00",
			"2026-03-28 01:00", "2026-03-29 01:00", "2026-03-30 00:00"),
		Entry("east of Greenwich in autumn", "30 2 * * *", "Europe/Berlin", "2026-10-24 00:00", "2026-10-26 12:00",
			"2026-10-24 00:30", "2026-10-25 00:30", "2026-10-26 01:30"),
		Entry("when midnight is skipped", "@daily", "America/Santiago", "2026-09-05 00:00", "2026-09-07 12:00",
			"2026-09-05 04:00", "2026-09-06 04:00", "2026-09-07 03:00"),
		Entry("when half an hour repeats", "45 1 * * *", "Australia/Lord_Howe", "2026-04-04 00:00", "2026-04-06 00:00",
			"2026-04-04 14:45", "2026-04-05 15:15"),
		Entry(
			"hourly through the repeated hour",
			"30 * * * *",
			"America/New_York",
			"2026-11-01 04:00",
			"2026-11-01 08:00",
			"2026-11-01 04:30",
			"2026-11-01 05:30",
			"2026-11-01 06:30",
			"2026-11-01 07:30",
		),
		Entry(
			"hourly through the skipped hour",
			"30 * * * *",
			"America/New_York",
			"2026-03-08 06:00",
			"2026-03-08 09:00",
			"2026-03-08 06:30",
			"2026-03-08 07:30",
			"2026-03-08 08:30",
		),
		Entry("on a day of the month or of the week", "0 0 13 * FRI", "", "2026-01-08 00:00", "2026-01-17 00:00",
			"2026-01-09 00:00", "2026-01-13 00:00", "2026-01-16 00:00"),
		Entry("at an interval from its creation", "@every 90m", "", "2026-01-01 00:10", "2026-01-01 04:00",
			"2026-01-01 01:40", "2026-01-01 03:10"),
	)

	It("fires once on every day of a year, at any hour", func() {
		for _, zone := range []string{"America/New_York", "Europe/London", "Australia/Sydney"} {
			for hour := range 5 {
				w := newWorld(
					"2026-01-01 10:00",
					fmt.Sprintf("schedule: {cron: '15 %d * * *', timeZone: %s}", hour, zone),
				)
				w.instant = true
				w.runUntil("2027-01-01 10:00")
				Expect(w.fired).To(HaveLen(365), "%s at %d", zone, hour)
			}
		}
	})

	DescribeTable("that is invalid stalls, and names the field", func(schedule, reason, words string) {
		w := newWorld("2026-01-01 00:00", "schedule: {"+schedule+"}")
		w.startAt("2027-01-01 00:00")
		Expect(w.fired).To(BeEmpty())
		Expect(w.condition(v1.ConditionStalled)).To(And(
			HaveField("Status", metav1.ConditionTrue), HaveField("Reason", reason),
			HaveField("Message", ContainSubstring(words)),
		))
	},
		Entry(nil, "cron: '61 * * * *'", v1.ReasonCronInvalid, `spec.schedule.cron "61 * * * *"`),
		Entry(nil, "cron: '0 0 0 * * *'", v1.ReasonCronInvalid, "fields"),
		Entry(nil, "cron: ' '", v1.ReasonCronInvalid, "empty"),
		Entry(nil, "cron: '0 0 30 2 *'", v1.ReasonCronInvalid, "never comes"),
		Entry(nil, "cron: '@every 1s'", v1.ReasonCronInvalid, "at least 1m"),
		Entry(nil, "cron: '@manual'", v1.ReasonCronInvalid, "descriptor"),
		Entry(nil, "cron: '@daily', timeZone: Mars/Olympus", v1.ReasonTimeZoneUnknown, `timeZone "Mars/Olympus"`),
		Entry(nil, "cron: '@daily', timeZone: Local", v1.ReasonTimeZoneUnknown, `timeZone "Local"`),
	)

	DescribeTable("makes one run after a week of downtime, for the latest time", func(cron, latest, next string) {
		w := newWorld("2026-01-01 00:00", fmt.Sprintf("schedule: {cron: %q}", cron))
		w.startAt("2026-01-08 09:30")
		Expect(w.names()).To(ConsistOf(fmt.Sprint("job-", at(latest).Unix()/60)))
		Expect(w.Trigger.Status.LastScheduleTime.Time).To(BeTemporally("==", at(latest)))
		Expect(w.Trigger.Status.NextScheduleTime.Time).To(BeTemporally("==", at(next)))
		w.runUntil(next)
		Expect(w.fired).To(Equal([]string{"2026-01-08 09:30", next}))
	},
		Entry(nil, "0 6 * * *", "2026-01-08 06:00", "2026-01-09 06:00"),
		Entry(nil, "* * * * *", "2026-01-08 09:30", "2026-01-08 09:31"),
		Entry(nil, "0 6,7 * * MON", "2026-01-05 07:00", "2026-01-12 06:00"),
	)

	It("gives a time up after its starting deadline, for good", func() {
		w := newWorld("2026-01-01 00:00", "schedule: {cron: '0 6 * * *', startingDeadline: 1h}")
		w.startAt("2026-01-08 06:59")
		w.startAt("2026-01-15 07:01")
		Expect(w.Trigger.Status.LastMissedTime.Time).To(BeTemporally("==", at("2026-01-15 06:00")))
		w.Trigger.Spec.Schedule.StartingDeadline = nil
		w.settle()
		w.runUntil("2026-01-16 12:00")
		Expect(w.fired).To(Equal([]string{"2026-01-08 06:59", "2026-01-16 06:00"}))
	})

	It("runs beside an earlier run by default", func() {
		w := newWorld("2026-01-01 00:30", "schedule: {cron: '@hourly'}")
		w.runUntil("2026-01-01 03:30")
		Expect(w.Trigger.Status.ActiveRuns).To(BeEquivalentTo(3))
		Expect(w.Runs).To(HaveEach(HaveField("Spec.Cancel", false)))
	})

	It("cancels earlier runs under Replace", func() {
		w := newWorld("2026-01-01 00:30", "schedule: {cron: '@hourly', concurrencyPolicy: Replace}")
		w.runUntil("2026-01-01 03:30")
		Expect(w.Runs).To(HaveExactElements(
			HaveField("Spec.Cancel", true), HaveField("Spec.Cancel", true), HaveField("Spec.Cancel", false)))
	})

	It("waits for an earlier run under Forbid, until the deadline", func() {
		w := newWorld(
			"2026-01-01 00:30",
			"schedule: {cron: '@hourly', concurrencyPolicy: Forbid, startingDeadline: 20m}",
		)
		w.runUntil("2026-01-01 03:10")
		Expect(w.condition(v1.ConditionReady).Reason).To(Equal(v1.ReasonRunStillActive))
		Expect(w.Trigger.Status.LastMissedTime.Time).To(BeTemporally("==", at("2026-01-01 02:00")))
		w.finish()
		w.settle()
		w.runUntil("2026-01-01 04:30")
		w.finish()
		w.settle()
		w.runUntil("2026-01-01 05:00")
		Expect(w.fired).To(Equal([]string{"2026-01-01 01:00", "2026-01-01 03:10", "2026-01-01 05:00"}))
	})

	It("makes nothing while suspended, and then the latest run", func() {
		w := newWorld("2026-01-01 00:30", "suspend: true, schedule: {cron: '@hourly'}")
		w.startAt("2026-01-01 05:30")
		Expect(w.fired).To(BeEmpty())
		Expect(w.condition(v1.ConditionReady).Reason).To(Equal(v1.ReasonSuspended))
		w.Trigger.Spec.Suspend = false
		w.settle()
		Expect(w.fired).To(HaveLen(1))
	})

	It("neither repeats nor replaces a run that its status has not noted", func() {
		w := newWorld("2026-01-01 00:30", "historyLimit: 0, schedule: {cron: '@hourly', concurrencyPolicy: Replace}")
		w.Now = at("2026-01-01 01:00")
		w.create(trigger.Next(w.Facts).Create)
		Expect(trigger.Next(w.Facts)).To(And(HaveField("Create", BeNil()), HaveField("Cancel", BeEmpty())))
		w.finish()
		w.settle()
		Expect(w.Runs).To(BeEmpty())
		Expect(w.fired).To(HaveLen(1))
	})

	It("keeps the newest finished runs for their time to live, and all that are active or not its own", func() {
		w := newWorld(
			"2026-01-01 00:30",
			"historyLimit: 2, run: {ttlAfterFinished: 10h}, schedule: {cron: '0 1-5 * * *'}",
		)
		w.instant = true
		w.runUntil("2026-01-01 04:00")
		w.instant = false
		w.Runs = append(w.Runs, v1.HarnessRun{
			ObjectMeta: metav1.ObjectMeta{Name: "orphan"}, Status: v1.HarnessRunStatus{Phase: v1.RunFailed},
		})
		w.runUntil("2026-01-01 12:59")
		name := func(hour string) string { return fmt.Sprint("job-", at("2026-01-01 "+hour).Unix()/60) }
		Expect(w.names()).To(ConsistOf("orphan", name("03:00"), name("04:00"), name("05:00")))
		Expect(w.Runs).To(HaveEach(HaveField("Spec.TTLAfterFinished", BeNil())))
		w.runUntil("2026-01-01 23:00")
		Expect(w.names()).To(ConsistOf("orphan", name("05:00")))
		Expect(w.fired).To(HaveLen(5))
	})
})
