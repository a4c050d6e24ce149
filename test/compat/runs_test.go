//go:build compat

package compat_test

import (
	"context"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/oharness/oharness-operator/api/v1"
	"github.com/oharness/oharness-operator/controllers"
	"github.com/oharness/oharness-operator/test/cluster"
	"github.com/oharness/oharness-operator/test/compat/release"
)

const agentWithRun = `
{apiVersion: oharness.dev/v1, kind: RuntimePluginSet, metadata: {name: demo}, spec: {plugins: [{id: demo-model}]}}
---
apiVersion: oharness.dev/v1
kind: Harness
metadata: {name: old}
spec: {model: demo/scripted, pluginSetRefs: [{name: demo}]}
---
{apiVersion: oharness.dev/v1, kind: HarnessRun, metadata: {name: run}, spec: {harnessRef: {name: old}, prompt: Hello}}
`

func describeRuns(r release.Release) {
	It("its harness carries a run out, or is said to be too old", Label("runs"), func(ctx context.Context) {
		wanted := v1.ReasonHarnessTooOld
		if slices.ContainsFunc(load[routes](r.Fixtures(), routesFile)["harness"], isDurableTurnRoute) {
			wanted = v1.ReasonCompleted
		}
		c := operated{must(cluster.Start(ctx, root, GinkgoT().TempDir(), programsOf(ctx, r)("oharness")))}
		DeferCleanup(c.Stop)
		operating, stop := context.WithCancel(ctx)
		stopped := make(chan error)
		go func() { stopped <- controllers.Run(operating, c.Config, c.OperatorOptions()) }()
		defer func() {
			stop()
			Expect(<-stopped).To(Succeed())
		}()
		c.apply(ctx, "runs", agentWithRun)
		Eventually(ctx, func() (string, error) {
			var run v1.HarnessRun
			err := c.Client.Get(ctx, client.ObjectKey{Namespace: "runs", Name: "run"}, &run)
			return run.Status.Reason, err
		}).Should(Equal(wanted))
	})
}
