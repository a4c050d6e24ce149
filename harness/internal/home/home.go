// Package home reads the config files of a harness's home directory.
package home

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/oharness/oharness-operator/harness/config"
	"github.com/oharness/oharness-operator/harness/internal/names"
	"github.com/oharness/oharness-operator/harness/internal/spend"
	"github.com/oharness/oharness-operator/internal/document"
)

// Settings reads config.json.
func Settings(dir string) (config.Settings, error) {
	var settings config.Settings
	err := read(dir, config.SettingsFile, &settings, &settings.Version)
	return settings, err
}

// Entries reads plugins.json.
func Entries(dir string) ([]config.PluginEntry, error) {
	var plugins config.Plugins
	err := read(dir, config.PluginsFile, &plugins, &plugins.Version)
	return plugins.RuntimePlugins, err
}

func read[T any](dir, name string, into *T, version *int) error {
	if dir == "" {
		return nil
	}
	path := filepath.Join(dir, name)
	data, err := os.ReadFile(path) //nolint:gosec // The home is the user's choice.
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	err = document.Load(data, into)
	if *version > config.Version {
		return fmt.Errorf("%s has format version %d, and this harness reads up to %d; use a newer one",
			path, *version, config.Version)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

const maxFallbackModels = 8

// Validate checks what the types of the settings do not.
func Validate(settings config.Settings) error {
	switch limits := settings.Limits; {
	case settings.Model == "":
		return fmt.Errorf(`no model is set; put "model": "provider/model" into %s`, config.SettingsFile)
	case len(settings.FallbackModels) > maxFallbackModels:
		return fmt.Errorf("fallbackModels has at most %d entries", maxFallbackModels)
	case len(slices.Compact(slices.Sorted(slices.Values(settings.FallbackModels)))) < len(settings.FallbackModels):
		return errors.New("fallbackModels names a model twice")
	case limits.MaxSteps < 0, limits.MaxTokensPerTurn < 0,
		limits.TurnTimeout < 0, limits.ApprovalTimeout < 0, limits.SessionTTL < 0:
		return errors.New("limits must not be negative")
	case slices.ContainsFunc(settings.SkillDirs, func(dir string) bool { return !filepath.IsAbs(dir) }):
		return errors.New("skillDirs must be absolute paths")
	}
	return errors.Join(
		spend.Validate(settings.Budgets),
		validatePaths("mounts", settings.Mounts, "", "an absolute path"),
		validatePaths("toolContainers", settings.ToolContainers, "unix:", `"unix:" and the absolute path of a socket`))
}

// validatePaths checks a setting that gives names to absolute paths, each of which follows a prefix.
func validatePaths(setting string, paths map[string]string, prefix, wanted string) error {
	for _, name := range slices.Sorted(maps.Keys(paths)) {
		if !names.ID(name) || strings.HasPrefix(name, ".") {
			return fmt.Errorf(`a name in %s has 1 to 63 characters from a-z, 0-9, ".", "_" and "-", `+
				"and does not start with a dot", setting)
		}
		path, hasPrefix := strings.CutPrefix(paths[name], prefix)
		if !hasPrefix || !filepath.IsAbs(path) {
			return fmt.Errorf("%s.%s must be %s", setting, name, wanted)
		}
	}
	return nil
}
