package rollout

import (
	"encoding/json"
	"slices"
	"time"

	"github.com/oharness/oharness-operator/controllers/internal/problem"
)

// MarksAnnotation holds a revision's [Marks].
const MarksAnnotation = "oharness.dev/marks"

// Observed is all that a rollout depends on. All of it lives in the cluster.
type Observed struct {
	Suspend bool
	// Blocked says that something which a pod needs is missing or somebody else's.
	Blocked bool
	// Unstored says that the inputs give a revision which does not exist yet.
	Unstored bool
	// Wanted is the number of the revision that the inputs give, or zero.
	Wanted    int64
	Revisions []Revision
	// Recorded is the highest number that the Harness's status remembers. A higher one is not deleted, or it would be
	// used again.
	Recorded int64
	// Upgrade says that Wanted differs from the last good revision in the operator's default image alone.
	Upgrade bool
	// Pod and Check are nil when they do not exist.
	Pod, Check *Pod
	// Skipped are the steps that were tried just now, and could not be taken. They hold up only what depends on them.
	Skipped []Step
}

// Revision is a stored revision.
type Revision struct {
	Number int64
	Marks
}

// Marks are what has become of a revision. They are written before they are acted on.
type Marks struct {
	// Admitted says that an upgrade has had its turn, and holds a slot until it has served or failed.
	Admitted bool `json:"admitted,omitempty"`
	// Checked says that the check passed or was skipped.
	Checked bool `json:"checked,omitempty"`
	// Served says that the revision has been ready, and is on probation: the last good one is kept behind it.
	Served bool `json:"served,omitempty"`
	// Good says that the revision has served through its probation, or had no good one before it.
	Good bool `json:"good,omitempty"`
	// Refused says that a model's provider has refused the revision, and that no check has passed since.
	Refused bool `json:"refused,omitempty"`
	// Attempt counts the retries.
	Attempt int      `json:"attempt,omitempty"`
	Failure *Failure `json:"failure,omitempty"`
}

// MarksIn reads the marks among a revision's annotations.
func MarksIn(annotations map[string]string) Marks {
	var marks Marks
	_ = json.Unmarshal([]byte(annotations[MarksAnnotation]), &marks) // A new revision has none.
	return marks
}

// String returns the value of the annotation.
func (m Marks) String() string {
	text, _ := json.Marshal(m) // It has nothing that fails to encode.
	return string(text)
}

// Failure is a failed check or start.
type Failure struct {
	Fault
	At time.Time `json:"at"`
}

// Fault is why a pod does not work.
type Fault struct {
	problem.Problem
	// Transient says that the cause may lie outside the revision, so that it is worth another try.
	Transient bool `json:"transient,omitempty"`
	// Refusal says that a model's provider has said a definite no. The revision's marks keep it.
	Refusal bool `json:"-"`
}

// Pod is the state of the harness's container, whatever the phase of its pod: sidecars get injected.
type Pod struct {
	Revision int64
	Attempt  int
	Created  time.Time
	// ReadySince is when a pod that is ready last became so.
	ReadySince time.Time
	// Ready says that the harness serves, and Passed that a check has ended well.
	Ready, Passed bool
	Terminating   bool
	// Ended says that the pod was evicted or has failed, and will not run again.
	Ended bool
	// Failing says that a pod which is ready has lost a required plugin. It exits once it has drained.
	Failing bool
	// Unplaced says that the pod has no node.
	Unplaced bool
	// Fault is set when the harness has exited, cannot be started, or has been unready for too long.
	Fault *Fault
}

// Serves reports whether the pod takes turns.
func (p *Pod) Serves() bool { return p != nil && p.Ready && !p.Terminating }

// Revision returns the revision of that number, or nil.
func (o Observed) Revision(number int64) *Revision {
	if i := slices.IndexFunc(o.Revisions, func(r Revision) bool { return r.Number == number }); i >= 0 {
		return &o.Revisions[i]
	}
	return nil
}

// LastGood returns the number of the revision to fall back on when one on probation fails, or zero.
func (o Observed) LastGood() int64 {
	return o.latest(func(r Revision) bool { return r.Good })
}

// LastServed returns the number of the revision to run when the wanted one cannot be, or zero. It is the last good one,
// or one on probation.
func (o Observed) LastServed() int64 {
	return o.latest(func(r Revision) bool { return r.Good || r.Served })
}

// latest returns, of the revisions that qualify, the one that serves, or else the highest.
func (o Observed) latest(qualifies func(Revision) bool) (number int64) {
	for _, r := range o.Revisions {
		if !qualifies(r) {
			continue
		}
		if o.Pod.Serves() && o.Pod.Revision == r.Number {
			return r.Number
		}
		number = max(number, r.Number)
	}
	return number
}

// OnProbation reports whether the pod serves a revision that is not good yet. No event tells when it will be.
func (o Observed) OnProbation() bool {
	if !o.Pod.Serves() {
		return false
	}
	r := o.Revision(o.Pod.Revision)
	return r != nil && !r.Good
}

// hasFallback reports whether there is another revision to run, should this one fail.
func (o Observed) hasFallback(r *Revision) bool {
	other := o.LastServed()
	if other == r.Number && !r.Good {
		other = o.LastGood()
	}
	return other != 0 && other != r.Number
}

func (o Observed) skips(step Step) bool {
	return slices.ContainsFunc(o.Skipped, func(s Step) bool {
		return s.Action == step.Action && s.Revision == step.Revision
	})
}

// NextNumber returns the number of a new revision.
func (o Observed) NextNumber() int64 {
	highest := o.Recorded
	for _, r := range o.Revisions {
		highest = max(highest, r.Number)
	}
	for _, pod := range []*Pod{o.Pod, o.Check} {
		if pod != nil {
			highest = max(highest, pod.Revision)
		}
	}
	return highest + 1
}

// AccountRevision returns the number of the revision whose annotations belong on the ServiceAccount, or zero. The pod
// and the check share the account, so it is the wanted revision from the start of its check until it fails.
func (o Observed) AccountRevision() int64 {
	if r := o.rollingOut(); r != nil && (r.Checked || o.currentCheck() != nil) {
		return r.Number
	}
	if o.Pod != nil && !o.Pod.Terminating {
		return o.Pod.Revision
	}
	return 0
}
