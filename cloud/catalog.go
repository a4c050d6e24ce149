package cloud

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"sync"

	"golang.org/x/sync/singleflight"

	"github.com/oharness/oharness-operator/cloud/composio"
	"github.com/oharness/oharness-operator/cloud/wire"
	"github.com/oharness/oharness-operator/internal/document"
	"github.com/oharness/oharness-operator/internal/schema"
)

// connectorsFile is connectors.json.
type connectorsFile struct {
	Version  int      `json:"version"`
	Disabled []string `json:"disabled"`
	// Toolkits, even when empty, takes the place of the project's auth configs.
	Toolkits []composio.App `json:"toolkits"`
}

// catalog resolves the apps, and each app's tools, once in the life of the process. A schema and the executions that
// follow it therefore have one version.
type catalog struct {
	service *composio.Client
	file    connectorsFile
	log     *slog.Logger
	apps    once[[]composio.App]
	tools   once[[]tool]
}

type tool struct {
	composio.Tool
	input *schema.Schema
}

func newCatalog(service *composio.Client, path string, log *slog.Logger) (*catalog, error) {
	c := &catalog{service: service, log: log}
	if path == "" {
		return c, nil
	}
	data, err := os.ReadFile(path) //nolint:gosec // The path is the operator's setting.
	if err == nil {
		err = document.Load(data, &c.file)
	}
	if err != nil {
		return nil, err
	} else if c.file.Version > 1 {
		return nil, fmt.Errorf("has format version %d, and this gateway reads up to 1", c.file.Version)
	}
	for i, app := range c.file.Toolkits {
		if err := app.Validate(); err != nil {
			return nil, fmt.Errorf("toolkits[%d]: %w", i, err)
		} else if slices.ContainsFunc(c.file.Toolkits[:i], func(other composio.App) bool { return other.Slug == app.Slug }) {
			return nil, fmt.Errorf("toolkits has %q twice", app.Slug)
		}
	}
	_, err = composio.Narrow(c.file.Toolkits, c.file.Disabled)
	return c, err
}

func (c *catalog) allApps(ctx context.Context) ([]composio.App, error) {
	return c.apps.get(ctx, "", func(ctx context.Context) (apps []composio.App, err error) {
		if apps = c.file.Toolkits; apps == nil {
			if apps, err = c.service.Apps(ctx, c.log); err != nil {
				return nil, err
			}
		}
		return composio.Narrow(apps, c.file.Disabled)
	})
}

func (c *catalog) app(ctx context.Context, slug string) (composio.App, error) {
	apps, err := c.allApps(ctx)
	if i := slices.IndexFunc(apps, func(app composio.App) bool { return app.Slug == slug }); i >= 0 {
		return apps[i], nil
	} else if err == nil {
		err = refusal(wire.CodeUnknownApp, "the gateway offers no such app; list the apps for their slugs")
	}
	return composio.App{}, err
}

func (c *catalog) toolsOf(ctx context.Context, app composio.App) ([]tool, error) {
	return c.tools.get(ctx, app.Slug, func(ctx context.Context) (tools []tool, _ error) {
		listed, err := c.service.Tools(ctx, app)
		if err != nil {
			return nil, err
		}
		for _, one := range listed {
			if input, err := schema.Compile(one.InputSchema); err == nil {
				tools = append(tools, tool{one, input})
			}
		}
		if len(tools) < len(app.Tools) {
			c.log.WarnContext(ctx, "some allowed tools are unknown, undated or have no usable schema", "app", app.Slug, "allowed", len(app.Tools), "offered", len(tools))
		}
		return tools, nil
	})
}

// once keeps the first success for each key. Callers at the same time share an attempt, and a failed one is not kept.
type once[T any] struct {
	flights singleflight.Group
	kept    sync.Map
}

func (o *once[T]) get(ctx context.Context, key string, resolve func(context.Context) (T, error)) (T, error) {
	result, err, _ := o.flights.Do(key, func() (any, error) {
		if kept, ok := o.kept.Load(key); ok {
			return kept, nil
		}
		resolved, err := resolve(context.WithoutCancel(ctx))
		if err == nil {
			o.kept.Store(key, resolved)
		}
		return resolved, err
	})
	value, _ := result.(T)
	return value, err
}
