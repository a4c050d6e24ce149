package project

import (
	"fmt"
	"os"
	"slices"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/internal/host"
	"github.com/oharness/oharness-operator/harness/report"
)

// Library gathers stored skills and bundles. Two of one name are an error: nothing is shadowed.
type Library struct {
	Skills  []host.Skill
	Bundles []api.Bundle
	// Instructions come from the bundles.
	Instructions []string
	// Warnings names the skills and bundles that were skipped.
	Warnings []report.Warning
}

// AddHome adds the home directory's skills and bundles.
func (l *Library) AddHome(dir string) error { return l.add(dir, "user", "skills", "bundles") }

// AddProject adds the project's skills and bundles.
func (l *Library) AddProject(dir string) error {
	return l.add(dir, "project", ".oharness/skills", ".oharness/bundles", "bundles")
}

// AddSkillDir adds the skills in a configured directory.
func (l *Library) AddSkillDir(dir string) error {
	if _, err := os.Stat(dir); err != nil {
		return err
	}
	return l.add(dir, "configured", ".")
}

func (l *Library) add(dir, source, skillDir string, bundleDirs ...string) error {
	if dir == "" {
		return nil
	}
	t := tree(dir)
	if err := l.addSkills(t, skillDir, source); err != nil {
		return err
	}
	for _, bundleDir := range bundleDirs {
		folders, err := t.foldersWith(bundleDir, bundleFile)
		if err != nil {
			return err
		}
		for _, folder := range folders {
			if err := l.addBundle(t, folder, source); err != nil {
				return fmt.Errorf("bundle %s: %w", t.path(folder), err)
			}
		}
	}
	return nil
}

func (l *Library) addSkills(t tree, dir, source string) error {
	folders, err := t.foldersWith(dir, skillFile)
	for _, folder := range folders {
		if err := l.addSkill(t, folder, source); err != nil {
			return err
		}
	}
	return err
}

func (l *Library) addSkill(t tree, folder, source string) error {
	skill, err := readSkill(t, folder)
	if err != nil {
		return fmt.Errorf("skill %s: %w", t.path(folder), err)
	}
	if i := slices.IndexFunc(l.Skills, func(other host.Skill) bool { return other.Name == skill.Name }); i >= 0 {
		return fmt.Errorf("the skills in %s and %s are both named %q", l.Skills[i].Dir, skill.Dir, skill.Name)
	}
	l.Skills = append(l.Skills, host.Skill{Skill: skill, Source: source})
	return nil
}
