package plugins_test

import (
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"

	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/plugins"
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
	DescribeTable("from a model", func(ctx context.Context, format wireFormat) {
		p := replaying(format, events(strings.Repeat("a", 33<<20)))
		_, err := p.provider.Stream(ctx, hello, func(plugin.Delta) {})
		Expect(err).To(And(HaveField("Kind", plugin.ModelRejected), MatchError(ContainSubstring("32 MiB"))))
	},
		Entry("chat", chat), Entry("responses", responses), Entry("messages", messages),
	)

	It("from a module, to the model and in the log", func(ctx context.Context) {
		path := filepath.Join(GinkgoT().TempDir(), "module")
		Expect(os.WriteFile(path, []byte(floodingModule), 0o700)).To(Succeed())
		listed := asModule("flood", path, "")
		listed.Required = new(false)
		logs, options := gbytes.NewBuffer(), optionsWith(listed)
		options.Logger = slog.New(slog.NewTextHandler(logs, nil))
		Expect(start(ctx, options).say(ctx, "/call flood {}")).To(ContainSubstring("32 MiB"))
		Eventually(logs).Should(gbytes.Say("32 MiB"))
	})
})

var _ = It("A module with too many audit sinks is logged with the limit", func(ctx context.Context) {
	path := filepath.Join(GinkgoT().TempDir(), "module")
	script := strings.Replace(floodingModule, `"setup": {`, `"setup": {"auditSinks": 65, `, 1)
	Expect(os.WriteFile(path, []byte(script), 0o700)).To(Succeed())
	logs, options := gbytes.NewBuffer(), optionsWith(asModule("flood", path, ""))
	options.Logger = slog.New(slog.NewTextHandler(logs, nil))
	Expect(plugins.New(ctx, options)).Error().To(HaveOccurred())
	Expect(logs).To(gbytes.Say("more audit sinks .* limit=64"))
})
