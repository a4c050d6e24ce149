package host

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/oharness/oharness-operator/harness/config"
	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/internal/schema"
)

// Base is what a registry holds before any plugin. No plugin can take one of its names.
type Base struct {
	// EngineTools are called directly: they end when they are cancelled, and are never abandoned.
	EngineTools []plugin.Tool
	Skills      []Skill
	// Tools and ModelProviders come from an embedding program.
	Tools          []plugin.Tool
	ModelProviders []plugin.ModelProvider
	// DataDir is where stored credentials go.
	DataDir string
}

// Registry holds the contributions that are in force.
type Registry struct {
	base    Base
	program *instance
	dropped atomic.Int64
	// exitedGuard is a required plugin with a BeforeTool hook that has exited.
	exitedGuard atomic.Pointer[instance]

	// mu orders changes. A reader takes the current table, which never changes.
	mu    sync.Mutex
	table atomic.Pointer[table]
}

// table indexes the contributions of its owners. Withdrawing a plugin is building a table without it, so no kind of
// contribution can be left behind.
type table struct {
	owners        []*instance
	tools         map[string]*Tool
	skills        map[string]Skill
	providers     map[string]contribution[plugin.ModelProvider]
	authProviders map[string]contribution[plugin.AuthProvider]
	pages         map[string]contribution[plugin.Page]
}

type contribution[T any] struct {
	value T
	owner *instance
}

// NewRegistry returns a registry that holds the base. The program's own calls end with its turns, not with a plugin.
func NewRegistry(ctx context.Context, base Base, log *slog.Logger) (*Registry, error) {
	r := &Registry{base: base, program: newInstance(config.PluginEntry{}, log)}
	r.program.log = log
	r.program.beginLifetime(ctx)
	register := plugin.Setup(func(registrar *plugin.Registrar) error {
		// The registrar keeps each refusal, and Run returns them all.
		for _, tool := range base.Tools {
			_ = registrar.Tool(tool)
		}
		for _, provider := range base.ModelProviders {
			_ = registrar.ModelProvider(provider)
		}
		return nil
	})
	contributions, err := register.Run(ctx, plugin.Environment{Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		return nil, err
	}
	r.program.contributions = contributions
	r.table.Store(&table{})
	return r, r.add(r.program)
}

// add puts all of a plugin's contributions in force, or on a clash none.
func (r *Registry) add(in *instance) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	current := r.table.Load()
	if err := current.checkToolNames(in); err != nil {
		return err
	}
	next, err := r.index(append(slices.Clone(current.owners), in))
	if err != nil {
		return err
	}
	for _, sink := range in.contributions.AuditSinks {
		in.queues = append(in.queues, newSinkQueue(in, "audit", sink, &r.dropped))
	}
	for _, sink := range in.contributions.SpanSinks {
		in.spanQueues = append(in.spanQueues, newSinkQueue(in, "span", sink, new(atomic.Int64)))
	}
	r.table.Store(next)
	return nil
}

func (r *Registry) remove(in *instance) {
	r.mu.Lock()
	defer r.mu.Unlock()
	owners := slices.DeleteFunc(slices.Clone(r.table.Load().owners), func(other *instance) bool { return other == in })
	next, _ := r.index(owners) // Fewer owners cannot clash.
	r.table.Store(next)
}

func (r *Registry) index(owners []*instance) (*table, error) {
	t := &table{
		owners:        owners,
		tools:         map[string]*Tool{},
		skills:        map[string]Skill{},
		providers:     map[string]contribution[plugin.ModelProvider]{},
		authProviders: map[string]contribution[plugin.AuthProvider]{},
		pages:         map[string]contribution[plugin.Page]{},
	}
	for _, tool := range r.base.EngineTools {
		t.tools[tool.Name] = &Tool{spec: tool, owner: r.program, schema: compileOnce(tool), engine: true}
	}
	for _, skill := range r.base.Skills {
		t.skills[skill.Name] = skill
	}
	var clash error
	for _, in := range owners {
		for _, tool := range in.contributions.Tools {
			addUnique(t.tools, "tool", tool.Name, &Tool{spec: tool, owner: in, schema: compileOnce(tool)}, &clash)
		}
		for _, skill := range in.contributions.Skills {
			addUnique(t.skills, "skill", skill.Name, Skill{Skill: skill, Source: "runtime", Plugin: in.id}, &clash)
		}
		for _, provider := range in.contributions.ModelProviders {
			entry := contribution[plugin.ModelProvider]{provider, in}
			addUnique(t.providers, "model provider", provider.ID, entry, &clash)
		}
		for _, auth := range in.contributions.AuthProviders {
			entry := contribution[plugin.AuthProvider]{auth, in}
			addUnique(t.authProviders, "auth provider", auth.Provider, entry, &clash)
		}
		for _, page := range in.contributions.Pages {
			addUnique(t.pages, "page", page.ID, contribution[plugin.Page]{page, in}, &clash)
		}
	}
	return t, clash
}

func addUnique[T any](into map[string]T, kind, name string, value T, clash *error) {
	if _, taken := into[name]; taken {
		*clash = fmt.Errorf("there already is a %s %q", kind, name)
		return
	}
	into[name] = value
}

func compileOnce(tool plugin.Tool) func() (*schema.Schema, error) {
	return sync.OnceValues(func() (*schema.Schema, error) { return schema.Compile(tool.InputSchema) })
}

func sortedValues[T any](byName map[string]T) []T {
	values := make([]T, 0, len(byName))
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		values = append(values, byName[name])
	}
	return values
}
