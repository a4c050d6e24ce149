package mcp

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/joho/godotenv"

	"github.com/oharness/oharness-operator/internal/document"
	"github.com/oharness/oharness-operator/internal/lazy"
)

// editorVariable matches what only an editor can fill in. A plain ${NAME} is left to the command, which may be a shell.
var editorVariable = lazy.Regexp(
	`\$\{(?:(input|env|config|command|file):[A-Za-z_/~.]|(workspaceFolder|workspaceRoot|userHome))`)

// endpoint is how a server is reached: by a command line, or else at an address.
type endpoint struct {
	commandLine []string
	env         map[string]string
	dir         string
	// container is nil for a command that runs beside the harness.
	container *container

	address    *url.URL
	headers    map[string]string
	prefersSSE bool
}

// resolveEndpoint returns the entry's endpoint, or why the entry cannot work here. Its errors hold no config value.
func resolveEndpoint(
	e *entry,
	inputs *strings.Replacer,
	homeDir string,
	containers map[string]string,
) (*endpoint, error) {
	resolved := &endpoint{
		env:        expandValues(inputs, e.Environment, e.Env),
		dir:        inputs.Replace(e.Cwd),
		headers:    expandValues(inputs, e.RequestInit.Headers, e.HTTPHeaders, e.Headers),
		prefersSSE: e.prefersSSE(),
	}
	for _, word := range e.commandLine() {
		resolved.commandLine = append(resolved.commandLine, inputs.Replace(word))
	}
	address, envFile := inputs.Replace(e.address()), inputs.Replace(e.EnvFile)

	texts := append([]string{address, envFile, resolved.dir}, resolved.commandLine...)
	texts = slices.AppendSeq(texts, maps.Values(resolved.env))
	texts = slices.AppendSeq(texts, maps.Values(resolved.headers))
	variable := editorVariable().FindStringSubmatch(strings.Join(texts, "\n"))
	switch {
	case variable != nil:
		return nil, fmt.Errorf("it uses ${%s…}, which has no value here; write the value in", variable[1]+variable[2])
	case e.SandboxEnabled:
		return nil, errors.New("it asks for a sandbox, and there is none")
	case resolved.commandLine == nil:
		return resolved, resolved.setAddress(address)
	case e.Container != "":
		resolved.container = &container{e.Container, containers[e.Container], time.Now().Add(containerWait)}
	default:
		resolved.commandLine = portableCommandLine(resolved.commandLine, resolved.programExists)
	}
	return resolved, resolved.addEnvFile(envFile, homeDir)
}

func expandValues(inputs *strings.Replacer, sources ...map[string]scalar) map[string]string {
	expanded := map[string]string{}
	for _, source := range sources {
		for name, value := range source {
			expanded[name] = inputs.Replace(string(value))
		}
	}
	return expanded
}

func (e *endpoint) setAddress(text string) error {
	address, err := url.Parse(strings.TrimSpace(text))
	if err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" {
		return errors.New("it needs a command, or an http or https url")
	}
	e.address = address
	return nil
}

// portableCommandLine undoes what is written for Windows or for Cursor: "cmd /c" in front, the suffix of a batch file,
// and arguments within the command. A program that exists as it is written is never changed.
func portableCommandLine(line []string, exists func(program string) bool) []string {
	if exists(line[0]) {
		return line
	}
	if fields := strings.Fields(line[0]); len(fields) > 1 && !strings.ContainsAny(line[0], `"'`) {
		line = slices.Concat(fields, line[1:])
	}
	program := strings.TrimSuffix(strings.TrimSuffix(line[0], ".cmd"), ".exe")
	if program == "cmd" && len(line) > 2 && strings.EqualFold(line[1], "/c") {
		return portableCommandLine(line[2:], exists)
	}
	return slices.Concat([]string{program}, line[1:])
}

func (e *endpoint) programExists(program string) bool {
	if e.dir != "" && strings.Contains(program, "/") && !filepath.IsAbs(program) {
		program = e.dir + "/" + program
	}
	_, err := exec.LookPath(program)
	return err == nil
}

// addEnvFile adds the variables of a dotenv file that the entry does not set itself.
func (e *endpoint) addEnvFile(path, homeDir string) error {
	if path == "" {
		return nil
	}
	if !filepath.IsAbs(path) {
		if homeDir == "" {
			return errors.New("its envFile needs an absolute path")
		}
		path = filepath.Join(homeDir, path)
	}
	data, err := os.ReadFile(path) //nolint:gosec // The path is trusted config.
	if err != nil {
		return fmt.Errorf("its envFile cannot be read: %w", errors.Unwrap(err))
	}
	// The parser would expand what follows a "$" in a password, which editors do not.
	const hiddenDollar = "\ue000"
	variables, err := godotenv.Unmarshal(strings.ReplaceAll(string(document.Text(data)), "$", hiddenDollar))
	if err != nil {
		return errors.New("its envFile is not a list of NAME=VALUE lines")
	}
	for name, value := range variables {
		if _, isSet := e.env[name]; !isSet {
			e.env[name] = strings.ReplaceAll(value, hiddenDollar, "$")
		}
	}
	return nil
}
