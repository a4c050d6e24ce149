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

var _ = It("Apply to Ready, against a bare pod with the same volumes", Label("bench"), func() {
	first := deploy("first", "", "")
	var model corev1.Pod
	Expect(json.Unmarshal([]byte(kubectl("get pod -o json "+first.pod)), &model)).To(Succeed())
	model.Spec.NodeName = ""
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
		pod := corev1.Pod{TypeMeta: model.TypeMeta, ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: model.Spec}
		claim := `{"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": "` + name + `"},
			"spec": {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}}`
		manifest := strings.Replace(string(must(json.Marshal(pod))), `"claimName":"`+first.pod, `"claimName":"`+name, 1)
		bare = append(bare, untilReady(claim+manifest, "pod/"+name))
	}
	slices.Sort(ours)
	slices.Sort(bare)
	AddReportEntry("median", fmt.Sprintf("%.2fx (%s against %s)", float64(ours[4])/float64(bare[4]), ours[4], bare[4]))
	Expect(first.say("Hello")).To(ContainSubstring("Hello"))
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
