package controllers

import (
	"regexp"
	"strings"

	"github.com/onsi/ginkgo/v2"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/oharness/oharness-operator/test/dashboard"
)

var _ = ginkgo.Describe("The dashboard of the operator", func() {
	ginkgo.It("names only metrics and labels that its collectors describe", func() {
		described := make(chan *prometheus.Desc, 100)
		newMetrics(nil).Describe(described)
		newRunMetrics(nil).Describe(described)
		newTriggerMetrics(nil, nil).Describe(described)
		close(described)

		known := map[string][]string{}
		parts := regexp.MustCompile(`fqName: "(\w+)".*variableLabels: \{(.*?)}`)
		for description := range described {
			found := parts.FindStringSubmatch(description.String())
			known[found[1]] = strings.Split(found[2], ",")
			if strings.HasSuffix(found[1], "_seconds") { // It is a histogram.
				known[found[1]+"_bucket"] = append(known[found[1]], "le")
			}
		}
		dashboard.ExpectKnownNames(dashboard.Queries("../config/grafana/operator.json"), known)
	})
})
