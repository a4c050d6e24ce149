package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"

	"github.com/oharness/oharness-operator/harness/config"
	"github.com/oharness/oharness-operator/harness/internal/access"
	"github.com/oharness/oharness-operator/harness/internal/gate"
	"github.com/oharness/oharness-operator/harness/internal/home"
	"github.com/oharness/oharness-operator/harness/internal/host"
	"github.com/oharness/oharness-operator/harness/internal/project"
	"github.com/oharness/oharness-operator/harness/internal/spend"
	"github.com/oharness/oharness-operator/harness/report"
)

// DefaultHome returns the directory named by OHARNESS_HOME, or else ~/.oharness.
func DefaultHome() (string, error) {
	if dir := os.Getenv(config.HomeEnv); dir != "" {
		return dir, nil
	}
	user, err := os.UserHomeDir()
	if err != nil {
		return "", fmt.Errorf("set %s: %w", config.HomeEnv, err)
	}
	return filepath.Join(user, ".oharness"), nil
}

// StartError is the error of [New] and [Check]. Neither its text nor its report holds anything that a plugin wrote.
type StartError struct {
	Report report.Report
	cause  error
}

func (e *StartError) Error() string { return e.cause.Error() }

func (e *StartError) Unwrap() error { return e.cause }

// Check reads all config and has every enabled plugin parse its own. It touches no data, and sets nothing up but what
// [Options.CheckModels] or a budget in dollars needs. Plugins without a fault are reported as stopped.
func Check(options Options) (report.Report, error) {
	l, err := load(options)
	if err != nil {
		return report.Report{}, err
	}
	if l.missingSkillDirs != nil {
		l.log.Warn("a directory of skillDirs does not exist yet, and a start needs it",
			"error", l.missingSkillDirs.Error())
	}
	checked := l.report()
	checked.Warnings = l.found.Warnings
	if !options.CheckModels && !spend.NeedPrices(l.settings.Budgets) {
		return checked, nil
	}
	checked.Models, err = l.checkModels(context.Background())
	if err != nil {
		return report.Report{}, err
	}
	if err := refusalsIn(checked.Models); err != nil {
		checked.Failure = report.FailureModelRefused
		return report.Report{}, &StartError{Report: checked, cause: err}
	}
	return checked, nil
}

// loaded is a harness's config, read and validated. Making one sets up no plugin and touches no data.
type loaded struct {
	options  Options
	log      *slog.Logger
	settings config.Settings
	project  project.Project
	found    project.Library
	gate     *gate.Gate
	policy   *access.Policy
	host     *host.Host
	// missingSkillDirs fails a start but not a check, whose pod lacks the volumes that hold them.
	missingSkillDirs error
}

func load(options Options) (*loaded, error) {
	l := &loaded{options: options, log: cmp.Or(options.Logger, slog.Default()), host: &host.Host{}}
	l.found.Log = l.log
	if err := l.readHome(); err != nil {
		return nil, l.failed(report.FailureSettings, err)
	}
	if err := l.readProject(); err != nil {
		return nil, l.failed(report.FailureProject, fmt.Errorf("project: %w", err))
	}
	if err := l.resolvePlugins(); err != nil {
		return nil, l.failed(report.FailureSettings, err)
	}
	if err := l.host.Err(); err != nil {
		return nil, l.failed(report.FailurePlugin, err)
	}
	return l, nil
}

func makeDirsAbsolute(o *Options) error {
	for _, dir := range []*string{&o.HomeDir, &o.DataDir, &o.ProjectDir} {
		if *dir == "" {
			continue
		}
		absolute, err := filepath.Abs(*dir)
		if err != nil {
			return err
		}
		*dir = absolute
	}
	return nil
}

func readSettings(o Options) (config.Settings, error) {
	if o.Settings != nil {
		return *o.Settings, nil
	}
	return home.Settings(o.HomeDir)
}

func readEntries(o Options) ([]config.PluginEntry, error) {
	if o.Entries != nil {
		return o.Entries, nil
	}
	return home.Entries(o.HomeDir)
}

func (l *loaded) readHome() (err error) {
	if err := makeDirsAbsolute(&l.options); err != nil {
		return err
	}
	l.settings, err = readSettings(l.options)
	if err != nil {
		return err
	}
	if err := home.Validate(l.settings); err != nil {
		return err
	}
	if _, err := gate.New(l.settings.Permissions); err != nil {
		return err
	}
	if l.settings.Access != nil {
		l.policy, err = access.NewPolicy(*l.settings.Access)
		if err != nil {
			return err
		}
	}
	l.found.AddHome(l.options.HomeDir)
	for _, dir := range l.settings.SkillDirs {
		l.missingSkillDirs = errors.Join(l.missingSkillDirs, l.found.AddSkillDir(dir))
	}
	return nil
}

func (l *loaded) readProject() (err error) {
	l.project, err = project.Load(l.options.ProjectDir)
	if err != nil {
		return err
	}
	if l.project.SetsPlugins {
		l.log.Warn("the project tries to set plugins, which is ignored")
	}
	if l.project.Ignored > 0 {
		l.log.Warn("the project's config may hold deny and ask rules only; the rest is ignored",
			"ignored", l.project.Ignored)
	}
	// The project's rules come first, so that the index in an error is one of its file.
	permissions := l.settings.Permissions
	permissions.Deny = slices.Concat(l.project.Deny, permissions.Deny)
	permissions.Ask = slices.Concat(l.project.Ask, permissions.Ask)
	l.gate, err = gate.New(permissions)
	if err != nil {
		return err
	}
	l.found.AddProject(l.options.ProjectDir)
	return nil
}

func (l *loaded) resolvePlugins() error {
	entries, err := readEntries(l.options)
	if err != nil {
		return err
	}
	sources := host.Sources{
		Inline: l.options.Plugins, Catalog: l.options.Catalog, Entries: entries, HomeDir: l.options.HomeDir,
		Settings: l.settings,
	}
	resolved, err := host.Resolve(sources, l.log)
	if err != nil {
		return err
	}
	l.host = resolved
	return nil
}

func (l *loaded) report() report.Report {
	return report.Report{Version: report.Version, Plugins: l.host.Status(), ProjectSetsPlugins: l.project.SetsPlugins}
}

func (l *loaded) failed(failure report.Failure, cause error) *StartError {
	r := l.report()
	r.Failure = failure
	return &StartError{Report: r, cause: cause}
}
