package rollout_test

import (
	"slices"
	"time"

	. "github.com/onsi/gomega"
	"pgregory.net/rapid"

	"github.com/oharness/oharness-operator/controllers/internal/rollout"
)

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
		o.Revisions = append(o.Revisions, s.Revision)
		if s.config == c.spec {
			o.Wanted = s.Number
		}
	}
	o.Unstored = o.Wanted == 0 && c.spec.kind != unreadable
	o.Upgrade = c.spec.kind == upgrade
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

func (c *cluster) nextVersion() int {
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
			c.stored = append(c.stored, stored{rollout.Revision{Number: step.Revision}, seen.spec, c.nextVersion()})
		}
	case rollout.Prune:
		c.stored = slices.DeleteFunc(c.stored, func(s stored) bool { return unchanged && s.Number == step.Revision })
	case rollout.StartPod, rollout.StartCheck:
		if *slot == nil {
			started := rollout.Pod{Revision: step.Revision, Attempt: was.Attempt, Created: c.now}
			*slot = &pod{started, was.config, c.nextVersion()}
		}
	case rollout.DeletePod, rollout.DeleteCheck:
		if p := *slot; p != nil && p.version == seenPod.version {
			p.Terminating = true
			p.version = c.nextVersion()
		}
	default:
		if unchanged {
			is.Marks = step.Marks
			is.version = c.nextVersion()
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
		p.Fault = &rollout.Fault{}
		p.version = c.nextVersion()
	case p.config.kind == failsStart && !isCheck:
		p.Fault = &rollout.Fault{Transient: true}
		p.version = c.nextVersion()
	default:
		p.Ready = !isCheck
		p.ReadySince = c.now
		p.Passed = isCheck
		p.version = c.nextVersion()
	}
}

// restartContainer has a pod that has crashed start anew.
func (c *cluster) restartContainer() {
	if c.pod != nil && c.pod.Fault != nil && !c.pod.Ended {
		c.pod.Fault = nil
		c.pod.version = c.nextVersion()
	}
}

func (c *cluster) hasGood() bool { return c.observed().LastGood() != 0 }

func (c *cluster) settle(t *rapid.T) {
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
	t.Fatal("the rollout does not converge")
}

func simulate(t *rapid.T) {
	g := NewWithT(t)
	c := &cluster{now: time.Unix(0, 0), spec: config{kind: works}}
	// The operator sees the cluster as it was at some point since the one that it saw last.
	history := []cluster{c.snapshot()}
	everGood := false
	operate := func(t *rapid.T) {
		lag := rapid.IntRange(0, min(len(history)-1, 6)).Draw(t, "lag")
		history = history[len(history)-1-lag:]
		seen, before := history[0], c.snapshot()
		step := rollout.Next(seen.observed(), c.now)
		c.apply(step, seen)
		stoppedServing := step.Action == rollout.DeletePod && before.observed().Pod.Serves() && c.pod.Terminating
		if stoppedServing && !seen.suspend {
			wanted := seen.find(seen.observed().Wanted)
			g.Expect(wanted.Checked).To(BeTrue(), "a serving pod was stopped for an unchecked revision")
			g.Expect(seen.spec.kind).NotTo(Equal(failsCheck))
		}
		g.Expect(step.Action == rollout.StartPod && seen.pod != nil).To(BeFalse(), "a second pod was asked for")
	}
	t.Repeat(map[string]func(*rapid.T){
		"edit": func(t *rapid.T) {
			kinds := []string{works, works, upgrade, unreadable, failsCheck, failsStart}
			c.spec = config{rapid.SampledFrom(kinds).Draw(t, "kind"), rapid.IntRange(0, 1).Draw(t, "variant")}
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
				c.pod.Ready = false
				c.pod.Ended = true
				c.pod.Fault = &rollout.Fault{Transient: true}
				c.pod.version = c.nextVersion()
			}
		},
		"crash": func(*rapid.T) {
			if c.pod != nil && c.pod.Ready {
				c.pod.Ready = false
				c.pod.Fault = &rollout.Fault{Transient: true}
				c.pod.version = c.nextVersion()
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
				c.pod.Terminating = true
				c.pod.version = c.nextVersion()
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
		c.settle(t)
	}
	o := c.observed()
	if c.spec.kind == works || c.spec.kind == upgrade {
		g.Expect(o.Pod.Serves() && o.Pod.Revision == o.Wanted && o.Check == nil).
			To(BeTrue(), "the wanted revision does not serve: %+v", o)
		g.Expect(o.Revisions).To(HaveLen(1))
	} else if everGood {
		g.Expect(o.Pod.Serves()).To(BeTrue(), "nothing serves: %+v", o)
	}
}
