//go:build e2e

package e2e_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"path"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/harness/api"
)

// expectTurnsKept reads the log of every session, long after its turns were acknowledged.
func (a *soakedAgent) expectTurnsKept() {
	for session, jobs := range a.durable {
		events := a.eventsByType(session)
		Expect(events[api.EventTurnStarted]).To(HaveLen(len(jobs)), session)
		Expect(events[api.EventTurnEnded]).To(HaveLen(len(jobs)), session)
		questions := 0
		for i, j := range jobs {
			Expect(events[api.EventTurnStarted][i].Text).To(Equal(j.prompt()))
			Expect(events[api.EventTurnEnded][i].Turn).To(haveDone(j))
			if j.needsApproval {
				questions++
			}
		}
		Expect(events[api.EventInteractionOpened]).To(HaveLen(questions), session)
	}
	for session, turnIDs := range a.posted {
		var completed []string
		for _, event := range a.eventsByType(session)[api.EventTurnEnded] {
			if event.Turn.State == api.TurnCompleted {
				completed = append(completed, event.TurnID)
			}
		}
		Expect(completed).To(ContainElements(turnIDs), session)
	}
}

// countEvents counts those of one type in the sessions of durable turns.
func (a *soakedAgent) countEvents(kind api.EventType) (count int) {
	for session := range a.durable {
		count += len(a.eventsByType(session)[kind])
	}
	return count
}

func (a *soakedAgent) countedOutside() (counts map[string]int) {
	GinkgoHelper()
	_, body := fetch(inside, http.MethodGet, outside+"/ledger/counts", "")
	Expect(json.Unmarshal([]byte(body), &counts)).To(Succeed())
	maps.DeleteFunc(counts, func(name string, _ int) bool { return !strings.HasPrefix(name, a.name+"-") })
	return counts
}

// countedInSandbox reads the file in the directory of every session.
func (a *soakedAgent) countedInSandbox() map[string]int {
	GinkgoHelper()
	sessions := path.Dir(strings.TrimSpace(a.shell("pwd")))
	counts := map[string]int{}
	for name := range strings.FieldsSeq(a.inSandbox("cat " + sessions + "/*/ledger")) {
		counts[name]++
	}
	return counts
}

// miscounted describes each side effect that is missing, repeated, or of no job at all.
func (a *soakedAgent) miscounted(counts map[string]int) (faults []string) {
	names := maps.Clone(counts)
	maps.Copy(names, a.effects)
	for name := range names {
		allowed := counts[name] == a.effects[name] || a.doubtful[name] && counts[name] == 1
		if !allowed {
			faults = append(faults, fmt.Sprintf("%s: %d times, not %d", name, counts[name], a.effects[name]))
		}
	}
	return faults
}

// expectCallsAudited reads the file with exec, because the kubelet would rotate a log of its size.
func (a *soakedAgent) expectCallsAudited() {
	reader := a.name + "-reader"
	a.mountVolume(reader, "command: [sleep, inf]")
	defer kubectl("delete pod --now " + reader)
	kubectl("wait --for=condition=Ready --timeout=5m pod/" + reader)
	runs := countToolRuns(kubectl("exec "+reader+" -- sh -c", "cat /data/audit/*"))
	for _, jobs := range a.durable {
		for _, j := range jobs {
			Expect(runs[j.name]).To(Equal(2), j.name)
		}
	}
}
