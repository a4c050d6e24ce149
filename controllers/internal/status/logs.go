package status

import (
	"fmt"

	v1 "github.com/oharness/oharness-operator/api/v1"
	"github.com/oharness/oharness-operator/controllers/internal/problem"
)

// pointToPod ends a problem's message with the command that shows more of a pod's fault.
func pointToPod(found *problem.Problem, pod string) {
	switch found.Reason {
	case v1.ReasonClaimPending, v1.ReasonUnschedulable: // Their messages already end with a command.
	case v1.ReasonImagePullFailed, v1.ReasonStartTimeout, v1.ReasonCopyFailed, v1.ReasonSkillsInvalid,
		v1.ReasonToolContainerFailed, v1.ReasonWrongArchitecture, v1.ReasonOutOfMemory:
		found.Message += " See: kubectl describe pod " + pod
	default:
		found.Message += " See: kubectl logs " + pod
		found.LogPod = pod
	}
}

func pointToKeptLog(found *problem.Problem, secret string) {
	found.Message += fmt.Sprintf(" The failed pod's log is kept in Secret %q.", secret)
	found.LogSecret = secret
}

// logReferences returns none for a nil problem, and for one that points to no log.
func logReferences(conditionType string, found *problem.Problem) []v1.LogReference {
	if found == nil || found.LogPod == "" && found.LogSecret == "" {
		return nil
	}
	return []v1.LogReference{{Condition: conditionType, PodName: found.LogPod, SecretName: found.LogSecret}}
}
