//go:build e2e

package e2e_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/oharness/oharness-operator/harness/api"
)

// bareTwin returns the manifests of a claim and of a pod that is like the agent's, but that no operator looks after.
func (a *agent) bareTwin(name string) (claim, pod string) {
	GinkgoHelper()
	var model corev1.Pod
	Expect(json.Unmarshal([]byte(kubectl("get pod -o json "+a.pod)), &model)).To(Succeed())
	model.Spec.NodeName = ""
	twin := corev1.Pod{TypeMeta: model.TypeMeta, ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: model.Spec}
	claim = `{"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": "` + name + `"},
		"spec": {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}}`
	return claim, strings.Replace(string(must(json.Marshal(twin))), `"claimName":"`+a.pod, `"claimName":"`+name, 1)
}

func reportRatio(name string, measured, floors []time.Duration) {
	ours, floor := median(measured), median(floors)
	AddReportEntry(name, fmt.Sprintf("%.2fx (%s against %s)", float64(ours)/float64(floor), ours, floor))
}

func median(times []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(times))[len(times)/2].Round(time.Millisecond)
}

var _ = It("Apply to Ready, against a bare pod with the same volumes", Label("bench"), func() {
	first := deploy("first", "", "")
	untilReady := func(manifest, object string) time.Duration {
		began := time.Now()
		apply(manifest)
		kubectl("wait --for=condition=Ready --timeout=2m " + object)
		defer kubectl("delete --cascade=foreground " + object)
		return time.Since(began)
	}
	var ours, bare []time.Duration
	for i := range 9 {
		name := fmt.Sprint("timed-", i)
		ours = append(ours, untilReady(harnessManifest(name, "first", "model: openai/fake"), "ohar/"+name))
		claim, pod := first.bareTwin(name)
		bare = append(bare, untilReady(claim+pod, "pod/"+name))
	}
	reportRatio("median", ours, bare)
	Expect(first.say("Hello")).To(ContainSubstring("Hello"))
})

var _ = It("The gap of a handover, against a bare pod with the same volumes", Label("bench"), func() {
	const rounds = 9
	a := deployDurable("handed")
	// The twin is of another agent, since a rotation deletes the revision that it would mount.
	claim, pod := deployDurable("unchanged").bareTwin("bare")
	DeferCleanup(func() { kubectl("delete ohar handed unchanged") })
	start := func() time.Duration {
		apply(pod)
		began := time.Now()
		kubectl("wait --for=condition=Ready --timeout=2m pod/bare")
		return time.Since(began)
	}
	stop := func() time.Duration {
		kubectl("delete --wait=false pod/bare")
		began := time.Now()
		kubectl("wait --for=delete --timeout=2m pod/bare")
		return time.Since(began)
	}
	// As in a handover, the claim is bound and has a database.
	apply(claim)
	start()
	stop()

	var starts, replacements []time.Duration
	session := a.whileBusy(1, func() {
		for number := 1; number <= rounds; number++ {
			a.rotateKey(number)
			started := start()
			starts = append(starts, started)
			replacements = append(replacements, started+stop())
		}
	})[0]

	events := a.eventsByType(session.id)
	paused, resumed := events[api.EventTurnPaused], events[api.EventTurnResumed]
	// A pod that is stopped in the last step of a turn has nothing to pause.
	Expect(len(paused)).To(BeNumerically(">", rounds/2))
	Expect(resumed).To(HaveLen(len(paused)))
	var gaps []time.Duration
	for i := range paused {
		gaps = append(gaps, resumed[i].Time.Sub(paused[i].Time))
	}
	AddReportEntry("gaps", fmt.Sprint(gaps))
	reportRatio("median, against a start", gaps, starts)
	reportRatio("median, against a deletion and a start", gaps, replacements)
})

// footprint returns the goroutines and the MiB of heap in use, from a page of metrics.
func footprint(metrics string) [2]int {
	value := func(name string) float64 {
		match := regexp.MustCompile(`(?m)^` + name + ` (\S+)`).FindStringSubmatch(metrics)
		return must(strconv.ParseFloat(match[1], 64))
	}
	return [2]int{int(value("go_goroutines")), int(value("go_memstats_heap_inuse_bytes")) >> 20}
}

