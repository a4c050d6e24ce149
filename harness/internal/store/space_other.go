//go:build !linux

package store

import (
	"errors"
	"os"
)

// Elsewhere than on Linux, the store keeps no reserve and does not warn before the volume is full.

func volumeOf(string) volume { return volume{} }

func allocate(*os.File, int64) error { return errors.ErrUnsupported }
