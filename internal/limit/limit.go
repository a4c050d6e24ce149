// Package limit has the bounds that the engine and the built-in plugins must agree on.
package limit

// ReplyCalls is the most calls in one reply of a model, far beyond what any writes.
const ReplyCalls = 4096
