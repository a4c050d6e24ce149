package plugins_test

import (
	"testing"

	. "github.com/oharness/oharness-operator/test/testbed"
)

func TestPlugins(t *testing.T) { RunSuite(t, "Built-in plugins and the command") }
