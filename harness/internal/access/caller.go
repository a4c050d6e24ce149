// Package access says who a credential stands for, and which role they have. Package service decides what a role may
// do.
package access

import (
	"context"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/plugin"
)

// Token is the holder of the harness's token, or the program that embeds the harness.
var Token = api.Caller{Name: plugin.TokenCaller, Role: api.RoleAdmin}

// Identity is what a credential proves.
type Identity struct {
	// Name is "user:NAME" or "key:NAME".
	Name   string
	Groups []string
}

type callerKey struct{}

// WithCaller returns the context of a request by that caller. Plugins see the caller's name in it.
func WithCaller(ctx context.Context, caller api.Caller) context.Context {
	ctx = plugin.WithCaller(ctx, plugin.Caller{Name: caller.Name})
	return context.WithValue(ctx, callerKey{}, caller)
}

// CallerFrom returns who makes a request. If nobody was named, the caller has no name and no role, and owns nothing.
func CallerFrom(ctx context.Context) api.Caller {
	caller, _ := ctx.Value(callerKey{}).(api.Caller)
	return caller
}

type principalKey struct{}

// WithPrincipal notes the name under which the permission trail has a request's caller.
func WithPrincipal(ctx context.Context, principal string) context.Context {
	return context.WithValue(ctx, principalKey{}, principal)
}

// PrincipalFrom returns that name, which for the token includes the one that its holder claims.
func PrincipalFrom(ctx context.Context) string {
	principal, _ := ctx.Value(principalKey{}).(string)
	return principal
}
