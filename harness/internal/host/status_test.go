package host_test

import (
	"context"
	"log/slog"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/harness/internal/host"
	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/harness/report"
)

var _ = It("No plugin is reported active before the last one has started", func(ctx context.Context) {
	var plugins *host.Host
	var duringLastStart []report.Plugin
	observe := func(r *plugin.Registrar, _ plugin.NoConfig) error {
		return r.OnStart(func(context.Context) error {
			duringLastStart = plugins.Status()
			return nil
		})
	}
	inline := []plugin.Plugin{plugin.Define("first", "1", observe), plugin.Define("last", "1", observe)}
	log := slog.New(slog.DiscardHandler)
	plugins, err := host.Resolve(host.Sources{Inline: inline}, log)
	Expect(err).NotTo(HaveOccurred())
	registry, err := host.NewRegistry(ctx, host.Base{}, log)
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(plugins.Close)

	Expect(plugins.Start(ctx, plugin.Environment{}, registry)).To(Succeed())

	Expect(duringLastStart).To(HaveEach(HaveField("State", report.StateStopped)))
	Expect(plugins.Status()).To(HaveEach(HaveField("State", report.StateActive)))
})
