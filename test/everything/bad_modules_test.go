package everything_test

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"

	"github.com/oharness/oharness-operator/harness"
	"github.com/oharness/oharness-operator/harness/report"
	"github.com/oharness/oharness-operator/plugins"
	. "github.com/oharness/oharness-operator/test/testbed"
)

var _ = DescribeTable("A bad module fails with a reason of its own, and none of its text",
	func(ctx context.Context, script string, mode int, reason report.Reason) {
		path := filepath.Join(GinkgoT().TempDir(), "module")
		if mode != 0 {
			Expect(os.WriteFile(path, []byte("#!/bin/sh\n"+script), os.FileMode(mode))).To(Succeed())
		}
		_, err := plugins.New(ctx, OptionsWith(ModuleEntry("bad", path, "")))
		failed, _ := errors.AsType[*harness.StartError](err)
		Expect(failed.Report.Plugins).
			To(ContainElement(report.Plugin{
				ID: "bad", Required: true, State: report.StateFailed, Phase: report.PhaseResolve, Reason: reason,
			}))
		Expect(err.Error()).NotTo(ContainSubstring(Marker))
	},
	Entry("missing", "", 0, report.ReasonNotFound),
	Entry("not executable", "", 0o600, report.ReasonNotExecutable),
	Entry("exits", "exit 3", 0o700, report.ReasonExited),
	Entry("silent", "sleep 60", 0o700, report.ReasonUnresponsive),
	Entry("prints rubbish", "echo "+Marker, 0o700, report.ReasonProtocolError),
	Entry("prints without end", "head -c 40000000 /dev/zero; sleep 60", 0o700, report.ReasonProtocolError),
	Entry("of another API version", `read l; echo '{"jsonrpc": "2.0", "id": 1, "result": `+
		`{"protocolVersion": 1, "id": "bad", "version": "1", "apiVersion": 2}}'; read l`,
		0o700, report.ReasonIncompatibleAPI),
)

const floodingModule = `#!/usr/bin/env python3
import json, sys
for line in sys.stdin:
    request = json.loads(line)
    if "id" not in request:
        continue
    result = {
        "initialize": {"protocolVersion": 1, "id": "flood", "version": "1", "apiVersion": 1},
        "setup": {"tools": [{"name": "flood", "description": "Floods.", "inputSchema": {"type": "object"}}]},
    }.get(request["method"], {})
    if request["method"] == "tool.execute":
        result = {"text": "a" * (33 << 20)}
    print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
`

var _ = Describe("A line over the limit is reported with the limit", func() {
	It("from a module, to the model and in the log", func(ctx context.Context) {
		path := filepath.Join(GinkgoT().TempDir(), "module")
		Expect(os.WriteFile(path, []byte(floodingModule), 0o700)).To(Succeed())
		listed := ModuleEntry("flood", path, "")
		listed.Required = new(false)
		logs := gbytes.NewBuffer()
		options := OptionsWith(listed)
		options.Logger = slog.New(slog.NewTextHandler(logs, nil))
		Expect(StartAgent(ctx, options).Say(ctx, "/call flood {}")).To(ContainSubstring("32 MiB"))
		Eventually(logs).Should(gbytes.Say("32 MiB"))
	})
})

var _ = It("A module with too many audit sinks is logged with the limit", func(ctx context.Context) {
	path := filepath.Join(GinkgoT().TempDir(), "module")
	script := strings.Replace(floodingModule, `"setup": {`, `"setup": {"auditSinks": 65, `, 1)
	Expect(os.WriteFile(path, []byte(script), 0o700)).To(Succeed())
	logs := gbytes.NewBuffer()
	options := OptionsWith(ModuleEntry("flood", path, ""))
	options.Logger = slog.New(slog.NewTextHandler(logs, nil))
	Expect(plugins.New(ctx, options)).Error().To(HaveOccurred())
	Expect(logs).To(gbytes.Say("more audit sinks.* limit=64"))
})
