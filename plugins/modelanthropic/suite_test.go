package modelanthropic_test

import (
	"fmt"
	"testing"

	"github.com/oharness/oharness-operator/plugins/modelanthropic"
	. "github.com/oharness/oharness-operator/test/testbed"
)

func TestModelAnthropic(t *testing.T) { RunSuite(t, "model-anthropic") }

func modelAt(baseURL string) *Model {
	return StartModel(modelanthropic.Plugin(), fmt.Sprintf(`{"baseURL": %q}`, baseURL))
}
