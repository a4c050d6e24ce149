package revision

import (
	"fmt"
	"path"
	"slices"
	"strings"

	v1 "github.com/oharness/oharness-operator/api/v1"
	"github.com/oharness/oharness-operator/controllers/internal/problem"
)

// MountDir returns where the harness has a mount.
func MountDir(name string) string { return "/var/run/oharness/mounts/" + name }

// ToolSocket returns where a tool container listens, in a directory that it shares with the harness alone.
func ToolSocket(name string) string { return "/var/run/oharness/tools/" + name + "/socket" }

// SkillDir returns where the harness has the folder at that index of spec.skills.
func SkillDir(index int, source v1.SkillSource) string {
	if source.Image != "" {
		return fmt.Sprintf("/var/run/oharness/skills/%d", index)
	}
	return path.Join(MountDir(source.Mount), source.Path)
}

func skillDirsOf(spec v1.HarnessSpec) (dirs []string) {
	for i, source := range spec.Skills {
		if dir := SkillDir(i, source); !slices.Contains(dirs, dir) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

func mountDirsOf(spec v1.HarnessSpec) map[string]string {
	dirs := map[string]string{}
	for _, mount := range spec.Mounts {
		dirs[mount.Name] = MountDir(mount.Name)
	}
	return dirs
}

func toolSocketsOf(spec v1.HarnessSpec) map[string]string {
	sockets := map[string]string{}
	for _, tool := range spec.ToolContainers {
		sockets[tool.Name] = "unix:" + ToolSocket(tool.Name)
	}
	return sockets
}

// checkMounts finds what would keep a pod from starting, or leave it without the files that the spec names. The files
// themselves are in no revision.
func (r *renderer) checkMounts() *problem.Problem {
	for _, mount := range r.Harness.Spec.Mounts {
		if claim := mount.PersistentVolumeClaim; claim != nil && !r.Claims[claim.ClaimName] {
			return problem.Waiting(v1.ReasonClaimNotFound,
				"mount %q needs claim %q, which does not exist or is being deleted; create it",
				mount.Name, claim.ClaimName)
		}
		if mount.ConfigMap == nil {
			continue
		}
		if found := r.checkConfigMapMount(mount); found != nil {
			return found
		}
	}
	return nil
}

func (r *renderer) checkConfigMapMount(mount v1.Mount) *problem.Problem {
	field := fmt.Sprintf("mount %q", mount.Name)
	files, found := r.filesOf(field, mount.ConfigMap.Name)
	if found != nil {
		return found
	}
	items := mount.ConfigMap.Items
	for _, item := range items {
		if _, present := files[item.Key]; !present {
			return keyNotFound(field, mount.ConfigMap.Name, item.Key)
		}
		if slices.ContainsFunc(items, isBelow(item.Path)) {
			return problem.Stalling(v1.ReasonMountInvalid,
				"%s has %q both as a file and as a directory; change one path", field, item.Path)
		}
	}
	for i, source := range r.Harness.Spec.Skills {
		holdsSkill := func(item v1.ProjectItem) bool {
			return path.Base(item.Path) == "SKILL.md" && path.Dir(item.Path) != "." &&
				path.Dir(path.Dir(item.Path)) == path.Clean(source.Path)
		}
		if source.Mount == mount.Name && !slices.ContainsFunc(items, holdsSkill) {
			return problem.Stalling(v1.ReasonSkillsInvalid,
				"skills[%d] finds no skill in %s; give a key the path %q in the mount's configMap.items",
				i, field, path.Join(source.Path, "NAME", "SKILL.md"))
		}
	}
	return nil
}

func isBelow(dir string) func(v1.ProjectItem) bool {
	return func(item v1.ProjectItem) bool { return strings.HasPrefix(item.Path, dir+"/") }
}
