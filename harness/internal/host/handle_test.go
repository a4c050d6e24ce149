package host_test

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/harness/internal/host"
	"github.com/oharness/oharness-operator/harness/plugin"
)

// The rest of the host is tested through the harness. Handles are out of a user's reach.
func TestHost(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Host")
}

var _ = Describe("A handle that outlives its plugin", func() {
	It("has its running calls cancelled, and refuses further ones", func(ctx context.Context) {
		entered := make(chan struct{}, 4)
		block := func(ctx context.Context) error {
			entered <- struct{}{}
			<-ctx.Done()
			return ctx.Err()
		}
		log := slog.New(slog.DiscardHandler)
		blocking := plugin.Define("p", "1", func(r *plugin.Registrar, _ plugin.NoConfig) error {
			execute := func(ctx context.Context, _ struct{}) (string, error) { return "", block(ctx) }
			stream := func(ctx context.Context, _ plugin.ModelRequest, _ func(plugin.Delta)) (plugin.Reply, error) {
				return plugin.Reply{}, block(ctx)
			}
			return errors.Join(
				r.Tool(plugin.Func("block", "Block", execute)),
				r.ModelProvider(plugin.ModelProvider{ID: "p", AnyModel: true, Stream: stream}))
		})
		plugins, err := host.Resolve(host.Sources{Inline: []plugin.Plugin{blocking}}, log)
		Expect(err).NotTo(HaveOccurred())
		registry, err := host.NewRegistry(ctx, host.Base{}, log)
		Expect(err).NotTo(HaveOccurred())
		Expect(plugins.Start(ctx, plugin.Environment{}, registry)).To(Succeed())
		tool := registry.Tools()[0]
		model, err := registry.Model("p/any")
		Expect(err).NotTo(HaveOccurred())
		call := func() error {
			_, err := tool.Execute(ctx, plugin.Call{Input: json.RawMessage("{}")})
			return err
		}
		stream := func() error {
			_, err := model.Stream(ctx, plugin.ModelRequest{}, nil)
			return err
		}
		called, streamed := make(chan error), make(chan error)
		go func() { called <- call() }()
		go func() { streamed <- stream() }()
		<-entered
		<-entered

		Expect(plugins.Close(ctx)).To(Succeed())

		Expect(<-called).To(MatchError(context.Canceled))
		Expect(<-streamed).To(HaveOccurred())
		Expect(call()).To(MatchError(host.ErrStopped))
		Expect(stream()).To(HaveOccurred())
		Expect(entered).To(BeEmpty())
	})
})
