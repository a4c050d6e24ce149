package rollout_test

import (
	"flag"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"pgregory.net/rapid"

	"github.com/oharness/oharness-operator/controllers/internal/rollout"
)

func TestRollout(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Rollout")
}

var _ = Describe("A rollout", func() {
	now := time.Unix(1000, 0)
	serving := func(wanted rollout.Marks) rollout.Observed {
		return rollout.Observed{
			Wanted: 2, Recorded: 2, Pod: &rollout.Pod{Revision: 1, Ready: true},
			Revisions: []rollout.Revision{{Number: 1, Marks: rollout.Marks{Good: true}}, {Number: 2, Marks: wanted}},
		}
	}

	It("keeps the last good revision and converges, through edits, failures, stale reads and restarts", func() {
		flags := map[string]string{"seed": "1", "checks": "3000", "steps": "80", "nofailfile": "true"}
		for name, value := range flags {
			Expect(flag.Set("rapid."+name, value)).To(Succeed())
		}
		rapid.Check(GinkgoT(), simulate)
	})

	DescribeTable("retries with a backoff from a minute to an hour", func(attempt int, backoff time.Duration) {
		failure := &rollout.Failure{Fault: rollout.Fault{Transient: true}, At: now}
		o := serving(rollout.Marks{Attempt: attempt, Failure: failure})
		Expect(rollout.Next(o, now.Add(backoff-time.Second)).Action).To(Equal(rollout.Wait))
		Expect(rollout.Next(o, now.Add(backoff))).
			To(Equal(rollout.Step{Action: rollout.Retry, Revision: 2, Marks: rollout.Marks{Attempt: attempt + 1}}))
	}, Entry(nil, 0, time.Minute), Entry(nil, 3, 8*time.Minute), Entry(nil, 6, time.Hour), Entry(nil, 1000, time.Hour))

	Describe("on probation", func() {
		var o rollout.Observed
		fault := &rollout.Fault{Transient: true}
		// run takes the steps that write marks, and returns the first that does not.
		run := func(at time.Time) rollout.Step {
			for {
				step := rollout.Next(o, at)
				if step.Marks == (rollout.Marks{}) {
					return step
				}
				o.Revision(step.Revision).Marks = step.Marks
			}
		}

		BeforeEach(func() {
			o = serving(rollout.Marks{Admitted: true, Checked: true, Attempt: 3})
			o.Pod = &rollout.Pod{Revision: 2, Ready: true, ReadySince: now}
			Expect(run(now).Action).To(Equal(rollout.Wait))
		})

		It("gives up its place among the upgrades at once, and the last good revision after a minute", func() {
			Expect(o.Revision(2).Admitted).To(BeFalse())
			Expect(run(now.Add(59 * time.Second)).Action).To(Equal(rollout.Wait))
			Expect(run(now.Add(time.Minute))).To(Equal(rollout.Step{Action: rollout.Prune, Revision: 1}))
		})

		DescribeTable("goes back after a crash, and keeps count of the attempts", func(wanted int64) {
			o.Wanted, o.Pod.Ready, o.Pod.Fault = wanted, false, fault
			Expect(run(now).Action).To(Equal(rollout.DeletePod))
			o.Pod = nil
			Expect(run(now)).To(Equal(rollout.Step{Action: rollout.StartPod, Revision: 1}))
			Expect(o.Revision(2).Attempt).To(Equal(3))
		}, Entry("while it is wanted", int64(2)), Entry("while the inputs give no revision", int64(0)))

		It("comes back itself when the next change is bad", func() {
			o.Wanted, o.Pod = 0, nil
			Expect(run(now)).To(Equal(rollout.Step{Action: rollout.StartPod, Revision: 2}))
		})

		It("keeps the last good revision good while a return to it is checked", func() {
			o.Wanted, o.Check = 1, &rollout.Pod{Revision: 1, Passed: true}
			Expect(run(now).Action).To(Equal(rollout.DeleteCheck))
			Expect(o.LastGood()).To(BeEquivalentTo(1))
		})

		It("is not imposed on a revision that an earlier release has marked good", func() {
			o.Revision(2).Marks = rollout.MarksIn(map[string]string{rollout.MarksAnnotation: `{"good":true}`})
			Expect(rollout.Next(o, now)).To(Equal(rollout.Step{Action: rollout.Prune, Revision: 1}))
		})
	})

	It("never retries a failure that lies in the revision itself", func() {
		o := serving(rollout.Marks{Failure: &rollout.Failure{At: now}})
		Expect(rollout.Next(o, now.Add(24*time.Hour)).Action).To(Equal(rollout.Wait))
	})

	It("skips a check that finds no node within a minute", func() {
		o := serving(rollout.Marks{})
		o.Check = &rollout.Pod{Revision: 2, Created: now, Unplaced: true}
		Expect(rollout.Next(o, now.Add(59*time.Second)).Action).To(Equal(rollout.Wait))
		Expect(rollout.Next(o, now.Add(time.Minute)).Action).To(Equal(rollout.SkipCheck))
	})

	It("stops no pod while the next one could not start", func() {
		o := serving(rollout.Marks{Checked: true})
		o.Blocked = true
		Expect(rollout.Next(o, now).Action).To(Equal(rollout.Wait))
	})
})
