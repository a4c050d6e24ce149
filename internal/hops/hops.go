// Package hops counts the agents that have asked one another over MCP on the way to a turn, so that a cycle ends. The
// count goes from a call into the context of its turn, and from there into each call that the turn makes.
package hops

import "context"

// MetaKey names the count in the "_meta" of a tool call. A call without it has passed no agent.
const MetaKey = "oharness.dev/hops"

type countKey struct{}

// With returns the context of a turn that is the last of that many in a chain of calls.
func With(ctx context.Context, count int) context.Context {
	return context.WithValue(ctx, countKey{}, count)
}

// From returns zero in a turn that did not come by MCP.
func From(ctx context.Context) int {
	count, _ := ctx.Value(countKey{}).(int)
	return count
}
