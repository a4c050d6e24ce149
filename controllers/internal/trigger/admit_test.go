package trigger_test

import (
	"crypto/sha256"
	"strconv"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/controllers/internal/trigger"
)

// admit stores the admission of a delivery, as a replica does before it creates the run.
func (w *world) admit(id, body string) trigger.Admission {
	admission := trigger.Admit(w.Facts, trigger.Delivery{ID: id, BodyHash: sha256.Sum256([]byte(body))})
	if admission.Create != nil {
		w.Trigger.Status.AdmittedDeliveries = admission.Admitted
	}
	return admission
}

func (w *world) deliver(id, body string) string {
	admission := w.admit(id, body)
	switch {
	case admission.RepeatOf != "":
		return "repeat"
	case admission.Create == nil:
		return "full"
	}
	w.create(admission.Create)
	w.settle()
	return "created"
}

var _ = Describe("A delivery", func() {
	DescribeTable("with no id repeats an equal body for five minutes, wherever they begin", func(history string) {
		for second := 0; second < 300; second += 23 {
			w := newWorld("2026-01-01 00:00", "webhook: {}, historyLimit: "+history)
			w.instant = true
			w.Now = w.Now.Add(time.Duration(second) * time.Second)
			Expect(w.deliver("", "firing")).To(Equal("created"))
			Expect(w.deliver("", "resolved")).To(Equal("created"))
			for range 5 {
				w.Now = w.Now.Add(time.Minute)
				Expect(w.deliver("", "firing")).To(Equal("repeat"))
			}
			w.Now = w.Now.Add(time.Second)
			Expect(w.deliver("", "firing")).To(Equal("created"))
		}
	}, Entry("while its run is kept", "20"), Entry("when its run is deleted", "0"))

	It("gets one name from two replicas on either side of a period's edge", func() {
		for _, step := range []time.Duration{time.Second, -time.Second} {
			w := newWorld("2026-01-01 00:05", "webhook: {maxActiveRuns: 1}")
			w.Now = w.Now.Add(-step)
			first := w.admit("", "firing")
			w.Now = w.Now.Add(2 * step)
			Expect(w.admit("", "firing").Create).To(HaveField("Name", first.Create.Name))
		}
	})

	It("with an id is remembered for three days after its run is deleted", func() {
		w := newWorld("2026-01-01 00:00", "webhook: {}, run: {ttlAfterFinished: 0s}")
		w.instant = true
		Expect(w.deliver("a", "same")).To(Equal("created"))
		Expect(w.deliver("b", "same")).To(Equal("created"))
		Expect(w.Runs).To(BeEmpty())
		w.startAt("2026-01-03 23:59")
		Expect(w.deliver("a", "other")).To(Equal("repeat"))
		w.startAt("2026-01-04 00:00")
		Expect(w.Trigger.Status.PastDeliveries).To(BeEmpty())
	})

	It("keeps its run for ten minutes if the status has no room to remember it", func() {
		w := newWorld("2026-01-01 00:00", "webhook: {}, historyLimit: 0")
		w.instant = true
		for id := range 260 {
			Expect(w.deliver(strconv.Itoa(id), "")).To(Equal("created"))
		}
		w.runUntil("2026-01-01 00:09")
		for id := range 260 {
			Expect(w.deliver(strconv.Itoa(id), "")).To(Equal("repeat"))
		}
		w.runUntil("2026-01-01 00:10")
		Expect(w.Runs).To(BeEmpty())
		Expect(w.Trigger.Status.PastDeliveries).To(HaveLen(256))
	})

	It("counts against maxActiveRuns from its admission, until its run finishes or fails to appear", func() {
		w := newWorld("2026-01-01 00:00", "webhook: {maxActiveRuns: 2}")
		Expect(w.deliver("a", "")).To(Equal("created"))
		Expect(w.admit("lost", "").Create).NotTo(BeNil())
		w.settle()
		Expect(w.deliver("b", "")).To(Equal("full"))
		Expect(w.deliver("a", "")).To(Equal("repeat"))
		w.runUntil("2026-01-01 00:01")
		Expect(w.Trigger.Status.AdmittedDeliveries).To(BeEmpty())
		Expect(w.deliver("b", "")).To(Equal("created"))
		Expect(w.deliver("lost", "")).To(Equal("full"))
		w.finish()
		Expect(w.deliver("lost", "")).To(Equal("created"))
	})
})
