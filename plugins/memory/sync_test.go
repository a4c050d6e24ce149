package memory_test

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"sync/atomic"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/cloud/wire"
	"github.com/oharness/oharness-operator/harness/config"
	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/harness/plugin/plugintest"
	"github.com/oharness/oharness-operator/plugins/memory"
	"github.com/oharness/oharness-operator/test/cloudsite"
	. "github.com/oharness/oharness-operator/test/testbed"
)

var _ = Describe("Memory sync", func() {
	var s *Site
	BeforeEach(func() { s = StartSite() })

	syncStatus := func(ctx context.Context, m *plugintest.Running) string {
		return Must(m.Pages[0].Read(ctx)).Sections[1].Text
	}
	// startSynced returns once the first sync has been tried.
	startSynced := func(ctx context.Context, env plugin.Environment) *plugintest.Running {
		m := plugintest.Start(GinkgoT(), memory.Plugin(), `{"sync": "true"}`, env)
		Eventually(syncStatus).WithArguments(ctx, m).ShouldNot(ContainSubstring("not answered yet"))
		return m
	}
	startAs := func(ctx context.Context, user string) *plugintest.Running {
		return startSynced(ctx, plugin.Environment{HomeDir: s.HomeOf(user)})
	}
	index := func(ctx context.Context, m *plugintest.Running) string {
		return Must(m.PromptSources[0](ctx, plugin.PromptRequest{}))
	}

	It("lets memory outlive a harness, with its deletions, for its user alone", func(ctx context.Context) {
		first := startAs(ctx, "ann")
		Must(first.Call(ctx, "memory", saveInput("tea", "Green")))
		Must(first.Call(ctx, "memory", saveInput("city", "Oslo")))
		Expect(first.Stop()).To(Succeed())
		second := startAs(ctx, "ann")
		Must(second.Call(ctx, "memory", deleteInput("city")))
		Expect(second.Stop()).To(Succeed())
		Expect(index(ctx, startSynced(ctx, first.Environment))).To(HaveSuffix("task.\n- tea: About tea\n"))
		Expect(index(ctx, startAs(ctx, "bob"))).To(BeEmpty())
	})

	It("works while Cloud is down, and then keeps both sides of a conflict", func(ctx context.Context) {
		s.Down.Store(true)
		one, two := startAs(ctx, "ann"), startAs(ctx, "ann")
		Must(one.Call(ctx, "memory", saveInput("tea", "Green")))
		Must(two.Call(ctx, "memory", saveInput("tea", "Black")))
		Expect([]error{one.Stop(), two.Stop()}).To(HaveEach(Succeed()))
		s.Down.Store(false)
		startSynced(ctx, one.Environment)
		startSynced(ctx, two.Environment)
		Expect(ReadFile(startAs(ctx, "ann").DataDir, "memory", "notes.json")).
			To(And(ContainSubstring("Green"), ContainSubstring("Black"), ContainSubstring("tea-conflict-")))
	})

	DescribeTable("does not send one user's notes to another login", func(ctx context.Context, gatewayDown bool) {
		m := startAs(ctx, "ann")
		s.Down.Store(gatewayDown)
		Must(m.Call(ctx, "memory", saveInput("tea", "Green")))
		Expect(m.Stop()).To(Succeed())
		s.Down.Store(false)
		m.HomeDir = s.HomeOf("bob")
		Expect(syncStatus(ctx, startSynced(ctx, m.Environment))).To(ContainSubstring("another login"))
		Expect(index(ctx, startAs(ctx, "bob"))).To(BeEmpty())
	},
		Entry("when they have been synced", false),
		Entry("when the first of them has yet to be sent", true),
	)

	It("takes another login while it has no notes", func(ctx context.Context) {
		m := startAs(ctx, "ann")
		Expect(m.Stop()).To(Succeed())
		m.HomeDir = s.HomeOf("bob")
		Expect(syncStatus(ctx, startSynced(ctx, m.Environment))).To(HavePrefix("In step"))
	})

	It("sends its last changes although another writer gets in between", func(ctx context.Context) {
		other := startAs(ctx, "ann")
		sending := make(chan struct{})
		var puts atomic.Int32
		gateway := httputil.NewSingleHostReverseProxy(Must(url.Parse(s.URL)))
		front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			defer GinkgoRecover()
			if r.URL.Path == wire.PathMemoryPut {
				switch puts.Add(1) {
				case 1: // The worker's, which the stop cuts off.
					Must(io.ReadAll(r.Body))
					close(sending)
					<-r.Context().Done()
					return
				case 2:
					Must(other.Call(ctx, "memory", saveInput("city", "Oslo")))
					Expect(other.Stop()).To(Succeed())
				}
			}
			gateway.ServeHTTP(w, r)
		}))
		defer front.Close()
		proxied := Site{Site: &cloudsite.Site{URL: front.URL, Issuer: s.Issuer}}
		m := startSynced(ctx, plugin.Environment{HomeDir: proxied.HomeOf("ann")})
		Must(m.Call(ctx, "memory", saveInput("tea", "Green")))
		Eventually(sending).Should(BeClosed())
		Expect(m.Stop()).To(Succeed())
		Expect(index(ctx, startAs(ctx, "ann"))).To(And(ContainSubstring("city"), ContainSubstring("tea")))
	})

	It("is off unless it is set, or when the plugin is disabled", func(ctx context.Context) {
		disabled := config.PluginEntry{ID: "memory", Enabled: new(false), Config: []byte(`{"sync": true}`)}
		for _, listed := range []config.PluginEntry{PluginEntry("memory", ""), disabled} {
			options := OptionsWith(listed)
			options.HomeDir = s.HomeOf("ann")
			a := StartAgent(ctx, options)
			a.Say(ctx, "/call memory "+saveInput("tea", "Green"))
			Expect(a.Close(ctx)).To(Succeed())
			_, err := os.Stat(filepath.Join(options.DataDir, "memory", "notes.json"))
			Expect(err == nil).To(Equal(listed.IsEnabled()))
		}
		Expect(s.Requests.Load()).To(BeZero())
	})
})
