package controllers_test

import (
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/oharness/oharness-operator/api/v1"
)

// haveCondition matches a status with this condition, whose message contains all of the words.
func haveCondition(kind string, state metav1.ConditionStatus, reason string, words ...string) types.GomegaMatcher {
	matchers := []types.GomegaMatcher{Not(BeNil()), HaveField("Status", state), HaveField("Reason", reason)}
	for _, word := range words {
		matchers = append(matchers, HaveField("Message", ContainSubstring(word)))
	}
	find := func(all []metav1.Condition) *metav1.Condition { return meta.FindStatusCondition(all, kind) }
	return HaveField("Conditions", WithTransform(find, And(matchers...)))
}

func beStalled(reason string, words ...string) types.GomegaMatcher {
	return And(
		haveCondition(v1.ConditionReady, "False", reason, words...), haveCondition(v1.ConditionStalled, "True", reason),
	)
}

func beWaiting(reason string, words ...string) types.GomegaMatcher {
	return And(
		haveCondition(v1.ConditionReady, "False", reason, words...),
		haveCondition(v1.ConditionReconciling, "True", reason),
	)
}

func beReady() types.GomegaMatcher { return haveCondition(v1.ConditionReady, "True", v1.ReasonServing) }
