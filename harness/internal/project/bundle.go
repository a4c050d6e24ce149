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

// manifest is decoded strictly, so a bundle that asks for something to be run is skipped, not loaded in part.
type manifest struct {
	Name        string `json:"name"`
	Version     string `json:"version"`
	Description string `json:"description"`
	// Skills are folders within the bundle: each a skill, or a folder of skills. The default is "skills".
	Skills []string `json:"skills"`
	// Instructions is text for the system prompt.
	Instructions string `json:"instructions"`
}

func readManifest(t tree, folder string) (manifest, error) {
	var m manifest
	data, err := t.read(path.Join(folder, bundleFile))
	if err != nil {
		return m, err
	}
	if err := document.Load(data, &m); err != nil {
		return m, fmt.Errorf("%s: %w", bundleFile, err)
	}
	if !names.ID(m.Name) {
		return m, errors.New(`the name must have 1 to 63 characters from a-z, 0-9, ".", "_" and "-"`)
	}
	for i, listed := range m.Skills {
		if !fs.ValidPath(path.Clean(listed)) {
			return m, fmt.Errorf("skills[%d] is not within the bundle", i)
		}
	}
	return m, nil
}

// addBundles adds the bundles directly below dir.
func (l *Library) addBundles(t tree, dir, source string) {
	folders, err := t.foldersWith(dir, bundleFile)
	if err != nil {
		l.skipBundle(t.path(dir), err)
	}
	for _, folder := range folders {
		l.addBundle(t, folder, source)
	}
}

func (l *Library) addBundle(t tree, folder, source string) {
	m, err := readManifest(t, folder)
	if err != nil {
		l.skipBundle(t.path(folder), err)
		return
	}
	if slices.ContainsFunc(l.Bundles, func(other api.Bundle) bool { return other.Name == m.Name }) {
		l.skipBundle(t.path(folder), errors.New("an earlier bundle has the same name"))
		return
	}
	bundle := api.Bundle{Name: m.Name, Version: m.Version, Description: m.Description, Source: source}
	l.Bundles = append(l.Bundles, bundle)
	l.Instructions = append(l.Instructions, m.Instructions)
	if m.Skills == nil {
		l.addSkills(t, path.Join(folder, "skills"), "bundle")
	}
	for _, listed := range m.Skills {
		l.addListedSkills(t, path.Join(folder, listed))
	}
}

// addListedSkills adds the skills below dir, unless dir is one itself.
func (l *Library) addListedSkills(t tree, dir string) {
	folders, _ := t.foldersWith(dir, skillFile) // On an error, addSkill fails the same way and reports it.
	_, err := t.read(path.Join(dir, skillFile))
	isSkill := !errors.Is(err, fs.ErrNotExist)
	if isSkill || len(folders) == 0 {
		folders = []string{dir}
	}
	for _, folder := range folders {
		l.addSkill(t, folder, "bundle")
	}
}