var _ = It("Ten minutes of turns, rotations, evictions and operator restarts lose nothing", Label("soak"), func() {
	secret("soaked", `baseURL: "`+outside+`/model/", apiKey: key-0`)
	const entries = "{id: demo-tool}, {id: audit-jsonl}, {id: model-anthropic, configSecretRef: {name: soaked}}"
	disrupted := deploy("shaken", entries, "model: anthropic/fake")
	undisturbed := deploy("calm", "{id: demo-tool}, {id: audit-jsonl}", "")
	kubectl("create serviceaccount soak")
	kubectl("create clusterrolebinding oharness-soak --clusterrole=oharness-metrics-reader " +
		"--serviceaccount=" + namespace + ":soak")
	defer kubectl("delete clusterrolebinding oharness-soak")
	end := time.Now().Add(10 * time.Minute)

	var talking sync.WaitGroup
	acknowledged := map[*agent]map[string]string{disrupted: {}, undisturbed: {}}
	for a, turns := range acknowledged {
		talking.Go(func() {
			refused := map[string]int{}
			defer func() { GinkgoWriter.Println(a.name, "was refused:", refused) }()
			for session := (api.Session{}); time.Now().Before(end); time.Sleep(100 * time.Millisecond) {
				if session.ID == "" || len(turns)%100 == 99 {
					session, _ = a.CreateSession(bg, api.SessionSettings{})
				}
				request := api.TurnRequest{Text: "/sleep 100ms\n" + `/call demo_echo {"text": "a"}`}
				turn, err := a.Run(bg, session.ID, request)
				if err == nil {
					turns[turn.ID] = session.ID
				} else {
					refused[strings.ReplaceAll(err.Error(), session.ID, "")]++
				}
			}
		})
	}
	var harnesses, operators [][2]int
	// The operator restarts in the first four minutes alone, so that one process of it is watched for the rest.
	for random, round := rand.New(rand.NewPCG(1, 2)), 1; time.Now().Before(end); round++ {
		restarts := time.Until(end) > 6*time.Minute
		switch pick := random.IntN(3); {
		case pick == 0:
			disrupted.replace(disrupted.evict)
		case pick == 1 && restarts:
			kubectl("-n " + system + " delete pod -l app.kubernetes.io/name=oharness-operator")
			fallthrough
		default:
			disrupted.replace(func() {
				secret("soaked", `baseURL: "`+outside+`/model/", apiKey: key-`+strconv.Itoa(round))
			})
		}
		time.Sleep(8 * time.Second)
		_, metrics := fetch(inside, http.MethodGet, strings.Replace(undisturbed.URL, "8080", "8081", 1)+"/metrics", "")
		harnesses = append(harnesses, footprint(metrics))
		if !restarts {
			_, metrics = fetch(selfSigned, http.MethodGet, operatorMetrics(),
				strings.TrimSpace(kubectl("create token soak")))
			operators = append(operators, footprint(metrics))
		}
	}
	talking.Wait()

	for a, turns := range acknowledged {
		AddReportEntry(a.name+" turns", len(turns))
		Expect(len(turns)).To(BeNumerically(">", 100))
		for _, session := range slices.Compact(slices.Sorted(maps.Values(turns))) {
			for page := (api.List[api.Event]{Next: "0"}); page.Next != ""; {
				page = must(a.History(bg, session, page.Next))
				for _, event := range page.Items {
					if event.Turn != nil && event.Turn.State == api.TurnCompleted {
						delete(turns, event.TurnID)
					}
				}
			}
		}
		Expect(turns).To(BeEmpty())
	}
	for name, samples := range map[string][][2]int{"harness": harnesses, "operator": operators} {
		AddReportEntry(name+" goroutines and heap MiB", fmt.Sprint(samples))
		Expect(samples[len(samples)-1][0]).To(BeNumerically("<=", samples[0][0]+15))
		Expect(samples[len(samples)-1][1]).To(BeNumerically("<=", samples[0][1]+32))
	}
})
