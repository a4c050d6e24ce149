// Package workload builds the pods of a Harness and the objects that go with them.
package workload

import (
	"cmp"
	"maps"
	"math"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	v1 "github.com/oharness/oharness-operator/api/v1"
	"github.com/oharness/oharness-operator/controllers/internal/revision"
	"github.com/oharness/oharness-operator/harness/config"
)

const (
	// AttemptAnnotation says which attempt at its revision a pod is.
	AttemptAnnotation = "oharness.dev/attempt"

	safeToEvictAnnotation      = "cluster-autoscaler.kubernetes.io/safe-to-evict"
	defaultContainerAnnotation = "kubectl.kubernetes.io/default-container"

	dataDir    = "/var/lib/oharness"
	projectDir = "/var/run/oharness/project"
	tokenDir   = "/var/run/oharness/api" //nolint:gosec // It is a path.

	nonRootID int64 = 65532
	// closeTime is what the grace period adds to the drain, for closing the agent and its plugins.
	closeTime = 30 * time.Second
)

// Pod returns the pod that serves a revision. Nothing but names comes from the Harness as it is now.
func Pod(harness *v1.Harness, rev *revision.Stored, attempt int) *corev1.Pod {
	pod := basePod(harness, rev, attempt, false)
	pod.Name = harness.ObjectName()
	pod.Spec.TerminationGracePeriodSeconds = new(int64(math.Ceil((rev.DrainTimeout + closeTime).Seconds())))
	c := &pod.Spec.Containers[0]
	c.Args = append(c.Args, "--listen=:"+strconv.Itoa(v1.APIPort), "--status-listen=:"+strconv.Itoa(v1.StatusPort),
		"--data-dir="+dataDir, "--token-file="+path.Join(tokenDir, v1.TokenKey),
		"--drain-timeout="+rev.DrainTimeout.String())
	c.Ports = []corev1.ContainerPort{
		{Name: portAPI, ContainerPort: v1.APIPort}, {Name: portStatus, ContainerPort: v1.StatusPort},
	}
	c.ReadinessProbe = &corev1.Probe{
		ProbeHandler: httpProbe("/readyz"), PeriodSeconds: 2, TimeoutSeconds: 5, FailureThreshold: 5,
	}
	c.LivenessProbe = &corev1.Probe{
		ProbeHandler: httpProbe("/healthz"), InitialDelaySeconds: 10, PeriodSeconds: 20, TimeoutSeconds: 10,
	}

	mount(pod, "data", dataDir, dataVolume(harness.ObjectName(), rev.Ephemeral))
	mount(pod, "api-token", tokenDir, secretFiles(harness.ObjectName(), nil))
	if rev.KeysSecret != "" {
		mountKeys(pod, rev.KeysSecret)
	}
	if rev.Sandbox {
		mountSandboxSecrets(pod, harness, rev)
	}
	if rev.CloudAudience != "" {
		token := &corev1.ServiceAccountTokenProjection{
			Audience: rev.CloudAudience, Path: path.Base(revision.CloudTokenFile),
		}
		projected := &corev1.ProjectedVolumeSource{Sources: []corev1.VolumeProjection{{ServiceAccountToken: token}}}
		mount(pod, "cloud-token", path.Dir(revision.CloudTokenFile), corev1.VolumeSource{Projected: projected})
	}
	return pod
}

// CheckPod returns the pod that has a revision's own harness parse its config. It has no data and is behind no Service.
func CheckPod(harness *v1.Harness, rev *revision.Stored, attempt int) *corev1.Pod {
	pod := basePod(harness, rev, attempt, true)
	pod.Name = harness.CheckPodName()
	pod.Spec.RestartPolicy = corev1.RestartPolicyNever
	pod.Spec.TerminationGracePeriodSeconds = new(int64(1))
	return pod
}

func basePod(harness *v1.Harness, rev *revision.Stored, attempt int, check bool) *corev1.Pod {
	verb := "serve"
	if check {
		verb = "check"
	}
	settings := rev.Pod.DeepCopy()
	number := strconv.FormatInt(rev.Number, 10)
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: harness.Namespace,
			Labels:    map[string]string{},
			Annotations: map[string]string{
				safeToEvictAnnotation: "true", defaultContainerAnnotation: v1.ContainerName,
				AttemptAnnotation: strconv.Itoa(attempt),
			},
		},
		Spec: podSpec(settings, harness.ObjectName()),
	}
	pod.Spec.Containers = []corev1.Container{{
		Name: v1.ContainerName, Image: rev.Image,
		Args:      []string{verb, "--revision=" + number, "--termination-log=" + corev1.TerminationMessagePathDefault},
		Resources: *cmp.Or(settings.Resources, defaultResources()),
		// The log is never the fallback: a plugin writes to it, and the message ends up in status.
		TerminationMessagePolicy: corev1.TerminationMessageReadFile,
		SecurityContext:          restricted(),
	}}
	maps.Copy(pod.Annotations, settings.Annotations)
	maps.Copy(pod.Labels, settings.Labels)
	maps.Copy(pod.Labels, PodLabels(harness, check))
	pod.Labels[v1.RevisionLabel] = number

	c := &pod.Spec.Containers[0]
	c.Env = environment(rev, c.Resources.Limits.Memory())
	mount(pod, "home", revision.HomeDir, secretFiles(rev.Secret.Name, rev.HomeFiles))
	mount(pod, "tmp", "/tmp", corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}})
	if len(rev.ProjectFiles) > 0 { // With no items, a volume would show every key of the revision.
		mount(pod, "project", projectDir, secretFiles(rev.Secret.Name, rev.ProjectFiles))
		c.Args = append(c.Args, "--project-dir="+projectDir)
	}
	if rev.Ephemeral {
		c.Args = append(c.Args, "--ephemeral")
	}
	addMounts(pod, rev, check)
	addGuests(pod, rev, check)
	return pod
}

