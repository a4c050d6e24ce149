package project

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/internal/names"
	"github.com/oharness/oharness-operator/internal/document"
)

const bundleFile = "oharness.plugin.json"

// manifest is decoded strictly, so a field that asks for something to be run is refused, not passed over.
type manifest struct {
	Name        string `json:"name"`
	Version     string `json:"version"`
	Description string `json:"description"`
	// Skills are folders within the bundle: each a skill, or a folder of skills. The default is "skills".
	Skills []string `json:"skills"`
	// Instructions is text for the system prompt.
	Instructions string `json:"instructions"`
}

func (l *Library) addBundle(t tree, folder, source string) error {
	text, err := t.text(path.Join(folder, bundleFile))
	if err != nil {
		return err
	}
	var m manifest
	if err := document.Load([]byte(text), &m); err != nil {
		return fmt.Errorf("%s: %w", bundleFile, err)
	}
	if !names.ID(m.Name) {
		return errors.New(`the name must have 1 to 63 characters from a-z, 0-9, ".", "_" and "-"`)
	}
	if slices.ContainsFunc(l.Bundles, func(other api.Bundle) bool { return other.Name == m.Name }) {
		return fmt.Errorf("another bundle is named %q", m.Name)
	}
	l.Bundles = append(l.Bundles, api.Bundle{Name: m.Name, Version: m.Version, Description: m.Description, Source: source})
	l.Instructions = append(l.Instructions, m.Instructions)
	if m.Skills == nil {
		return l.addSkills(t, path.Join(folder, "skills"), "bundle")
	}
	for _, listed := range m.Skills {
		if err := l.addListedSkills(t, folder, listed); err != nil {
			return err
		}
	}
	return nil
}

func (l *Library) addListedSkills(t tree, folder, listed string) error {
	if !fs.ValidPath(path.Clean(listed)) {
		return fmt.Errorf("skills: %q is not within the bundle", listed)
	}
	dir, before := path.Join(folder, listed), len(l.Skills)
	if err := l.addSkill(t, dir, "bundle"); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := l.addSkills(t, dir, "bundle"); err != nil || len(l.Skills) > before {
		return err
	}
	return fmt.Errorf("skills: %q holds no %s", listed, skillFile)
}
