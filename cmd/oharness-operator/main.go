// Command oharness-operator runs Harnesses on Kubernetes.
package main

import (
	"log/slog"
	"os"
	"runtime/debug"
	"strings"
	_ "time/tzdata" // For schedules, in an image that has no zones.

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/oharness/oharness-operator/controllers"
	"github.com/oharness/oharness-operator/internal/version"
)

// namespaceFile is in every pod that has a ServiceAccount's token.
const namespaceFile = "/var/run/secrets/kubernetes.io/serviceaccount/namespace"

func main() {
	var options controllers.Options
	cmd := &cobra.Command{
		Use:   "oharness-operator",
		Short: "Run Harnesses on Kubernetes",
		Long:  "Run Harnesses on Kubernetes. Outside a pod, the cluster is that of $KUBECONFIG.",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			cmd.SilenceUsage = true
			if os.Getenv("GOGC") == "" { // Nearly all of the heap is the cache, which the default would let double.
				debug.SetGCPercent(30)
			}
			logger := logr.FromSlogHandler(slog.NewJSONHandler(os.Stderr, nil))
			ctrl.SetLogger(logger)
			klog.SetLogger(logger)
			logger.Info("starting", "version", version.String())
			cluster, err := ctrl.GetConfig()
			if err != nil {
				return err
			}
			namespace, _ := os.ReadFile(namespaceFile) // Outside a pod there is none.
			options.PodNamespace = strings.TrimSpace(string(namespace))
			return controllers.Run(ctrl.SetupSignalHandler(), cluster, options)
		},
	}
	version.AddFlag(cmd)
	flags := cmd.Flags()
	flags.StringVar(&options.HarnessImage, "harness-image", "", "image of the Harnesses that name none (required)")
	flags.IntVar(&options.MaxConcurrentRollouts, "max-concurrent-rollouts", 5,
		"how many Harnesses move to a new --harness-image at a time")
	flags.StringSliceVar(&options.Namespaces, "watch-namespaces", nil,
		"the only namespaces to watch, for which Roles suffice (default: all)")
	flags.BoolVar(&options.PlatformUserIDs, "platform-user-ids", false,
		"give pods no default user, group or fsGroup, for a platform that assigns them, such as OpenShift")
	flags.BoolVar(&options.LeaderElection, "leader-elect", false,
		"act only while holding a lease, so that several replicas can run")
	flags.StringVar(&options.LeaderElectionNamespace, "leader-election-namespace", "",
		"namespace of the lease (default: the pod's)")
	flags.StringVar(&options.ProbeAddress, "probe-listen", "",
		"address of /healthz and /readyz (default: none)")
	flags.StringVar(&options.MetricsAddress, "metrics-listen", "",
		"address of /metrics, over TLS and for authorised callers (default: none)")
	flags.StringVar(&options.HooksAddress, "hooks-listen", "",
		"address of the webhooks of HarnessTriggers, in plain HTTP (default: none)")
	if err := cmd.Execute(); err != nil {
		os.Exit(1)
	}
}
