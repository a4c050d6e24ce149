// Package durable_test stops the real binary in the middle of durable turns, and looks at what the next start makes of
// them.
package durable_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/test/binary"
	. "github.com/oharness/oharness-operator/test/testbed"
)

func TestDurable(t *testing.T) { RunSuite(t, "Durable turns") }

// The paths of the built programs.
var oharness, relay string

var _ = BeforeSuite(func(ctx context.Context) {
	dir := GinkgoT().TempDir()
	oharness = Must(binary.Build(ctx, "cmd/oharness", dir))
	relay = Must(binary.Build(ctx, "test/durable/relay", dir))
})

// The tools of the relay module. Only the first is read-only, and only the last needs an approval.
const (
	readTool    = "relay_read"
	writeTool   = "relay_write"
	publishTool = "relay_publish"
)

// call is the line of a script that calls a tool of the relay module.
func call(tool, key string) string { return fmt.Sprintf(`/call %s {"key":%q}`, tool, key) }

func script(lines ...string) api.TurnRequest {
	return api.TurnRequest{Text: strings.Join(lines, "\n"), Interactive: true}
}

func haveState(state api.TurnState) OmegaMatcher { return HaveField("State", state) }

func ofType(events []api.Event, kind api.EventType) (found []api.Event) {
	for _, event := range events {
		if event.Type == kind {
			found = append(found, event)
		}
	}
	return found
}
