// Package controllers is the operator: it turns Harnesses and RuntimePluginSets into pods and HarnessRuns into turns,
// and reports on them.
package controllers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/metrics/filters"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	v1 "github.com/oharness/oharness-operator/api/v1"
)

const operatorName = "oharness-operator"

// Options configures the operator.
type Options struct {
	// HarnessImage runs the Harnesses that name no image.
	HarnessImage string
	// MaxConcurrentRollouts is how many Harnesses move to a new HarnessImage at a time. It is at least one.
	MaxConcurrentRollouts int
	// Namespaces are the only ones watched, for which Roles suffice. Empty watches the cluster.
	Namespaces []string
	// PodNamespace is where the operator's own pods are. Each Harness's NetworkPolicy lets them reach its API.
	PodNamespace string
	// PlatformUserIDs gives pods no default user, group or fsGroup, for a platform that assigns them at admission, as
	// OpenShift does. Pods that already run are left as they are.
	PlatformUserIDs bool
	// LeaderElection has only one of several operators act. Its lease is in LeaderElectionNamespace, by default the
	// pod's.
	LeaderElection          bool
	LeaderElectionNamespace string
	// ProbeAddress serves /healthz and /readyz. MetricsAddress serves /metrics over TLS, to callers whom the API server
	// authorises for that path. Empty turns either off.
	ProbeAddress, MetricsAddress string
	// HooksAddress serves the webhooks of HarnessTriggers, with or without the lease. Empty turns it off.
	HooksAddress string
	// DialPod connects to a pod's address, for an operator outside the pod network. Nil dials directly.
	DialPod func(ctx context.Context, network, address string) (net.Conn, error)
}

// Run runs the operator until ctx ends. It logs through controller-runtime's logger.
func Run(ctx context.Context, cluster *rest.Config, options Options) error {
	if options.HarnessImage == "" || options.MaxConcurrentRollouts < 1 {
		return errors.New("the operator needs a harness image, and at least one concurrent rollout")
	}
	mgr, err := newManager(cluster, options)
	if err != nil {
		return fmt.Errorf("create the manager: %w", err)
	}
	references, err := newReferenceReader(mgr, options.Namespaces)
	if err != nil {
		return fmt.Errorf("watch Secrets and ConfigMaps: %w", err)
	}
	pods, err := corev1client.NewForConfigAndClient(mgr.GetConfig(), mgr.GetHTTPClient())
	if err != nil {
		return fmt.Errorf("create the client for logs: %w", err)
	}
	harnesses := newHarnessReconciler(mgr, pods, references, options)
	defer harnesses.prober.Close()
	unregisterMetrics := registerCollector(harnesses.metrics)
	defer unregisterMetrics()
	runs := newRunReconciler(mgr, options)
	defer runs.close()
	triggers := newTriggers(mgr, references)
	unregisterTriggerMetrics := registerCollector(triggers.metrics)
	defer unregisterTriggerMetrics()
	err = errors.Join(
		whenServed(mgr, options.Namespaces, runs.setUp, &v1.HarnessRunList{}),
		addIndexes(ctx, mgr.GetFieldIndexer()),
		harnesses.setUp(mgr),
		(&setReconciler{Client: mgr.GetClient(), references: references}).setUp(mgr),
		triggers.setUp(mgr, options),
		mgr.AddHealthzCheck("ping", healthz.Ping),
		mgr.AddReadyzCheck("ping", healthz.Ping),
	)
	if err != nil {
		return fmt.Errorf("set up the controllers: %w", err)
	}
	return mgr.Start(ctx)
}

func newManager(cluster *rest.Config, options Options) (ctrl.Manager, error) {
	scheme := runtime.NewScheme()
	ours, err := labels.Parse(v1.HarnessLabel)
	err = errors.Join(err, corev1.AddToScheme(scheme), networkingv1.AddToScheme(scheme), v1.AddToScheme(scheme))
	if err != nil {
		return nil, err
	}
	byLabel := map[client.Object]cache.ByObject{}
	for _, kind := range ownedKinds() {
		byLabel[kind] = cache.ByObject{Label: ours, Transform: stripUnusedFields}
	}
	cluster = rest.CopyConfig(cluster)
	cluster.UserAgent = operatorName
	cluster.QPS = -1 // The API server's own fairness paces us.
	return ctrl.NewManager(cluster, ctrl.Options{
		Scheme: scheme,
		Cache: cache.Options{
			DefaultNamespaces: namespaceConfigs(options.Namespaces), ByObject: byLabel,
			DefaultTransform: stripUnusedFields, NewInformer: newInformer,
		},
		Controller: config.Controller{
			MaxConcurrentReconciles: 16,
			SkipNameValidation:      new(true), // Run may be called again in one process.
		},
		LeaderElection: options.LeaderElection, LeaderElectionID: operatorName,
		LeaderElectionNamespace: options.LeaderElectionNamespace, LeaderElectionReleaseOnCancel: true,
		HealthProbeBindAddress: options.ProbeAddress,
		Metrics: metricsserver.Options{
			BindAddress: cmp.Or(options.MetricsAddress, "0"), SecureServing: true,
			FilterProvider: filters.WithAuthenticationAndAuthorization,
		},
	})
}

func ownedKinds() []client.Object {
	return []client.Object{
		&corev1.Pod{}, &corev1.Secret{}, &corev1.Service{}, &corev1.ServiceAccount{}, &corev1.PersistentVolumeClaim{},
		&networkingv1.NetworkPolicy{},
	}
}

func namespaceConfigs(namespaces []string) map[string]cache.Config {
	if len(namespaces) == 0 {
		return nil
	}
	scope := map[string]cache.Config{}
	for _, namespace := range namespaces {
		scope[namespace] = cache.Config{}
	}
	return scope
}
