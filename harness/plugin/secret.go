package plugin

import "log/slog"

// Secret is a string that shows as a mask when it is printed, logged or encoded. Convert it to a string to use it.
type Secret string

const mask = "[redacted]"

func (Secret) String() string { return mask }

// GoString implements [fmt.GoStringer].
func (Secret) GoString() string { return mask }

// LogValue implements [slog.LogValuer].
func (Secret) LogValue() slog.Value { return slog.StringValue(mask) }

// MarshalText implements [encoding.TextMarshaler].
func (Secret) MarshalText() ([]byte, error) { return []byte(mask), nil }
