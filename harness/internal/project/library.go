package project

import (
	"fmt"
	"log/slog"
	"os"
	"slices"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/internal/host"
	"github.com/oharness/oharness-operator/harness/report"
)

// Library gathers stored skills and bundles. It skips one that cannot be loaded, or whose name an earlier one has.
// Neither can hold a permission rule or a hook, so to skip one loosens no guard.
type Library struct {
	// Log is told why something was skipped.
	Log     *slog.Logger
	Skills  []host.Skill
	Bundles []api.Bundle
	// Instructions come from the bundles.
	Instructions []string
	// Warnings names the skills and bundles that were skipped.
	Warnings []report.Warning
}

// AddHome adds the home directory's skills and bundles.
func (l *Library) AddHome(dir string) { l.add(dir, "user", "skills", "bundles") }

// AddProject adds the project's skills and bundles.
func (l *Library) AddProject(dir string) {
	l.add(dir, "project", ".oharness/skills", ".oharness/bundles", "bundles")
}

// AddSkillDir adds the skills in a configured directory, which must exist. With no skill below it, it may be one.
func (l *Library) AddSkillDir(dir string) error {
	if _, err := os.Stat(dir); err != nil {
		return err
	}
	below, _ := tree(dir).foldersWith(".", skillFile) // Adding them reports the error.
	if _, err := os.Lstat(tree(dir).path(skillFile)); err == nil && len(below) == 0 {
		l.addSkill(tree(dir), ".", "configured")
		return nil
	}
	l.add(dir, "configured", ".")
	return nil
}

func (l *Library) add(dir, source, skillDir string, bundleDirs ...string) {
	if dir == "" {
		return
	}
	t := tree(dir)
	l.addSkills(t, skillDir, source)
	for _, bundleDir := range bundleDirs {
		l.addBundles(t, bundleDir, source)
	}
}

// addSkills adds the skills directly below dir.
func (l *Library) addSkills(t tree, dir, source string) {
	folders, err := t.foldersWith(dir, skillFile)
	if err != nil {
		l.skipSkill(t.path(dir), err)
	}
	for _, folder := range folders {
		l.addSkill(t, folder, source)
	}
}

func (l *Library) addSkill(t tree, folder, source string) {
	skill, err := readSkill(t, folder)
	if err != nil {
		l.skipSkill(t.path(folder), err)
		return
	}
	earlier := slices.IndexFunc(l.Skills, func(other host.Skill) bool { return other.Name == skill.Name })
	switch {
	case earlier < 0:
		l.Skills = append(l.Skills, host.Skill{Skill: skill, Source: source})
	case l.Skills[earlier].Dir != skill.Dir: // A folder that is listed twice loses nothing.
		l.skipSkill(skill.Dir, fmt.Errorf("the skill in %s has the same name", l.Skills[earlier].Dir))
	}
}

func (l *Library) skipSkill(dir string, cause error) {
	l.Log.Warn("a skill is skipped", "folder", dir, "error", cause)
	l.Warnings = append(l.Warnings, report.Warning{Reason: report.WarningSkillSkipped, Name: dir})
}

func (l *Library) skipBundle(dir string, cause error) {
	l.Log.Warn("a bundle is skipped", "folder", dir, "error", cause)
	l.Warnings = append(l.Warnings, report.Warning{Reason: report.WarningBundleSkipped, Name: dir})
}
