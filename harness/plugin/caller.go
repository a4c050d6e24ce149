package plugin

import "context"

// Caller is the verified person or program for whom the harness works. A turn acts as the owner of its session,
// whoever approves its calls.
type Caller struct {
	// Name is "user:NAME", "key:NAME" or [TokenCaller]. NAME is any printable text, so hash it to make a path of it.
	// Names that differ in letter case are different callers.
	Name string `json:"name"`
}

// TokenCaller is the name of whoever holds the harness's token, and of a program that embeds the harness. In a harness
// without "access" it is everybody. What a plugin stored before it told callers apart belongs to it.
const TokenCaller = "token"

type callerKey struct{}

// CallerFrom returns the caller of a tool, a hook, a prompt section, a model request or a page. There is none in work
// that is done for nobody: Setup, Start, cleanups and audit sinks.
func CallerFrom(ctx context.Context) (Caller, bool) {
	caller, ok := ctx.Value(callerKey{}).(Caller)
	return caller, ok
}

// WithCaller returns a context for [CallerFrom], as a plugin's tests and its own background work need one. It gives no
// rights in the harness.
func WithCaller(ctx context.Context, caller Caller) context.Context {
	return context.WithValue(ctx, callerKey{}, caller)
}
