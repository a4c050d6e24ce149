// Package project reads what is declared in files and never executed: a project's instructions and rules, skills and
// bundles. A project is untrusted. It may add knowledge and take rights away, and nothing else.
package project

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"

	"github.com/oharness/oharness-operator/internal/document"
)

const (
	configFile       = ".oharness/config.json"
	pluginsFile      = ".oharness/plugins.json"
	instructionsFile = "AGENTS.md"
)

// Project is what a project directory adds to a harness.
type Project struct {
	Instructions string
	Deny, Ask    []string
	// SetsPlugins says that the project tried to add or configure plugins.
	SetsPlugins bool
	// Ignored counts the other settings that a project may not make.
	Ignored int
}

// Load reads a project. A config that does not parse is an error, since it may have been meant to deny something.
func Load(dir string) (Project, error) {
	var p Project
	if dir == "" {
		return p, nil
	}
	if _, err := os.Stat(dir); err != nil {
		return p, err
	}
	t := tree(dir)
	instructions, err := t.readOptional(instructionsFile)
	if err != nil {
		return p, err
	}
	p.Instructions = document.UnixText(instructions)
	_, err = os.Lstat(t.path(pluginsFile))
	p.SetsPlugins = err == nil
	data, err := t.readOptional(configFile)
	if err != nil {
		return p, err
	}
	if err := p.readConfig(data); err != nil {
		return p, fmt.Errorf("%s: %w", configFile, err)
	}
	return p, nil
}

func (p *Project) readConfig(text []byte) error {
	object, err := document.Object(text)
	if err != nil {
		return err
	}
	var settings map[string]json.RawMessage
	if err := json.Unmarshal(object, &settings); err != nil {
		return err
	}
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		switch key {
		case "version":
		case "runtimePlugins", "plugins":
			p.SetsPlugins = true
		case "permissions":
			if err := p.readPermissions(settings[key]); err != nil {
				return err
			}
		default:
			p.Ignored++
		}
	}
	return nil
}

func (p *Project) readPermissions(raw json.RawMessage) error {
	var permissions struct {
		Deny  []string        `json:"deny"`
		Ask   []string        `json:"ask"`
		Allow json.RawMessage `json:"allow"`
		Mode  json.RawMessage `json:"mode"`
	}
	if fault := document.Decode(raw, &permissions); fault != nil {
		return fmt.Errorf("permissions: %w", fault)
	}
	p.Deny, p.Ask = permissions.Deny, permissions.Ask
	for _, widening := range []json.RawMessage{permissions.Allow, permissions.Mode} {
		if widening != nil {
			p.Ignored++
		}
	}
	return nil
}
