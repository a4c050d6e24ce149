package durable_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"math"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/client"
	"github.com/oharness/oharness-operator/test/fakemodel"
	. "github.com/oharness/oharness-operator/test/testbed"
)

const (
	spenders = 64
	// The prices are in dollars for a million tokens, and so in millionths of a dollar for one.
	inputPrice, outputPrice = 3, 15
	budgetMicros            = 1_000_000
	callsBeforeKill         = 3 * spenders
)

// billingModel is a provider that keeps its own bill. Each session has a model of its own, which tells their calls
// apart, and each process a path.
type billingModel struct {
	model fakemodel.Server
	// allAtOnce is closed when each session has a call under way, and timeToKill some calls later.
	allAtOnce, timeToKill chan struct{}

	mu    sync.Mutex
	calls int
	// micros has the cost of each call, by process and model.
	micros map[[2]string][]int64
}

var reportedUsage = regexp.MustCompile(`"prompt_tokens":(\d+),"completion_tokens":(\d+)`)

func (m *billingModel) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	defer GinkgoRecover()
	body, _ := io.ReadAll(r.Body)
	var request struct {
		Model string `json:"model"`
	}
	if json.Unmarshal(body, &request) != nil || r.Method != http.MethodPost { // The kill may cut a request short.
		http.NotFound(w, r)
		return
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	reply := httptest.NewRecorder()
	m.model.ServeHTTP(reply, r.WithContext(context.WithoutCancel(r.Context())))
	usage := reportedUsage.FindStringSubmatch(reply.Body.String())
	Expect(usage).NotTo(BeNil(), reply.Body.String())
	micros := Must(strconv.ParseInt(usage[1], 10, 64))*inputPrice + Must(strconv.ParseInt(usage[2], 10, 64))*outputPrice
	m.bill(strings.Split(r.URL.Path, "/")[1], "openai/"+request.Model, micros)
	select {
	case <-m.allAtOnce:
		maps.Copy(w.Header(), reply.Header())
		_, _ = reply.Body.WriteTo(w)
	case <-r.Context().Done():
	}
}

func (m *billingModel) bill(process, model string, micros int64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	key := [2]string{process, model}
	m.micros[key] = append(m.micros[key], micros)
	m.calls++
	switch m.calls {
	case spenders:
		close(m.allAtOnce)
	case callsBeforeKill:
		close(m.timeToKill)
	}
}

func (m *billingModel) billed(process, model string) []int64 {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.micros[[2]string{process, model}])
}

func sum(numbers []int64) (total int64) {
	for _, number := range numbers {
		total += number
	}
	return total
}

func pricedPlugins(baseURL string) string {
	var models []string
	for i := range spenders {
		models = append(models,
			fmt.Sprintf(`{"id": "m%d", "price": {"input": %d, "output": %d}}`, i, inputPrice, outputPrice))
	}
	return fmt.Sprintf(`{"runtimePlugins": [{"id": "demo-tool"},
		{"id": "model-openai", "config": {"baseURL": %q, "api": "chat", "models": [%s]}}]}`,
		baseURL, strings.Join(models, ","))
}

// spendUntilRefused runs turns with a tool call in a session, through any restart, until one does not complete.
func (a *agent) spendUntilRefused(ctx context.Context, session string) api.Turn {
	for i := 0; ; i++ {
		turn := Must(retry(ctx, a, func(c *client.Client) (api.Turn, error) {
			if _, err := c.Submit(ctx, session, strconv.Itoa(i), script(`/call demo_echo {"text": "a"}`)); err != nil {
				return api.Turn{}, err
			}
			return c.WaitTurn(ctx, session, strconv.Itoa(i))
		}))
		if turn.State != api.TurnCompleted {
			return turn
		}
	}
}

var _ = Describe("The spend of 64 sessions at once, with a SIGKILL among them", func() {
	It("is the provider's bill but for the calls in flight, and stops at the budget", func(ctx context.Context) {
		provider := &billingModel{
			allAtOnce: make(chan struct{}), timeToKill: make(chan struct{}), micros: map[[2]string][]int64{},
		}
		url := Serve(provider)
		a := &agent{serving: make(chan struct{}), home: DirWith(
			"config.json", `{"model": "openai/m0", "budgets": [{"period": "month", "usd": 1}]}`,
			"plugins.json", pricedPlugins(url+"/killed"))}
		a.start()
		DeferCleanup(func() { a.process.Kill() })
		firstDay := Must(a.Usage(ctx, api.UsageQuery{}, "")).From
		for i := range spenders {
			Must(a.EnsureSession(ctx, strconv.Itoa(i), api.SessionSettings{Model: new(fmt.Sprint("openai/m", i))}))
		}
		var sessions sync.WaitGroup
		for i := range spenders {
			sessions.Go(func() {
				defer GinkgoRecover()
				Expect(a.spendUntilRefused(ctx, strconv.Itoa(i)).Error).To(HaveField("Code", api.CodeBudgetExceeded))
			})
		}
		Eventually(provider.timeToKill).Should(BeClosed())
		a.kill()
		WriteFile(filepath.Join(a.home, "plugins.json"), pricedPlugins(url+"/next"))
		a.start()
		sessions.Wait()

		usage := Must(a.Usage(ctx, api.UsageQuery{From: firstDay}, ""))
		recorded := map[string]int64{}
		for _, row := range usage.Items {
			Expect(row.EstimatedCalls).To(BeZero())
			recorded[row.Model] += int64(math.Round(row.CostUSD * 1e6))
		}
		var total, billed, lastCalls int64
		for i := range spenders {
			model := fmt.Sprint("openai/m", i)
			killed := provider.billed("killed", model)
			all := slices.Concat(killed, provider.billed("next", model))
			Expect(recorded[model]).To(BeElementOf(sum(all), sum(all)-killed[len(killed)-1]), model)
			total += recorded[model]
			billed += sum(all)
			lastCalls += all[len(all)-1]
		}
		Expect(total).To(BeNumerically(">=", budgetMicros))
		Expect(total-lastCalls).To(BeNumerically("<", budgetMicros), "a call began after the budget was spent")
		Expect(usage.Budgets).To(ConsistOf(HaveField("Spent", true)))
		AddReportEntry("millionths of a dollar", fmt.Sprintf("billed %d, recorded %d", billed, total))
	})
})
