// Package dashboard holds the Grafana dashboards to the metrics that the programs have.
package dashboard

import (
	"encoding/json"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/gomega"
)

// Query is one target of a panel.
type Query struct {
	Expr   string `json:"expr"`
	Legend string `json:"legendFormat"`
}

// Queries returns those of a dashboard. A variable's is given as the PromQL that names the same metric and label.
func Queries(path string) (queries []Query) {
	ginkgo.GinkgoHelper()
	data, err := os.ReadFile(path)
	gomega.Expect(err).NotTo(gomega.HaveOccurred())
	var dashboard struct {
		Panels []struct {
			Targets []Query `json:"targets"`
		} `json:"panels"`
	}
	gomega.Expect(json.Unmarshal(data, &dashboard)).To(gomega.Succeed())
	for _, panel := range dashboard.Panels {
		gomega.Expect(panel.Targets).NotTo(gomega.BeEmpty())
		queries = append(queries, panel.Targets...)
	}
	gomega.Expect(queries).NotTo(gomega.BeEmpty())
	for _, variable := range variables.FindAllStringSubmatch(string(data), -1) {
		queries = append(queries, Query{Expr: "count by (" + variable[2] + ") (" + variable[1] + ")"})
	}
	return queries
}

var (
	variables = regexp.MustCompile(`label_values\((\w+), (\w+)\)`)
	metrics   = regexp.MustCompile(`oharness_\w+`)
	// labelLists finds the labels of a grouping, a matcher and a legend.
	labelLists = regexp.MustCompile(`by \(([^)]*)\)|(\w+)(?:=~|!~|!=|=)"|\{\{(\w+)}}`)
)

// ExpectKnownNames fails unless each query names one of these metrics, and only labels that it has or that a scrape
// adds.
func ExpectKnownNames(queries []Query, labelsByMetric map[string][]string) {
	ginkgo.GinkgoHelper()
	for _, query := range queries {
		named := metrics.FindAllString(query.Expr, -1)
		gomega.Expect(named).To(gomega.HaveLen(1), query.Expr)
		gomega.Expect(labelsByMetric).To(gomega.HaveKey(named[0]), query.Expr)
		known := append(slices.Clone(labelsByMetric[named[0]]), "instance")
		for _, list := range labelLists.FindAllStringSubmatch(query.Expr+" "+query.Legend, -1) {
			labels := strings.Split(strings.Join(list[1:], ""), ", ")
			gomega.Expect(known).To(gomega.ContainElements(labels), query.Expr)
		}
	}
}
