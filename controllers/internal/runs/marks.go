package runs

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/resourceversion"

	v1 "github.com/oharness/oharness-operator/api/v1"
	"github.com/oharness/oharness-operator/harness/api"
)

const (
	// Finalizer is on a run for as long as the agent may have its turn unfinished.
	Finalizer = "oharness.dev/turn"
	// markAnnotation is written before a turn is sent, and says when its session was created. A session never forgets a
	// turn. So if that very session lacks the turn, it did not arrive; of any other, nothing can be told. The value
	// begins with the run's UID, so that a copy of a run is a new one.
	markAnnotation = "oharness.dev/sent-to"
)

// SessionID returns the id of the run's session.
func SessionID(run *v1.HarnessRun) string {
	if run.Spec.Session == "" {
		return api.RunSessionPrefix + string(run.UID)
	}
	sum := sha256.Sum256([]byte(run.Spec.Session))
	return fmt.Sprintf("%s%x", api.RunSessionPrefix, sum[:16])
}

// SetMark notes on the run that its turn may be sent to the session that was created then.
func SetMark(run *v1.HarnessRun, sessionCreated string) {
	metav1.SetMetaDataAnnotation(&run.ObjectMeta, markAnnotation, string(run.UID)+"/"+sessionCreated)
	if !hasFinalizer(run) {
		run.Finalizers = append(run.Finalizers, Finalizer)
	}
}

// markOf returns what [SetMark] was given, or "".
func markOf(run *v1.HarnessRun) string {
	if created, ok := strings.CutPrefix(run.Annotations[markAnnotation], string(run.UID)+"/"); ok {
		return created
	}
	return ""
}

func hasFinalizer(run *v1.HarnessRun) bool { return slices.Contains(run.Finalizers, Finalizer) }

// mayBeSent reports whether the agent may have been given the turn. Replacing a run removes its mark, but not its
// status.
func mayBeSent(run *v1.HarnessRun) bool { return markOf(run) != "" || run.Status.StartTime != nil }

// NeedsAgent reports whether the agent may yet be asked something about the run.
func NeedsAgent(run *v1.HarnessRun) bool {
	return hasFinalizer(run) || !run.Status.Phase.Finished() && run.DeletionTimestamp == nil
}

// Compare orders the unfinished runs of one session: the one that was sent, and then the others as they were created.
func Compare(a, b *v1.HarnessRun) int {
	if mayBeSent(a) != mayBeSent(b) {
		if mayBeSent(a) {
			return -1
		}
		return 1
	}
	if byTime := a.CreationTimestamp.Compare(b.CreationTimestamp.Time); byTime != 0 {
		return byTime
	}
	byVersion, _ := resourceversion.CompareResourceVersion(orderOf(a), orderOf(b)) // If they have no order, it is 0.
	return cmp.Or(byVersion, strings.Compare(a.Name, b.Name))
}

// orderOf returns the version that a run had before its first status.
func orderOf(run *v1.HarnessRun) string { return cmp.Or(run.Status.Order, run.ResourceVersion) }
