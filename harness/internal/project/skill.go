package project

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"regexp"
	"strings"

	"github.com/oharness/oharness-operator/harness/internal/host"
	"github.com/oharness/oharness-operator/harness/internal/names"
	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/internal/document"
)

const skillFile = "SKILL.md"

// frontMatter keeps the opening line in its first group, so that the line numbers of errors are the file's.
var frontMatter = regexp.MustCompile(`(?s)\A(\s*---[ \t]*\n.*?)\n---[ \t]*(?:\n(.*))?\z`)

// readSkill reads a folder in the Agent Skills format. Fields other than name and description are passed over.
func readSkill(t tree, folder string) (plugin.Skill, error) {
	text, err := t.text(path.Join(folder, skillFile))
	if err != nil {
		return plugin.Skill{}, err
	}
	parts := frontMatter.FindStringSubmatch(text)
	if parts == nil {
		return plugin.Skill{}, errors.New(skillFile + ` must begin with a name and a description between two lines of "---"`)
	}
	object, err := document.Object([]byte(parts[1]))
	if err != nil {
		return plugin.Skill{}, fmt.Errorf("the front matter of %s %w", skillFile, err)
	}
	var head struct {
		Name        string `json:"name"`
		Description string `json:"description"`
	}
	if json.Unmarshal(object, &head) != nil {
		return plugin.Skill{}, errors.New("the name and the description must be text")
	}
	skill := plugin.Skill{
		Name: cmp.Or(head.Name, path.Base(folder)), Description: strings.TrimSpace(head.Description),
		Body: strings.TrimSpace(parts[2]), Dir: t.path(folder),
	}
	switch {
	case !names.Skill(skill.Name):
		return skill, errors.New(`the name must have 1 to 64 characters from a-z, 0-9 and "-"`)
	case !names.SkillDescription(skill.Description):
		return skill, errors.New("the description must have 1 to 1,024 characters")
	case skill.Body == "":
		return skill, errors.New(skillFile + " has no instructions after its front matter")
	}
	return skill, nil
}

// SkillFile returns a file of a skill's folder.
func SkillFile(skill host.Skill, name string) (string, error) { return tree(skill.Dir).text(name) }