// podSpec returns a spec without containers. The account is the one to use if the settings name none.
func podSpec(settings *v1.PodSettings, account string) corev1.PodSpec {
	spec := corev1.PodSpec{
		ServiceAccountName:           cmp.Or(settings.ServiceAccountName, account),
		AutomountServiceAccountToken: new(false),
		EnableServiceLinks:           new(false),
		SecurityContext:              securityContext(settings.SecurityContext),
		NodeSelector:                 settings.NodeSelector,
		Tolerations:                  settings.Tolerations,
		Affinity:                     settings.Affinity,
		PriorityClassName:            settings.PriorityClassName,
	}
	if settings.RuntimeClassName != "" {
		spec.RuntimeClassName = &settings.RuntimeClassName
	}
	for _, ref := range settings.ImagePullSecrets {
		spec.ImagePullSecrets = append(spec.ImagePullSecrets, corev1.LocalObjectReference(ref))
	}
	return spec
}

func restricted() *corev1.SecurityContext {
	return &corev1.SecurityContext{
		AllowPrivilegeEscalation: new(false), ReadOnlyRootFilesystem: new(true),
		Capabilities: &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
	}
}

func dataVolume(claim string, ephemeral bool) corev1.VolumeSource {
	if ephemeral {
		return corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}
	}
	return corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim}}
}

func defaultResources() *corev1.ResourceRequirements {
	return &corev1.ResourceRequirements{
		Requests: corev1.ResourceList{
			corev1.ResourceCPU: resource.MustParse("10m"), corev1.ResourceMemory: resource.MustParse("64Mi"),
		},
		Limits: corev1.ResourceList{corev1.ResourceMemory: resource.MustParse("512Mi")},
	}
}

func securityContext(given *corev1.PodSecurityContext) *corev1.PodSecurityContext {
	c := cmp.Or(given, &corev1.PodSecurityContext{})
	c.RunAsNonRoot = new(true)
	// Otherwise each remount would open the audit file and the sessions to the group.
	c.FSGroupChangePolicy = cmp.Or(c.FSGroupChangePolicy, new(corev1.FSGroupChangeOnRootMismatch))
	c.SeccompProfile = cmp.Or(c.SeccompProfile, &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault})
	return c
}

// SetDefaultIDs gives a pod of this package the user, group and fsGroup that its settings leave unset.
func SetDefaultIDs(pod *corev1.Pod) {
	c := pod.Spec.SecurityContext
	c.RunAsUser = cmp.Or(c.RunAsUser, new(nonRootID))
	c.RunAsGroup = cmp.Or(c.RunAsGroup, new(nonRootID))
	c.FSGroup = cmp.Or(c.FSGroup, new(nonRootID))
}

func environment(rev *revision.Stored, memoryLimit *resource.Quantity) []corev1.EnvVar {
	env := []corev1.EnvVar{{Name: config.HomeEnv, Value: revision.HomeDir}}
	if !memoryLimit.IsZero() { // The rest is for SQLite, which allocates outside Go's heap, and for child processes.
		env = append(env, corev1.EnvVar{Name: "GOMEMLIMIT", Value: strconv.FormatInt(memoryLimit.Value()/10*8, 10)})
	}
	isCABundle := func(file corev1.KeyToPath) bool { return file.Key == revision.CAKey }
	if i := slices.IndexFunc(rev.HomeFiles, isCABundle); i >= 0 {
		// Go reads this directory beside the image's own bundle, not in its place.
		dir := path.Join(revision.HomeDir, path.Dir(rev.HomeFiles[i].Path))
		env = append(env, corev1.EnvVar{Name: "SSL_CERT_DIR", Value: dir})
	}
	for _, variable := range rev.Pod.Env {
		env = append(env, corev1.EnvVar{Name: variable.Name, Value: literal(variable.Value)})
	}
	return env
}

// literal keeps the kubelet from expanding $(NAME) in a variable or an argument.
func literal(text string) string { return strings.ReplaceAll(text, "$", "$$") }

func secretFiles(name string, items []corev1.KeyToPath) corev1.VolumeSource {
	return corev1.VolumeSource{
		Secret: &corev1.SecretVolumeSource{SecretName: name, Items: items, DefaultMode: new(int32(0o440))},
	}
}

func mount(pod *corev1.Pod, name, at string, source corev1.VolumeSource) {
	pod.Spec.Volumes = append(pod.Spec.Volumes, corev1.Volume{Name: name, VolumeSource: source})
	c := &pod.Spec.Containers[0]
	readOnly := source.Secret != nil || source.Projected != nil || source.ConfigMap != nil ||
		source.PersistentVolumeClaim != nil && source.PersistentVolumeClaim.ReadOnly
	c.VolumeMounts = append(c.VolumeMounts, corev1.VolumeMount{Name: name, MountPath: at, ReadOnly: readOnly})
}

func httpProbe(path string) corev1.ProbeHandler {
	return corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Path: path, Port: intstr.FromInt32(v1.StatusPort)}}
}
