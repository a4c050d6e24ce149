package project

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"strings"

	"github.com/oharness/oharness-operator/harness/internal/host"
	"github.com/oharness/oharness-operator/harness/plugin"
)

const skillFile = "SKILL.md"

// readSkill reads a folder in the Agent Skills format, as leniently as that format's guide for clients advises. It
// needs only a description, by which the model chooses a skill.
func readSkill(t tree, folder string) (plugin.Skill, error) {
	text, err := t.readText(path.Join(folder, skillFile))
	if err != nil {
		return plugin.Skill{}, err
	}
	parts := frontMatter().FindStringSubmatch(text)
	if parts == nil {
		return plugin.Skill{}, errors.New(skillFile + ` must begin with a description between two lines of "---"`)
	}
	header := parseHeader(parts[1])
	description := strings.TrimSpace(header.Description)
	if description == "" {
		return plugin.Skill{}, fmt.Errorf("the front matter of %s has no description", skillFile)
	}
	return plugin.Skill{
		Name:        singleLine(cmp.Or(strings.TrimSpace(header.Name), path.Base(t.path(folder)))),
		Description: description,
		Body:        cmp.Or(strings.TrimSpace(parts[2]), description),
		Dir:         t.path(folder),
	}, nil
}

// SkillFile returns a text file of a skill's folder. For any other file, the error says what it is.
func SkillFile(skill host.Skill, name string) (string, error) { return tree(skill.Dir).readText(name) }
