package status

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	v1 "github.com/oharness/oharness-operator/api/v1"
	"github.com/oharness/oharness-operator/controllers/internal/problem"
	"github.com/oharness/oharness-operator/controllers/internal/rollout"
	"github.com/oharness/oharness-operator/controllers/internal/workload"
)

// guest is a container other than the harness's. Its image is anybody's, so its messages only choose among our own
// sentences, and are never quoted.
type guest struct {
	corev1.ContainerStatus
	// image is as the pod names it.
	image string
	// imageField and resourcesField are where the Harness sets them.
	imageField, resourcesField string
	// reason is that of a fault which has no better one.
	reason string
	// causes explain its exit.
	causes []cause
}

// cause is what a message means if it has these words.
type cause struct{ words, reason, text string }

const wrongArchitecture = "is not built for its node's processor; " +
	"use an image that is, or select other nodes in spec.pod.nodeSelector"

func skillCauses() []cause {
	return []cause{
		{"does not exist", v1.ReasonSkillsInvalid, "has no folder at the skills' path; mend the path"},
		{"is a file", v1.ReasonSkillsInvalid, "has a file at the skills' path; name the folder that holds the skills"},
		{"holds no skill", v1.ReasonSkillsInvalid, "has no folder with a SKILL.md at the skills' path; mend the path"},
		{"permission denied", v1.ReasonSkillsInvalid, "has skills that the pod's user cannot read; open them to all"},
		{"the limit of", v1.ReasonSkillsInvalid, "has more skills than can be copied; make them smaller"},
	}
}

// initGuests returns our init containers and sidecars, in their order. Those that get injected are left out.
func initGuests(pod *corev1.Pod, resourcesField string) (guests []guest) {
	for _, status := range pod.Status.InitContainerStatuses {
		g := guest{
			ContainerStatus: status, image: imageOf(pod.Spec.InitContainers, status.Name),
			resourcesField: resourcesField,
		}
		switch {
		case g.Name == workload.CopyContainer:
			g.imageField, g.reason = "spec.image", v1.ReasonCopyFailed
			g.causes = []cause{
				{"unknown command", g.reason, "is too old for a sandbox, tool containers and skills; set a newer one"},
			}
		case strings.HasPrefix(g.Name, workload.SkillsPrefix):
			g.imageField = fmt.Sprintf("spec.skills[%s]", strings.TrimPrefix(g.Name, workload.SkillsPrefix))
			g.reason, g.causes = v1.ReasonSkillsInvalid, skillCauses()
		case strings.HasPrefix(g.Name, workload.ToolPrefix):
			g.imageField, g.resourcesField = "spec.toolContainers", "its resources"
			g.reason = v1.ReasonToolContainerFailed
		default:
			continue
		}
		guests = append(guests, g)
	}
	return guests
}

func imageOf(containers []corev1.Container, name string) string {
	if i := slices.IndexFunc(containers, func(c corev1.Container) bool { return c.Name == name }); i >= 0 {
		return containers[i].Image
	}
	return ""
}

// initFault returns the fault of the first init container or sidecar that has one, or nil.
func initFault(pod *corev1.Pod) *rollout.Fault {
	if pod.Status.Reason != "" { // The node has ended the pod, and its containers with it.
		return nil
	}
	for _, g := range initGuests(pod, "spec.pod.resources") {
		if found := g.problem(); found != nil {
			return &rollout.Fault{Problem: *found, Transient: true}
		}
	}
	return nil
}

// toolWarnings names the tool containers that are down in a pod that serves.
func toolWarnings(pod *corev1.Pod) (warnings []v1.Warning) {
	for _, g := range initGuests(pod, "spec.pod.resources") {
		if found := g.problem(); found != nil && g.reason == v1.ReasonToolContainerFailed {
			warnings = append(warnings, v1.Warning{Reason: g.reason, Message: found.Message})
		}
	}
	return warnings
}

// problem returns nil for a container that runs, has yet to, or has done its job.
func (g guest) problem() *problem.Problem {
	if g.State.Running != nil {
		return nil
	}
	waiting := cmp.Or(g.State.Waiting, &corev1.ContainerStateWaiting{})
	exit := cmp.Or(g.State.Terminated, g.LastTerminationState.Terminated)
	switch {
	case isPullFailure(waiting.Reason) && namesPlatform(waiting.Message):
		return g.problemf(v1.ReasonWrongArchitecture, wrongArchitecture)
	case isPullFailure(waiting.Reason):
		return g.problemf(v1.ReasonImagePullFailed,
			"cannot be pulled; check %s and spec.pod.imagePullSecrets", g.imageField)
	case isCreateFailure(waiting.Reason):
		return g.problemf(g.reason, "cannot be created; check %s and the pod's securityContext", g.imageField)
	case exit == nil || exit.ExitCode == 0 && waiting.Reason != "CrashLoopBackOff":
		return nil
	}
	return g.exitProblem(exit)
}

func (g guest) exitProblem(exit *corev1.ContainerStateTerminated) *problem.Problem {
	if exit.Reason == oomKilled {
		return g.problemf(v1.ReasonOutOfMemory, "ran out of memory; raise the limit in %s", g.resourcesField)
	}
	otherProcessor := cause{"exec format error", v1.ReasonWrongArchitecture, wrongArchitecture}
	fullDisk := cause{"no space left", v1.ReasonStorageFailed, "has a full disk; make room on its volume or its node"}
	for _, c := range slices.Concat([]cause{otherProcessor}, g.causes, []cause{fullDisk}) {
		if strings.Contains(exit.Message, c.words) {
			return g.problemf(c.reason, "%s", c.text)
		}
	}
	return g.problemf(g.reason, "exited with code %d; check %s", exit.ExitCode, g.imageField)
}

func (g guest) problemf(reason, format string, args ...any) *problem.Problem {
	return problem.Stalling(reason, "container %q with image %q %s", g.Name, g.image, fmt.Sprintf(format, args...))
}

// namesPlatform knows the words of containerd, and of CRI-O and Docker.
func namesPlatform(message string) bool {
	return slices.ContainsFunc(
		[]string{"no match for platform", "no image found in", "no matching manifest"},
		func(words string) bool { return strings.Contains(message, words) })
}
