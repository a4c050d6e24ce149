package workload

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	v1 "github.com/oharness/oharness-operator/api/v1"
	"github.com/oharness/oharness-operator/controllers/internal/revision"
)

const (
	// CopyContainer is the init container that brings our program into a pod, so that any image can run it.
	CopyContainer = "copy-self"
	// SkillsPrefix and an index of spec.skills name the init container that copies those skills out of their image.
	SkillsPrefix = "skills-"
	// ToolPrefix and the name of a tool container name its container.
	ToolPrefix = "tool-"

	binVolume = "bin"
	// program is where other images have our program.
	program = "/var/run/oharness/bin/oharness"
	toolDir = "/var/lib/oharness-tool"
)

// addProgram has the harness's image copy its program to where [guest] runs it from.
func addProgram(pod *corev1.Pod, image string, resources corev1.ResourceRequirements) {
	pod.Spec.InitContainers = append(pod.Spec.InitContainers, corev1.Container{
		Name: CopyContainer, Image: image, Args: []string{"copy-self", program},
		Resources: resources, SecurityContext: restricted(),
		VolumeMounts: []corev1.VolumeMount{emptyDir(pod, binVolume, path.Dir(program))},
		// A program for another processor says so only in its log.
		TerminationMessagePolicy: corev1.TerminationMessageFallbackToLogsOnError,
	})
}

// guest returns a container that runs our program in somebody else's image.
func guest(name, image string, resources corev1.ResourceRequirements, args ...string) corev1.Container {
	return corev1.Container{
		Name: name, Image: image, Command: []string{program}, Args: args,
		Resources: resources, SecurityContext: restricted(),
		VolumeMounts:             []corev1.VolumeMount{{Name: binVolume, MountPath: path.Dir(program), ReadOnly: true}},
		TerminationMessagePolicy: corev1.TerminationMessageReadFile,
	}
}

// addGuests adds the containers of the revision's skills and tools.
func addGuests(pod *corev1.Pod, rev *revision.Stored, check bool) {
	hasImage := func(source v1.SkillSource) bool { return source.Image != "" }
	if len(rev.ToolContainers) == 0 && !slices.ContainsFunc(rev.Skills, hasImage) {
		return
	}
	// The harness does not run yet, so its share is free, and the pod asks for no more than without them.
	resources := pod.Spec.Containers[0].Resources
	addProgram(pod, rev.Image, resources)
	for i, source := range rev.Skills {
		if hasImage(source) {
			addSkillCopy(pod, i, source, resources)
		}
	}
	for _, tool := range rev.ToolContainers {
		addTool(pod, tool, check)
	}
	withholdCloudIdentity(pod)
}

func addSkillCopy(pod *corev1.Pod, index int, source v1.SkillSource, resources corev1.ResourceRequirements) {
	name := SkillsPrefix + strconv.Itoa(index)
	dir := revision.SkillDir(index, source)
	c := guest(name, source.Image, resources, "copy-skills", "--from="+literal(source.Path), "--to="+dir,
		"--termination-log="+corev1.TerminationMessagePathDefault)
	c.VolumeMounts = append(c.VolumeMounts, shareWithHarness(pod, name, dir))
	pod.Spec.InitContainers = append(pod.Spec.InitContainers, c)
}

// addTool adds a sidecar, which the kubelet stops only after the harness has drained. In a check, it is an init
// container that shows that the image can be pulled and runs our program.
func addTool(pod *corev1.Pod, tool v1.ToolContainer, check bool) {
	name := ToolPrefix + tool.Name
	socket := revision.ToolSocket(tool.Name)
	c := guest(name, tool.Image, *cmp.Or(tool.Resources.DeepCopy(), defaultResources()), "sandbox")
	if check {
		c.Args = append(c.Args, "--help")
	} else {
		c.RestartPolicy = new(corev1.ContainerRestartPolicyAlways)
		c.Args = append(c.Args, "--listen=unix:"+socket, "--dir="+toolDir,
			"--termination-log="+corev1.TerminationMessagePathDefault)
	}
	c.VolumeMounts = append(c.VolumeMounts, shareWithHarness(pod, "socket-"+tool.Name, path.Dir(socket)),
		emptyDir(pod, "tmp-"+tool.Name, "/tmp"), emptyDir(pod, "dir-"+tool.Name, toolDir))
	pod.Spec.InitContainers = append(pod.Spec.InitContainers, c)
}

// withholdCloudIdentity asks the webhooks of EKS and AKS not to put the agent's token into other people's images.
func withholdCloudIdentity(pod *corev1.Pod) {
	for annotation, separator := range map[string]string{
		"eks.amazonaws.com/skip-containers": ",", "azure.workload.identity/skip-containers": ";",
	} {
		var skipped []string
		if given := pod.Annotations[annotation]; given != "" {
			skipped = append(skipped, given)
		}
		for _, c := range pod.Spec.InitContainers {
			skipped = append(skipped, c.Name)
		}
		pod.Annotations[annotation] = strings.Join(skipped, separator)
	}
}

// emptyDir adds a volume, and returns a mount of it.
func emptyDir(pod *corev1.Pod, name, at string) corev1.VolumeMount {
	source := corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}
	pod.Spec.Volumes = append(pod.Spec.Volumes, corev1.Volume{Name: name, VolumeSource: source})
	return corev1.VolumeMount{Name: name, MountPath: at}
}

// shareWithHarness adds a volume that the harness can read, and returns the mount for the container that writes it.
func shareWithHarness(pod *corev1.Pod, name, at string) corev1.VolumeMount {
	harness := &pod.Spec.Containers[0]
	harness.VolumeMounts = append(harness.VolumeMounts, corev1.VolumeMount{Name: name, MountPath: at, ReadOnly: true})
	return emptyDir(pod, name, at)
}

// IsReady reports whether the agent's pod counts as ready. Kubernetes calls a pod unready while a sidecar is down, but
// the agent serves without a tool container.
func IsReady(pod *corev1.Pod) bool {
	i := slices.IndexFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == corev1.PodReady })
	if i < 0 {
		return false
	}
	ready := pod.Status.Conditions[i]
	if ready.Status == corev1.ConditionTrue {
		return true
	}
	isDown := func(c corev1.ContainerStatus) bool { return !c.Ready }
	isToolDown := func(c corev1.ContainerStatus) bool { return !c.Ready && strings.HasPrefix(c.Name, ToolPrefix) }
	othersReady := len(pod.Status.ContainerStatuses) > 0 && !slices.ContainsFunc(pod.Status.ContainerStatuses, isDown)
	return ready.Reason == "ContainersNotReady" && othersReady &&
		slices.ContainsFunc(pod.Status.InitContainerStatuses, isToolDown)
}
