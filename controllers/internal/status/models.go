package status

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/oharness/oharness-operator/api/v1"
	"github.com/oharness/oharness-operator/controllers/internal/problem"
	"github.com/oharness/oharness-operator/controllers/internal/revision"
	"github.com/oharness/oharness-operator/controllers/internal/rollout"
	"github.com/oharness/oharness-operator/harness/report"
)

// maxModels is above a model with all its fallbacks.
const maxModels = 16

var configName = regexp.MustCompile(`^[A-Za-z0-9._-]{1,100}$`)

// knownModels returns the first models, with short and printable names and with states that we know.
func knownModels(reported []report.Model) (models []report.Model) {
	for _, m := range reported[:min(len(reported), maxModels)] {
		models = append(models, report.Model{
			ID:       printableName(m.ID),
			Plugin:   configName.FindString(m.Plugin),
			KeyField: configName.FindString(m.KeyField),
			State: allowListed(m.State, report.ModelUnverified,
				report.ModelReady, report.ModelChecking, report.ModelUnreachable, report.ModelKeyRefused,
				report.ModelKeyMissing, report.ModelNotFound, report.ModelOutOfQuota, report.ModelUnavailable),
		})
	}
	return models
}

// modelProblem says what is wrong with a model and what to do about it. It returns nil if nothing is known to be.
func modelProblem(m report.Model, sources map[string]revision.Source) *problem.Problem {
	where := cmp.Or(sources[m.Plugin].Where, "a Secret named by configSecretRef")
	switch {
	case m.State == report.ModelKeyRefused && m.KeyField == "":
		return problem.Stalling(v1.ReasonModelKeyRefused,
			"the provider of model %q refuses the sign-in; check the pod's identity, and the config in %s", m.ID, where)
	case m.State == report.ModelKeyRefused:
		return problem.Stalling(v1.ReasonModelKeyRefused,
			"the provider of model %q refuses the key; mend %s in %s", m.ID, m.KeyField, where)
	case m.State == report.ModelKeyMissing:
		return problem.Stalling(v1.ReasonModelKeyMissing,
			"the provider of model %q needs a key; set %s in %s", m.ID, cmp.Or(m.KeyField, "one"), where)
	case m.State == report.ModelNotFound:
		return problem.Stalling(v1.ReasonModelNotFound,
			"the provider has no model %q, or none for this key; mend spec.model or spec.fallbackModels", m.ID)
	case m.State == report.ModelOutOfQuota:
		return problem.Stalling(v1.ReasonModelOutOfQuota,
			"the quota or credit for model %q is used up; raise it at the provider", m.ID)
	case m.State == report.ModelUnavailable:
		return problem.Stalling(v1.ReasonModelUnavailable,
			"the latest calls of model %q failed, because its provider is down, overloaded or out of reach", m.ID)
	default:
		return nil
	}
}

// modelConditions returns none unless the serving pod reports on its models, which an older image does not.
func (f Facts) modelConditions() []metav1.Condition {
	if f.Report == nil || len(f.Report.Models) == 0 {
		return nil
	}
	c := f.modelCondition(f.Report.Models[0])
	messages := []string{c.Message}
	for _, fallback := range f.Report.Models[1:] {
		found := modelProblem(fallback, f.Rendered.Sources)
		if found == nil {
			continue
		}
		messages = append(messages, found.Message)
		if c.Status != metav1.ConditionFalse {
			c.Reason = v1.ReasonFallbackNotReady
		}
	}
	c.Message = strings.Join(messages, ". Also, ")
	return []metav1.Condition{c}
}

func (f Facts) modelCondition(m report.Model) metav1.Condition {
	if found := modelProblem(m, f.Rendered.Sources); found != nil {
		return condition(v1.ConditionModelReady, metav1.ConditionFalse, found.Reason, found.Message)
	}
	state, reason := metav1.ConditionUnknown, v1.ReasonModelUnverified
	format := "the provider cannot tell whether model %q works; the first call will"
	switch m.State {
	case report.ModelReady:
		state, reason, format = metav1.ConditionTrue, v1.ReasonModelAvailable, "model %q is available"
	case report.ModelChecking:
		reason, format = v1.ReasonChecking, "the provider of model %q is being asked"
	case report.ModelUnreachable:
		reason = v1.ReasonModelUnreachable
		format = "the provider of model %q gave no answer; check its address, and that the pod may reach it"
	default:
	}
	return condition(v1.ConditionModelReady, state, reason, fmt.Sprintf(format, m.ID))
}

// Change is what a check's word on the models is weighed against.
type Change struct {
	// From is the revision that has served last, and To the one that was checked. Either may be nil.
	From, To *revision.Stored
	// Refused says that a provider has refused an earlier attempt at To.
	Refused bool
}

// JudgeModels decides a check that found no fault but what the providers said.
func (p *Pod) JudgeModels(change Change, env Environment) {
	if p.ExitReport == nil || !p.Passed && p.ExitReport.Failure != report.FailureModelRefused {
		return
	}
	p.Fault = change.fault(p.ExitReport.Models, env)
	p.Passed = p.Fault == nil
}

// fault returns nil unless the change brings a refusal. One that the agent suffers anyway must not hold up other
// changes, such as a tighter permission. The fault is transient, since a key or model may come into being later.
func (c Change) fault(models []report.Model, env Environment) *rollout.Fault {
	models = slices.DeleteFunc(slices.Clone(models), func(m report.Model) bool {
		untouched := revision.SameModel(c.From, c.To, m.ID, m.Plugin)
		suffered := m.Refused() && env.Report != nil && slices.Contains(env.Report.Models, m)
		return (untouched || suffered) && !revision.Promotes(c.From, c.To, m.ID)
	})
	if i := slices.IndexFunc(models, report.Model.Refused); i >= 0 {
		return &rollout.Fault{Problem: *modelProblem(models[i], env.Sources), Transient: true, Refusal: true}
	}
	// Otherwise the retries would go on until one met an outage, and that one would let the wrong key in.
	i := slices.IndexFunc(models, func(m report.Model) bool { return m.State == report.ModelUnreachable })
	if c.Refused && i >= 0 {
		return transientFault(v1.ReasonModelUnreachable,
			"a key or model of this change was refused before, and the provider of model %q now gives no answer",
			models[i].ID)
	}
	return nil
}
