package rollout_test

import (
	"flag"
	"slices"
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

// config is what a user has written. Each kind has a few variants.
type config struct {
	kind    string
	variant int
}

const (
	works      = "works"
	upgrade    = "works, with a new default image"
	unreadable = "cannot be rendered"
	failsCheck = "fails its check"
	failsStart = "fails its start"
)

// cluster is a model of the API server and a kubelet. As with the real ones, a name is taken once and a write must name
// the version that it has seen.
type cluster struct {
	now      time.Time
	spec     config
	suspend  bool
	recorded int64
	version  int
	stored   []stored
	pod      *pod
	check    *pod
}

type stored struct {
	rollout.Revision
	config  config
	version int
}

type pod struct {
	rollout.Pod
	config  config
	version int
}

func (c cluster) snapshot() cluster {
	c.stored = slices.Clone(c.stored)
	for _, p := range []**pod{&c.pod, &c.check} {
		if *p != nil {
			*p = new(**p)
		}
	}
	return c
}

func (c *cluster) observed() rollout.Observed {
	o := rollout.Observed{Suspend: c.suspend, Recorded: c.recorded}
	for _, s := range c.stored {
		if o.Revisions = append(o.Revisions, s.Revision); s.config == c.spec {
			o.Wanted = s.Number
		}
	}
	o.Unstored, o.Upgrade = o.Wanted == 0 && c.spec.kind != unreadable, c.spec.kind == upgrade
	if c.pod != nil {
		o.Pod = new(c.pod.Pod)
	}
	if c.check != nil {
		o.Check = new(c.check.Pod)
	}
	return o
}

func (c *cluster) find(number int64) *stored {
	if i := slices.IndexFunc(c.stored, func(s stored) bool { return s.Number == number }); i >= 0 {
		return &c.stored[i]
	}
	return nil
}

func (c *cluster) next() int {
	c.version++
	return c.version
}

// apply makes the write of a step that was decided on what was seen.
func (c *cluster) apply(step rollout.Step, seen cluster) {
	was, is := seen.find(step.Revision), c.find(step.Revision)
	unchanged := was != nil && is != nil && was.version == is.version
	slot, seenPod := &c.pod, seen.pod
	if step.Action == rollout.StartCheck || step.Action == rollout.DeleteCheck {
		slot, seenPod = &c.check, seen.check
	}
	switch step.Action {
	case rollout.Wait:
	case rollout.Store:
		if is == nil {
			c.stored = append(c.stored, stored{rollout.Revision{Number: step.Revision}, seen.spec, c.next()})
		}
	case rollout.Prune:
		c.stored = slices.DeleteFunc(c.stored, func(s stored) bool { return unchanged && s.Number == step.Revision })
	case rollout.StartPod, rollout.StartCheck:
		if *slot == nil {
			*slot = &pod{rollout.Pod{Revision: step.Revision, Attempt: was.Attempt, Created: c.now}, was.config, c.next()}
		}
	case rollout.DeletePod, rollout.DeleteCheck:
		if p := *slot; p != nil && p.version == seenPod.version {
			p.Terminating, p.version = true, c.next()
		}
	default:
		if unchanged {
			is.Marks, is.version = step.Marks, c.next()
		}
	}
}

// kubelet moves a pod on by one state.
func (c *cluster) kubelet(slot **pod) {
	switch p, isCheck := *slot, slot == &c.check; {
	case p == nil:
	case p.Terminating:
		*slot = nil
	case p.Ready || p.Passed || p.Fault != nil:
	case c.find(p.Revision) == nil || p.config.kind == failsCheck:
		p.Fault, p.version = &rollout.Fault{}, c.next()
	case p.config.kind == failsStart && !isCheck:
		p.Fault, p.version = &rollout.Fault{Transient: true}, c.next()
	default:
		p.Ready, p.ReadySince, p.Passed, p.version = !isCheck, c.now, isCheck, c.next()
	}
}

// restartContainer has a pod that has crashed start anew.
func (c *cluster) restartContainer() {
	if c.pod != nil && c.pod.Fault != nil && !c.pod.Ended {
		c.pod.Fault, c.pod.version = nil, c.next()
	}
}

func (c *cluster) hasGood() bool { return c.observed().LastGood() != 0 }

func (c *cluster) settle(g Gomega) {
	c.now = c.now.Add(time.Minute)
	c.restartContainer()
	for range 100 {
		c.kubelet(&c.pod)
		c.kubelet(&c.check)
		c.recorded = c.observed().NextNumber() - 1
		step := rollout.Next(c.observed(), c.now)
		if step.Action == rollout.Wait {
			return
		}
		c.apply(step, c.snapshot())
	}
	g.Expect(false).To(BeTrue(), "no convergence")
}

func simulate(t *rapid.T) {
	g := NewWithT(t)
	c := &cluster{now: time.Unix(0, 0), spec: config{kind: works}}
	// The operator sees the cluster as it was at some point since the one that it saw last.
	history := []cluster{c.snapshot()}
	everGood := false
	operate := func(t *rapid.T) {
		history = history[len(history)-1-rapid.IntRange(0, min(len(history)-1, 6)).Draw(t, "lag"):]
		seen, before := history[0], c.snapshot()
		step := rollout.Next(seen.observed(), c.now)
		c.apply(step, seen)
		if step.Action == rollout.DeletePod && before.pod != nil && before.observed().Pod.Serves() && c.pod.Terminating && !seen.suspend {
			g.Expect(seen.find(seen.observed().Wanted).Checked).To(BeTrue(), "a serving pod was stopped for an unchecked revision")
			g.Expect(seen.spec.kind).NotTo(Equal(failsCheck))
		}
		g.Expect(step.Action == rollout.StartPod && seen.pod != nil).To(BeFalse(), "a second pod was asked for")
	}
	t.Repeat(map[string]func(*rapid.T){
		"edit": func(t *rapid.T) {
			c.spec = config{rapid.SampledFrom([]string{works, works, upgrade, unreadable, failsCheck, failsStart}).Draw(t, "kind"), rapid.IntRange(0, 1).Draw(t, "variant")}
		},
		"suspend":  func(t *rapid.T) { c.suspend = rapid.IntRange(0, 3).Draw(t, "suspend") == 3 },
		"operate":  operate,
		"operate2": operate,
		"run": func(t *rapid.T) {
			for range rapid.IntRange(1, 8).Draw(t, "steps") {
				c.apply(rollout.Next(c.observed(), c.now), c.snapshot())
				c.kubelet(&c.check)
				c.kubelet(&c.pod)
				history = []cluster{c.snapshot()}
			}
		},
		"restart": func(*rapid.T) { history = history[len(history)-1:] },
		"status":  func(*rapid.T) { c.recorded = c.observed().NextNumber() - 1 },
		"kubelet": func(*rapid.T) { c.kubelet(&c.pod) },
		"checker": func(*rapid.T) { c.kubelet(&c.check) },
		"wait": func(t *rapid.T) {
			c.now = c.now.Add(time.Duration(rapid.IntRange(1, 200).Draw(t, "seconds")) * time.Second)
		},
		"evict": func(*rapid.T) {
			if c.pod != nil {
				c.pod.Ready, c.pod.Ended, c.pod.Fault, c.pod.version = false, true, &rollout.Fault{Transient: true}, c.next()
			}
		},
		"crash": func(*rapid.T) {
			if c.pod != nil && c.pod.Ready {
				c.pod.Ready, c.pod.Fault, c.pod.version = false, &rollout.Fault{Transient: true}, c.next()
			}
		},
		"recover": func(*rapid.T) { c.restartContainer() },
		"refuse": func(*rapid.T) {
			o := c.observed()
			o.Skipped = []rollout.Step{rollout.Next(o, c.now)}
			c.apply(rollout.Next(o, c.now), c.snapshot())
		},
		"delete": func(*rapid.T) {
			if c.pod != nil {
				c.pod.Terminating, c.pod.version = true, c.next()
			}
		},
		"": func(*rapid.T) {
			history = append(history, c.snapshot())
			g.Expect(everGood && !c.hasGood()).To(BeFalse(), "the last good revision was lost")
			everGood = c.hasGood()
		},
	})

	c.suspend = false
	for range 4 {
		c.now = c.now.Add(time.Hour)
		c.settle(g)
	}
	o := c.observed()
	if c.spec.kind == works || c.spec.kind == upgrade {
		g.Expect(o.Pod.Serves() && o.Pod.Revision == o.Wanted && o.Check == nil).To(BeTrue(), "the wanted revision does not serve: %+v", o)
		g.Expect(o.Revisions).To(HaveLen(1))
	} else if everGood {
		g.Expect(o.Pod.Serves()).To(BeTrue(), "nothing serves: %+v", o)
	}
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
		for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "3000", "rapid.steps": "80", "rapid.nofailfile": "true"} {
			Expect(flag.Set(name, value)).To(Succeed())
		}
		rapid.Check(GinkgoT(), simulate)
	})

	DescribeTable("retries with a backoff from a minute to an hour", func(attempt int, backoff time.Duration) {
		o := serving(rollout.Marks{Attempt: attempt, Failure: &rollout.Failure{Fault: rollout.Fault{Transient: true}, At: now}})
		Expect(rollout.Next(o, now.Add(backoff-time.Second)).Action).To(Equal(rollout.Wait))
		Expect(rollout.Next(o, now.Add(backoff))).To(Equal(rollout.Step{Action: rollout.Retry, Revision: 2, Marks: rollout.Marks{Attempt: attempt + 1}}))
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
