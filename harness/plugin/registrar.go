package plugin

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"

	"github.com/oharness/oharness-operator/harness/internal/stack"
)

// ErrSetupOver is returned when a plugin registers something after its setup has returned.
var ErrSetupOver = errors.New("contributions can be registered during setup only")

// Environment is what a host gives a plugin.
type Environment struct {
	Logger *slog.Logger
	// HomeDir holds the harness's config files. It is empty when the harness has none.
	HomeDir string
	// DataDir is writable, and lasts as long as the sessions do. All plugins share it, so use a folder of your own.
	DataDir string
	// ProjectDir is empty when there is no project. It is untrusted: take no config from it.
	ProjectDir string
	// Optional says that the harness serves without the plugin if it fails.
	Optional bool
	// PublicURL is where people reach the harness, with no slash at its end. It is empty without access.url.
	PublicURL string
}

// Contributions is all that one setup registered, each list in the order of registration.
type Contributions struct {
	Tools          []Tool
	ToolSources    []ToolSource
	Skills         []Skill
	ModelProviders []ModelProvider
	AuthProviders  []AuthProvider
	Hooks          []Hooks
	AuditSinks     []AuditSink
	SpanSinks      []SpanSink
	PromptSources  []PromptSource
	Pages          []Page
	Starts         []func(context.Context) error
	Disposes       []func(context.Context) error
	// Exited is closed by [Registrar.Exit].
	Exited <-chan struct{}
}

// Run runs the setup and collects what it registered. Hosts and tests call it; plugins do not. The plugin's context
// is ctx. With an error, the caller must still run the Disposes.
func (s Setup) Run(ctx context.Context, env Environment) (Contributions, error) {
	exited := make(chan struct{})
	r := &Registrar{
		ctx: ctx, env: env, contributions: Contributions{Exited: exited},
		exit: sync.OnceFunc(func() { close(exited) }),
	}
	err := s.runWithRecover(r)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.setupOver = true
	return r.contributions, errors.Join(err, r.refusals)
}

func (s Setup) runWithRecover(r *Registrar) (err error) {
	defer func() {
		if recovered := recover(); recovered != nil {
			stack.LogPanic(cmp.Or(r.env.Logger, slog.Default()), recovered)
			err = errors.New("setup panicked")
		}
	}()
	return s(r)
}

// Registrar takes a plugin's contributions during its setup. The host withdraws each of them by itself when the plugin
// stops. A malformed contribution fails the setup even if the error is dropped. So does a name that the harness or
// another plugin already has: nothing is ever replaced.
type Registrar struct {
	ctx  context.Context //nolint:containedctx // It is the plugin's lifetime, not a call's.
	env  Environment
	exit func()

	mu            sync.Mutex
	contributions Contributions
	refusals      error
	setupOver     bool
}

// Context returns a context that ends when the plugin shuts down.
func (r *Registrar) Context() context.Context { return r.ctx }

// Logger returns the plugin's own logger.
func (r *Registrar) Logger() *slog.Logger { return r.env.Logger }

// HomeDir returns [Environment.HomeDir].
func (r *Registrar) HomeDir() string { return r.env.HomeDir }

// DataDir returns [Environment.DataDir].
func (r *Registrar) DataDir() string { return r.env.DataDir }

// ProjectDir returns [Environment.ProjectDir].
func (r *Registrar) ProjectDir() string { return r.env.ProjectDir }

// PublicURL returns [Environment.PublicURL].
func (r *Registrar) PublicURL() string { return r.env.PublicURL }

// Optional returns [Environment.Optional]. A plugin that fails stays down until the harness restarts, so an optional
// one does better to start without a server that may return, and to name it in a [ToolSet].
func (r *Registrar) Optional() bool { return r.env.Optional }

// Exit says, at any time, that the plugin can no longer work. It is stopped, and fails in the phase "run". If it is
// required, "oharness serve" drains and exits, to be started afresh.
func (r *Registrar) Exit() { r.exit() }

// Tool registers a tool.
func (r *Registrar) Tool(tool Tool) error {
	tool.InputSchema = slices.Clone(tool.InputSchema)
	return register(r, &r.contributions.Tools, tool, tool.validate())
}

// ToolSource registers a source of tools that come and go.
func (r *Registrar) ToolSource(source ToolSource) error {
	invalid := require(source != nil, "a tool source must not be nil")
	return register(r, &r.contributions.ToolSources, source.validated(r.env.Logger), invalid)
}

// Skill registers a skill.
func (r *Registrar) Skill(skill Skill) error {
	return register(r, &r.contributions.Skills, skill, skill.validate())
}

// ModelProvider registers a provider with all of its models, or with an error none of them.
func (r *Registrar) ModelProvider(provider ModelProvider) error {
	provider.Models = slices.Clone(provider.Models)
	return register(r, &r.contributions.ModelProviders, provider, provider.validate())
}

// AuthProvider registers the source of a model provider's credential.
func (r *Registrar) AuthProvider(provider AuthProvider) error {
	return register(r, &r.contributions.AuthProviders, provider, provider.validate())
}

// Hooks subscribes to the lifecycle events whose fields are set.
func (r *Registrar) Hooks(hooks Hooks) error {
	return register(r, &r.contributions.Hooks, hooks, nil)
}

// AuditSink registers a receiver of audit events.
func (r *Registrar) AuditSink(sink AuditSink) error {
	invalid := require(sink != nil, "an audit sink must not be nil")
	return register(r, &r.contributions.AuditSinks, sink, invalid)
}

// SpanSink registers a receiver of spans.
func (r *Registrar) SpanSink(sink SpanSink) error {
	invalid := require(sink != nil, "a span sink must not be nil")
	return register(r, &r.contributions.SpanSinks, sink, invalid)
}

// PromptSource registers a section of the system prompt.
func (r *Registrar) PromptSource(source PromptSource) error {
	invalid := require(source != nil, "a prompt source must not be nil")
	return register(r, &r.contributions.PromptSources, source, invalid)
}

// Page registers a page.
func (r *Registrar) Page(page Page) error {
	return register(r, &r.contributions.Pages, page, page.validate())
}

// OnStart registers a function that runs after the setups of all plugins, with the plugin's context. It starts
// background work and returns within a minute; a dispose function waits for that work to end.
func (r *Registrar) OnStart(start func(context.Context) error) error {
	invalid := require(start != nil, "a start function must not be nil")
	return register(r, &r.contributions.Starts, start, invalid)
}

// OnDispose registers a function that releases a resource. Dispose functions run last registered first, after the
// plugin's context has ended. Their own context ends with the five seconds that the plugin has for its cleanup.
func (r *Registrar) OnDispose(dispose func(context.Context) error) error {
	invalid := require(dispose != nil, "a dispose function must not be nil")
	return register(r, &r.contributions.Disposes, dispose, invalid)
}

func register[T any](r *Registrar, list *[]T, contribution T, invalid error) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.setupOver {
		return ErrSetupOver
	}
	if invalid != nil {
		r.env.Logger.Error("contribution refused", "problem", invalid.Error())
		r.refusals = errors.Join(r.refusals, invalid)
		return invalid
	}
	*list = append(*list, contribution)
	return nil
}

// require returns an error unless ok. The problem is logged, and so quotes nothing: a name may come from config.
func require(ok bool, problem string) error {
	if ok {
		return nil
	}
	return errors.New(problem)
}
