package modelopenai_test

import (
	"fmt"
	"testing"

	"github.com/oharness/oharness-operator/plugins/modelopenai"
	. "github.com/oharness/oharness-operator/test/testbed"
)

func TestModelOpenAI(t *testing.T) { RunSuite(t, "model-openai") }

func modelAt(baseURL string) *Model {
	return StartModel(modelopenai.Plugin(), fmt.Sprintf(`{"baseURL": %q}`, baseURL))
}
