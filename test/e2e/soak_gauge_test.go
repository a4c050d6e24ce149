//go:build e2e

package e2e_test

import (
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

const (
	sampleInterval = 2 * time.Second
	// warmUp is the least that a process needs to fill its pools and caches.
	warmUp = 3 * time.Minute
)

// footprint is what a process holds.
type footprint struct{ goroutines, files, heapKiB int }

func (f footprint) String() string {
	return fmt.Sprintf("%d goroutines, %d files, %d KiB", f.goroutines, f.files, f.heapKiB)
}

// gauge samples the metrics of one process.
type gauge struct {
	client *http.Client
	token  string
	// locate is called for the first sample, and again after a failure, which may be that of a port-forward.
	locate  func() string
	address string

	mu      sync.Mutex
	samples []footprint
	starts  []float64
}

func harnessGauge(a *agent) *gauge {
	address := strings.Replace(a.URL, ":8080", ":8081", 1) + "/metrics"
	return &gauge{client: inside, locate: func() string { return address }}
}

func operatorGauge(length time.Duration) *gauge {
	GinkgoHelper()
	kubectl("create serviceaccount soak")
	kubectl("create clusterrolebinding oharness-soak --clusterrole=oharness-metrics-reader " +
		"--serviceaccount=" + namespace + ":soak")
	DeferCleanup(func() { kubectl("delete clusterrolebinding oharness-soak") })
	token := kubectl(fmt.Sprint("create token soak --duration=", length+time.Hour))
	transport := selfSigned.Transport.(*http.Transport).Clone()
	transport.DisableKeepAlives = false
	return &gauge{client: &http.Client{Transport: transport}, token: strings.TrimSpace(token), locate: operatorMetrics}
}

func (g *gauge) scrape() (string, error) {
	if g.address == "" {
		g.address = g.locate()
	}
	request := must(http.NewRequestWithContext(bg, http.MethodGet, g.address, nil))
	request.Header.Set("Authorization", "Bearer "+g.token)
	response, err := g.client.Do(request)
	if err != nil {
		g.address = ""
		return "", err
	}
	defer response.Body.Close()
	page, err := io.ReadAll(response.Body)
	return string(page), err
}

func (g *gauge) sample() {
	var page string
	Eventually(func() (_ string, err error) {
		page, err = g.scrape()
		return page, err
	}).WithPolling(sampleInterval).Should(ContainSubstring("go_goroutines"))
	value := func(name string) float64 {
		match := regexp.MustCompile(`(?m)^` + name + ` (\S+)`).FindStringSubmatch(page)
		Expect(match).NotTo(BeNil(), name)
		return must(strconv.ParseFloat(match[1], 64))
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.starts = append(g.starts, value("process_start_time_seconds"))
	g.samples = append(g.samples, footprint{
		goroutines: int(value("go_goroutines")),
		files:      int(value("process_open_fds")),
		heapKiB:    int(value("go_memstats_heap_alloc_bytes")) >> 10,
	})
}

func (g *gauge) latest() footprint {
	g.mu.Lock()
	defer g.mu.Unlock()
	if len(g.samples) == 0 {
		return footprint{}
	}
	return g.samples[len(g.samples)-1]
}

// baseline returns the tenth percentile of each figure. Garbage and the work of the moment come on top of that, while
// a leak lifts it.
func baseline(samples []footprint) footprint {
	low := func(figure func(footprint) int) int {
		var values []int
		for _, sample := range samples {
			values = append(values, figure(sample))
		}
		slices.Sort(values)
		return values[len(values)/10]
	}
	return footprint{
		goroutines: low(func(f footprint) int { return f.goroutines }),
		files:      low(func(f footprint) int { return f.files }),
		heapKiB:    low(func(f footprint) int { return f.heapKiB }),
	}
}

// expectFlat compares the last quarter of the samples with the second. The first is the warm-up.
func (g *gauge) expectFlat(allowedGain footprint) {
	GinkgoHelper()
	count := len(g.samples)
	Expect(count).To(BeNumerically(">=", 8), "the soak is too short")
	// The time of the start is derived from the machine's, which moves when its clock is set.
	Expect(slices.Max(g.starts)-slices.Min(g.starts)).To(BeNumerically("<", 5), "the process was restarted")
	var quarters [4]footprint
	for i := range quarters {
		quarters[i] = baseline(g.samples[i*count/4 : (i+1)*count/4])
		AddReportEntry(fmt.Sprintf("quarter %d of %d samples", i+1, count), quarters[i].String())
	}
	if time.Duration(count/4)*sampleInterval < warmUp {
		Skip("a quarter of this soak is shorter than the warm-up, so its figures are not judged")
	}
	early, late := quarters[1], quarters[3]
	Expect(late.goroutines-early.goroutines).To(BeNumerically("<=", allowedGain.goroutines), "goroutines gained")
	Expect(late.files-early.files).To(BeNumerically("<=", allowedGain.files), "open files gained")
	Expect(late.heapKiB-early.heapKiB).To(BeNumerically("<=", allowedGain.heapKiB), "KiB of heap gained")
}
