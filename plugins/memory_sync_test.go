package plugins_test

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
)

var _ = Describe("Memory sync", func() {
	var s *site
	BeforeEach(func() { s = newSite() })

	state := func(ctx context.Context, m *plugintest.Running) string {
		return must(m.Pages[0].Read(ctx)).Sections[1].Text
	}
	// boot returns once the first sync has been tried.
	boot := func(ctx context.Context, env plugin.Environment) *plugintest.Running {
		m := plugintest.Start(GinkgoT(), memory.Plugin(), `{"sync": "true"}`, env)
		Eventually(state).WithArguments(ctx, m).ShouldNot(Equal("Starting."))
		return m
	}
	fresh := func(ctx context.Context, user string) *plugintest.Running {
		return boot(ctx, plugin.Environment{HomeDir: s.homeOf(user)})
	}
	index := func(ctx context.Context, m *plugintest.Running) string {
		return must(m.PromptSources[0](ctx, plugin.PromptRequest{}))
	}

	It("lets memory outlive a harness, with its deletions, for its user alone", func(ctx context.Context) {
		first := fresh(ctx, "ann")
		must(first.Call(ctx, "memory", saving("tea", "Green")))
		must(first.Call(ctx, "memory", saving("city", "Oslo")))
		Expect(first.Stop()).To(Succeed())
		second := fresh(ctx, "ann")
		must(second.Call(ctx, "memory", deleting("city")))
		Expect(second.Stop()).To(Succeed())
		Expect(index(ctx, boot(ctx, first.Environment))).To(HaveSuffix("task.\n- tea: About tea\n"))
		Expect(index(ctx, fresh(ctx, "bob"))).To(BeEmpty())
	})

	It("works while Cloud is down, and then keeps both sides of a conflict", func(ctx context.Context) {
		s.Down.Store(true)
		one, two := fresh(ctx, "ann"), fresh(ctx, "ann")
		must(one.Call(ctx, "memory", saving("tea", "Green")))
		must(two.Call(ctx, "memory", saving("tea", "Black")))
		Expect([]error{one.Stop(), two.Stop()}).To(HaveEach(Succeed()))
		s.Down.Store(false)
		boot(ctx, one.Environment)
		boot(ctx, two.Environment)
		Expect(read(fresh(ctx, "ann").DataDir, "memory", "notes.json")).To(And(ContainSubstring("Green"), ContainSubstring("Black"), ContainSubstring("tea-conflict-")))
	})

	DescribeTable("does not send one user's notes to another login", func(ctx context.Context, unsent bool) {
		m := fresh(ctx, "ann")
		s.Down.Store(unsent)
		must(m.Call(ctx, "memory", saving("tea", "Green")))
		Expect(m.Stop()).To(Succeed())
		s.Down.Store(false)
		m.HomeDir = s.homeOf("bob")
		Expect(state(ctx, boot(ctx, m.Environment))).To(ContainSubstring("another login"))
		Expect(index(ctx, fresh(ctx, "bob"))).To(BeEmpty())
	},
		Entry("when they have been synced", false),
		Entry("when the first of them has yet to be sent", true),
	)

	It("takes another login while it has no notes", func(ctx context.Context) {
		m := fresh(ctx, "ann")
		Expect(m.Stop()).To(Succeed())
		m.HomeDir = s.homeOf("bob")
		Expect(state(ctx, boot(ctx, m.Environment))).To(HavePrefix("In step"))
	})

	It("sends its last changes although another writer gets in between", func(ctx context.Context) {
		other, sending := fresh(ctx, "ann"), make(chan struct{})
		var puts atomic.Int32
		gateway := httputil.NewSingleHostReverseProxy(must(url.Parse(s.URL)))
		front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			defer GinkgoRecover()
			if r.URL.Path == wire.PathMemoryPut {
				switch puts.Add(1) {
				case 1: // The worker's, which the stop cuts off.
					must(io.ReadAll(r.Body))
					close(sending)
					<-r.Context().Done()
					return
				case 2:
					must(other.Call(ctx, "memory", saving("city", "Oslo")))
					Expect(other.Stop()).To(Succeed())
				}
			}
			gateway.ServeHTTP(w, r)
		}))
		defer front.Close()
		behind := site{Site: &cloudsite.Site{URL: front.URL, Issuer: s.Issuer}}
		m := boot(ctx, plugin.Environment{HomeDir: behind.homeOf("ann")})
		must(m.Call(ctx, "memory", saving("tea", "Green")))
		Eventually(sending).Should(BeClosed())
		Expect(m.Stop()).To(Succeed())
		Expect(index(ctx, fresh(ctx, "ann"))).To(And(ContainSubstring("city"), ContainSubstring("tea")))
	})

	It("is off unless it is set, or when the plugin is disabled", func(ctx context.Context) {
		for _, listed := range []config.PluginEntry{entry("memory", ""), {ID: "memory", Enabled: new(false), Config: []byte(`{"sync": true}`)}} {
			options := optionsWith(listed)
			options.HomeDir = s.homeOf("ann")
			a := start(ctx, options)
			a.say(ctx, "/call memory "+saving("tea", "Green"))
			Expect(a.Close(ctx)).To(Succeed())
			_, err := os.Stat(filepath.Join(options.DataDir, "memory", "notes.json"))
			Expect(err == nil).To(Equal(listed.IsEnabled()))
		}
		Expect(s.Requests.Load()).To(BeZero())
	})
})
