package dashboard_test

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/test/dashboard"
	. "github.com/oharness/oharness-operator/test/testbed"
)

func TestDashboards(t *testing.T) { RunSuite(t, "Dashboards") }

// loadRules starts Prometheus on a file of rules, and returns its log up to when it is ready or has exited.
func loadRules(ctx context.Context, rules string) string {
	GinkgoHelper()
	program := os.Getenv("PROMETHEUS")
	if _, err := os.Stat(program); err != nil {
		SkipForLackOf("Prometheus, which make test installs with micromamba")
	}
	dir := DirWith("rules.yaml", rules, "prometheus.yml", "rule_files: [rules.yaml]")
	ctx, stop := context.WithCancel(ctx)
	server := exec.CommandContext(ctx, program, "--web.listen-address=127.0.0.1:0")
	server.Dir = dir
	lines := bufio.NewScanner(Must(server.StderrPipe()))
	Expect(server.Start()).To(Succeed())
	var log strings.Builder
	for !strings.Contains(lines.Text(), ready) && lines.Scan() {
		fmt.Fprintln(&log, lines.Text())
	}
	stop()
	_ = server.Wait() // It has failed, as the log tells, or was killed just now.
	return log.String()
}

const ready = "Server is ready"

func asRules(queries []dashboard.Query) string {
	var rules []map[string]string
	for i, query := range queries {
		expr := strings.ReplaceAll(query.Expr, "$__rate_interval", "5m")
		rules = append(rules, map[string]string{"record": fmt.Sprint("query", i), "expr": expr})
	}
	return fmt.Sprintf(`{"groups": [{"name": "dashboard", "rules": %s}]}`, Must(json.Marshal(rules)))
}

var _ = Describe("Prometheus", func() {
	It("parses each query of the dashboards", func(ctx context.Context) {
		files := Must(filepath.Glob("../../config/grafana/*.json"))
		Expect(files).NotTo(BeEmpty())
		for _, file := range files {
			Expect(loadRules(ctx, asRules(dashboard.Queries(file)))).To(ContainSubstring(ready), file)
		}
		Expect(loadRules(ctx, asRules([]dashboard.Query{{Expr: "rate(up)"}}))).NotTo(ContainSubstring(ready))
	})

	It("loads the sample alerts", func(ctx context.Context) {
		Expect(loadRules(ctx, ReadFile("../../config/prometheus/alerts.yaml"))).To(ContainSubstring(ready))
	})
})
