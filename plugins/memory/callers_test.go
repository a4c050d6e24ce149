package memory_test

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"

	"github.com/oharness/oharness-operator/cloud/wire"
	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/harness/plugin/plugintest"
	"github.com/oharness/oharness-operator/plugins/memory"
	"github.com/oharness/oharness-operator/test/cloudsite"
	"github.com/oharness/oharness-operator/test/fakemodel"
	. "github.com/oharness/oharness-operator/test/testbed"
)

func as(ctx context.Context, name string) context.Context {
	return plugin.WithCaller(ctx, plugin.Caller{Name: name})
}

func callSave(name, text string) string { return "/call memory " + saveInput(name, text) }

// titlesOnPage returns the names of the notes that the page Memory shows.
func titlesOnPage(ctx context.Context, m Member) (titles []string) {
	for _, section := range Must(m.Page(ctx, "memory")).View.Sections {
		if len(section.Forms) == 2 {
			titles = append(titles, section.Title)
		}
	}
	return titles
}

var _ = Describe("The memory of a team", func() {
	It("is each caller's own in tool, page and prompt, and what was there is the token's", func(ctx context.Context) {
		model := &fakemodel.Server{}
		options := OptionsWith(PluginEntry("model-openai", `{"baseURL": "`+Serve(model)+`"}`))
		before := StartAgent(ctx, options)
		before.Say(ctx, callSave("old", "Text"))
		Expect(before.Close(ctx)).To(Succeed())
		stored := ReadFile(options.DataDir, "memory", "notes.json")

		options.Settings.Model = "openai/fake"
		team := StartTeam(ctx, options)
		ann, bob := team.Member("ann"), team.Member("bob")
		ann.Say(ctx, callSave("tea", "Green"))
		add := api.PageAction{
			Action: "add",
			Values: map[string]string{"name": "city", "description": "Home", "text": "Oslo"},
		}
		Must(bob.ActOnPage(ctx, "memory", add))
		Expect(bob.Say(ctx, "/call memory "+readInput("tea"))).To(ContainSubstring(`there is no memory "tea"`))
		Expect(model.Requests()[len(model.Requests())-1]).
			To(And(ContainSubstring("- city: Home"), Not(ContainSubstring("About"))))
		Expect(
			bob.ActOnPage(ctx, "memory", api.PageAction{Action: "delete", Values: map[string]string{"name": "old"}}),
		).
			Error().
			To(MatchError(ContainSubstring("there is no memory")))

		Expect(titlesOnPage(ctx, ann)).To(ConsistOf("tea"))
		Expect(titlesOnPage(ctx, bob)).To(ConsistOf("city"))
		Expect(titlesOnPage(ctx, team.TokenHolder())).To(ConsistOf("old"))
		Expect(ReadFile(options.DataDir, "memory", "notes.json")).To(Equal(stored))
	})

	It("is pooled with shared: true", func(ctx context.Context) {
		team := StartTeam(ctx, OptionsWith(PluginEntry("memory", `{"shared": true}`)))
		team.Member("ann").Say(ctx, callSave("tea", "Green"))
		Expect(team.Member("bob").Say(ctx, "/call memory "+readInput("tea"))).To(Equal("Green"))
		Expect(titlesOnPage(ctx, team.TokenHolder())).To(ConsistOf("tea"))
	})

	DescribeTable("names the switch that is neither true nor false", func(field string) {
		logs := gbytes.NewBuffer()
		_, err := memory.Plugin().Configure([]byte(`{"`+field+`": "maybe"}`), slog.New(slog.NewTextHandler(logs, nil)))
		Expect(err).To(HaveOccurred())
		Expect(logs).To(gbytes.Say("field=" + field + " "))
	}, Entry(nil, "sync"), Entry(nil, "shared"))

	It("loses none of the notes that one person saves at once", func(ctx context.Context) {
		m := plugintest.Start(GinkgoT(), memory.Plugin(), "", plugin.Environment{})
		ctx = as(ctx, "user:ann")
		var savers sync.WaitGroup
		for i := range 20 {
			savers.Go(func() {
				defer GinkgoRecover()
				Must(m.Call(ctx, "memory", saveInput(fmt.Sprint("note", i), "Text")))
			})
		}
		savers.Wait()
		Expect(strings.Count(Must(m.PromptSources[0](ctx, plugin.PromptRequest{})), "\n- note")).To(Equal(20))
	})

	It("keeps a damaged file as it is, and its owner's turns running", func(ctx context.Context) {
		options := OptionsWith()
		path := filepath.Join(
			options.DataDir,
			fmt.Sprintf("callers/%x/memory/notes.json", sha256.Sum256([]byte("key:ann"))),
		)
		WriteFile(path, "{half")
		team := StartTeam(ctx, options)
		Expect(team.Member("ann").Say(ctx, callSave("tea", "Green"))).
			To(And(ContainSubstring("cannot be read"), Not(ContainSubstring(options.DataDir))))
		Expect(ReadFile(path)).To(Equal("{half"))
		Expect(team.Member("bob").Say(ctx, callSave("tea", "Green"))).To(Equal("Saved."))
	})
})

