package files

import (
	"context"
	"fmt"
	"slices"

	"github.com/oharness/oharness-operator/harness/plugin"
)

// The gate judges a call by the one path or glob that it names. The tools themselves enforce the rules for the rest of
// what the call reaches: the other paths of the same file, and the files that a search finds.

// restrictions are the permission rules as one call meets them. The zero value restricts nothing.
type restrictions struct {
	restricted func(tool, subject string) bool
	aliases    *aliases
}

type restrictionsKey struct{}

func restrictionsOf(ctx context.Context) restrictions {
	r, _ := ctx.Value(restrictionsKey{}).(restrictions)
	return r
}

// restrictedPath returns a path of the file that a rule keeps from one of the tools, if there is one.
func (r restrictions) restrictedPath(file string, tools ...string) (path string, found bool) {
	if r.restricted == nil {
		return "", false
	}
	for _, path := range r.aliases.pathsOf(file) {
		if slices.ContainsFunc(tools, func(tool string) bool { return r.restricted(tool, path) }) {
			return path, true
		}
	}
	return "", false
}

// withRestrictions passes a call's restrictions on in its context.
func (p *places) withRestrictions(tool *plugin.Tool) {
	execute := tool.Execute
	tool.Execute = func(ctx context.Context, call plugin.Call) (plugin.Result, error) {
		if call.Restricted == nil {
			return execute(ctx, call)
		}
		t, err := p.toolsOf(ctx)
		if err != nil {
			return plugin.Result{}, err
		}
		defer t.close()
		found, err := t.findAliases(ctx)
		if err != nil {
			return plugin.Result{}, err
		}
		return execute(context.WithValue(ctx, restrictionsKey{}, restrictions{call.Restricted, found}), call)
	}
}

// refuseRestrictedAliases makes a tool that names one file refuse it if a rule restricts another path to it.
func (p *places) refuseRestrictedAliases(tool *plugin.Tool) {
	name, subject, execute := tool.Name, tool.Subject, tool.Execute
	tool.Execute = func(ctx context.Context, call plugin.Call) (plugin.Result, error) {
		file := subject(call.Input)
		if path, found := restrictionsOf(ctx).restrictedPath(file, name); found {
			return plugin.Result{}, fmt.Errorf("%s is the same file as %s, for which a permission rule holds",
				file, path)
		}
		return execute(ctx, call)
	}
	p.withRestrictions(tool)
}
