package docs_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	"sigs.k8s.io/yaml"

	"github.com/oharness/oharness-operator/harness/config"
)

const helmLabel = "Helm values"

// checkConfig has a built-in plugin parse a config, in a harness that has the tool container "node".
func (c checker) checkConfig(ctx context.Context, pluginID string, fields map[string]any) error {
	home := GinkgoT().TempDir()
	settings := config.Settings{Model: "demo/scripted", ToolContainers: map[string]string{"node": "unix:/node.sock"}}
	plugins := map[string]any{"runtimePlugins": []any{map[string]any{"id": pluginID, "config": fields}}}
	err := errors.Join(writeJSON(home, config.SettingsFile, settings), writeJSON(home, config.PluginsFile, plugins))
	if err != nil {
		return err
	}
	check := exec.CommandContext(ctx, c.harness, "check", "--offline")
	check.Env = []string{config.HomeEnv + "=" + home}
	output, err := check.CombinedOutput()
	if err != nil {
		return fmt.Errorf("%w: %s", err, output)
	}
	return nil
}

func writeJSON(dir, name string, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, name), data, 0o600)
}

// checkHelmValues refuses a value that the chart does not have. Helm itself would ignore it.
func checkHelmValues(values map[string]any) error {
	var defaults map[string]any
	if err := yaml.Unmarshal([]byte(read("config/helm/values.yaml")), &defaults); err != nil {
		return err
	}
	return checkNames("", values, defaults)
}

func checkNames(prefix string, values, defaults map[string]any) (err error) {
	for name, value := range values {
		known, ok := defaults[name]
		if !ok {
			err = errors.Join(err, fmt.Errorf("the chart has no value %s%s", prefix, name))
		}
		fields, _ := value.(map[string]any)
		knownFields, _ := known.(map[string]any)
		// The chart passes resources, and a map that is empty by default, on to Kubernetes as they are.
		if len(knownFields) > 0 && name != "resources" {
			err = errors.Join(err, checkNames(prefix+name+".", fields, knownFields))
		}
	}
	return err
}