var _ = Describe("The memory sync of a team", func() {
	var s *Site
	BeforeEach(func() { s = StartSite("agent") })

	startTeam := func(ctx context.Context, settings string) Team {
		options := OptionsWith(PluginEntry("memory", settings))
		options.HomeDir = s.HomeOf("agent")
		return StartTeam(ctx, options)
	}
	start := func(env plugin.Environment) *plugintest.Running {
		return plugintest.Start(GinkgoT(), memory.Plugin(), `{"sync": true}`, env)
	}
	syncStatus := func(ctx context.Context, m *plugintest.Running) string {
		return Must(m.Pages[0].Read(ctx)).Sections[1].Text
	}
	atGateway := func(ctx context.Context, name string) string {
		address := s.URL + wire.PersonPath(wire.PathMemoryGet)
		request := Must(http.NewRequestWithContext(ctx, http.MethodPost, address, strings.NewReader("{}")))
		request.Header.Set("Authorization", "Bearer "+s.Issuer.Token("agent", nil))
		request.Header.Set(wire.PersonHeader, url.PathEscape(name))
		response := Must(http.DefaultClient.Do(request))
		defer response.Body.Close()
		return string(Must(io.ReadAll(response.Body)))
	}
	// homeBehind returns a home whose requests to the gateway pass through before.
	homeBehind := func(before func(*http.Request)) string {
		gateway := httputil.NewSingleHostReverseProxy(Must(url.Parse(s.URL)))
		front := Serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			before(r)
			gateway.ServeHTTP(w, r)
		}))
		return (&Site{Site: &cloudsite.Site{URL: front, Issuer: s.Issuer}}).HomeOf("agent")
	}
	// stall holds a request until its sender gives up.
	stall := func(r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		<-r.Context().Done()
		panic(http.ErrAbortHandler)
	}

	It("gives each caller their notes back on a new volume", func(ctx context.Context) {
		first := startTeam(ctx, `{"sync": true}`)
		first.Member("ann").Say(ctx, callSave("tea", "Green"))
		first.TokenHolder().Say(ctx, callSave("city", "Oslo"))
		Expect(first.Close(ctx)).To(Succeed())

		second := startTeam(ctx, `{"sync": true}`)
		Eventually(titlesOnPage).WithArguments(ctx, second.Member("ann")).Should(ConsistOf("tea"))
		Eventually(titlesOnPage).WithArguments(ctx, second.TokenHolder()).Should(ConsistOf("city"))
		Expect(titlesOnPage(ctx, second.Member("bob"))).To(BeEmpty())
	})

	It("keeps pooled notes as the login's own", func(ctx context.Context) {
		pooled := startTeam(ctx, `{"sync": true, "shared": true}`)
		pooled.Member("ann").Say(ctx, callSave("tea", "Green"))
		Expect(pooled.Close(ctx)).To(Succeed())
		Expect(atGateway(ctx, "key:ann")).NotTo(ContainSubstring("Green"))
		Eventually(
			titlesOnPage,
		).WithArguments(ctx, startTeam(ctx, `{"sync": true}`).TokenHolder()).
			Should(ConsistOf("tea"))
	})

	It("keeps apart names that a path or a header would confuse", func(ctx context.Context) {
		names := []string{"user:ann", "user:Ann", "user:ann ", "user:ann/", "user:x/../ann", "user:%61nn", "user:änn"}
		m := start(plugin.Environment{HomeDir: s.HomeOf("agent")})
		for i, name := range names {
			Must(m.Call(as(ctx, name), "memory", saveInput(fmt.Sprint("note", i), "Text")))
		}
		for i, name := range names {
			Eventually(atGateway).WithArguments(ctx, name).
				Should(ContainSubstring(`"notes":{"note%[1]d":{"description":"About note%[1]d","text":"Text"}}`, i))
		}
	})

	It("says on the page how the gateway stands now, and not how it stood at the last sync", func(ctx context.Context) {
		m := start(plugin.Environment{HomeDir: s.HomeOf("agent")})
		for _, caller := range []context.Context{ctx, as(ctx, "user:ann")} {
			Eventually(syncStatus).WithArguments(caller, m).Should(HavePrefix("In step"))
			s.Down.Store(true)
			Expect(syncStatus(caller, m)).To(HavePrefix("Not in step"))
			s.Down.Store(false)
		}
	})

	It("tries again by itself when the gateway is back", func(ctx context.Context) {
		s.Down.Store(true)
		m := start(plugin.Environment{HomeDir: s.HomeOf("agent")})
		Must(m.Call(as(ctx, "user:ann"), "memory", saveInput("tea", "Green")))
		Eventually(syncStatus).WithArguments(as(ctx, "user:ann"), m).Should(HavePrefix("Not in step"))
		s.Down.Store(false)
		Eventually(atGateway).WithArguments(ctx, "user:ann").Should(ContainSubstring("Green"))
	})

	It("sends what an earlier process could not, without waiting for the person", func(ctx context.Context) {
		s.Down.Store(true)
		m := start(plugin.Environment{HomeDir: s.HomeOf("agent")})
		Must(m.Call(as(ctx, "user:ann"), "memory", saveInput("tea", "Green")))
		Expect(m.Stop()).To(Succeed())
		s.Down.Store(false)
		start(m.Environment)
		Eventually(atGateway).WithArguments(ctx, "user:ann").Should(ContainSubstring("Green"))
	})

	It("sends at shutdown the change whose request that cuts off", func(ctx context.Context) {
		var puts atomic.Int32
		m := start(plugin.Environment{HomeDir: homeBehind(func(r *http.Request) {
			if r.URL.Path == wire.PersonPath(wire.PathMemoryPut) && puts.Add(1) == 1 {
				stall(r)
			}
		})})
		Must(m.Call(as(ctx, "user:ann"), "memory", saveInput("tea", "Green")))
		Eventually(puts.Load).Should(BeEquivalentTo(1))
		Expect(m.Stop()).To(Succeed())
		Expect(atGateway(ctx, "user:ann")).To(ContainSubstring("Green"))
	})

	It("sends a person's notes to another login only when they choose that", func(ctx context.Context) {
		ann, bob := as(ctx, "user:ann"), as(ctx, "user:bob")
		m := start(plugin.Environment{HomeDir: StartSite("agent").HomeOf("agent")})
		for _, caller := range []context.Context{ann, bob} {
			Must(m.Call(caller, "memory", saveInput("tea", "Green")))
		}
		Expect(m.Stop()).To(Succeed())
		m.HomeDir = s.HomeOf("agent")
		m = start(m.Environment)
		Expect(m.Pages[0].Act(bob, plugin.PageAction{Name: "rejoin"})).To(Succeed())
		Eventually(atGateway).WithArguments(ctx, "user:bob").Should(ContainSubstring("Green"))
		Eventually(syncStatus).WithArguments(ann, m).Should(ContainSubstring("another login"))
		Expect(atGateway(ctx, "user:ann")).NotTo(ContainSubstring("Green"))
	})

	It("holds neither goroutines nor notes for each of 1,000 callers", func(ctx context.Context) {
		const callers = 1000
		heapBytes := func() int {
			var stats runtime.MemStats
			runtime.GC()
			runtime.ReadMemStats(&stats)
			return int(stats.HeapAlloc)
		}
		m := start(plugin.Environment{HomeDir: homeBehind(stall)})
		goroutines, heap := runtime.NumGoroutine(), heapBytes()
		for i := range callers {
			Must(
				m.Call(
					as(ctx, fmt.Sprint("user:", i)),
					"memory",
					saveInput("long", strings.Repeat("a", wire.MaxNoteBytes)),
				),
			)
		}
		goroutines = runtime.NumGoroutine() - goroutines
		heap = heapBytes() - heap
		AddReportEntry(
			"growth",
			fmt.Sprintf("%d goroutines, %d bytes", goroutines, heap),
			ReportEntryVisibilityFailureOrVerbose,
		)
		Expect(goroutines).To(BeNumerically("<", callers/10))
		Expect(heap).To(BeNumerically("<", callers*wire.MaxNoteBytes/4))
	})
})
