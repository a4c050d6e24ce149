package memory_test

import (
	"context"
	"encoding/json"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"

	"github.com/oharness/oharness-operator/cloud/wire"
	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/harness/plugin/plugintest"
	"github.com/oharness/oharness-operator/plugins/memory"
	"github.com/oharness/oharness-operator/test/cloudsite"
	. "github.com/oharness/oharness-operator/test/testbed"
)

// texts has the texts of notes, by name.
type texts = map[string]string

// withoutLineage answers as a gateway does that keeps no lineage.
func withoutLineage(gatewayURL string) http.Handler {
	gateway := httputil.NewSingleHostReverseProxy(Must(url.Parse(gatewayURL)))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		reply := httptest.NewRecorder()
		gateway.ServeHTTP(reply, r)
		var fields map[string]json.RawMessage
		_ = json.Unmarshal(reply.Body.Bytes(), &fields) // A request that was cut off has no reply.
		delete(fields, "lineage")
		w.WriteHeader(reply.Code)
		_ = json.NewEncoder(w).Encode(fields)
	})
}

var _ = Describe("Memory sync with a gateway that is restored", func() {
	var s *Site
	var memoryDir string
	var one, two plugin.Environment

	newHarness := func() plugin.Environment {
		log := slog.New(slog.NewTextHandler(s.Logs, nil))
		return plugin.Environment{HomeDir: s.HomeOf("ann"), DataDir: GinkgoT().TempDir(), Logger: log}
	}
	startSynced := func(ctx context.Context, env plugin.Environment) *plugintest.Running {
		m := plugintest.Start(GinkgoT(), memory.Plugin(), `{"sync": true}`, env)
		Eventually(func() string { return Must(m.Pages[0].Read(ctx)).Sections[1].Text }).Should(HavePrefix("In step"))
		return m
	}
	// run syncs, makes the calls, syncs again, and returns the harness's notes.
	run := func(ctx context.Context, env plugin.Environment, calls ...string) texts {
		m := startSynced(ctx, env)
		for _, call := range calls {
			Must(m.Call(ctx, "memory", call))
		}
		Expect(m.Stop()).To(Succeed())
		Expect(startSynced(ctx, env).Stop()).To(Succeed()) // A write that the stop cut off may have arrived since.
		var file struct{ Notes wire.Notes }
		Expect(json.Unmarshal([]byte(ReadFile(env.DataDir, "memory", "notes.json")), &file)).To(Succeed())
		all := texts{}
		for name, note := range file.Notes {
			all[name] = note.Text
		}
		return all
	}
	backUp := func() (restore func()) {
		path := Must(filepath.Glob(filepath.Join(memoryDir, "*.json")))[0]
		content := ReadFile(path)
		return func() { WriteFile(path, content) }
	}
	changes := []string{saveInput("tea", "Black"), saveInput("dog", "Rex"), deleteInput("city")}
	changed := texts{"tea": "Black", "dog": "Rex", "car": "Red", "job": "Cook"}
	first := []string{
		saveInput("tea", "Green"),
		saveInput("city", "Oslo"),
		saveInput("car", "Red"),
		saveInput("job", "Cook"),
	}

	BeforeEach(func(ctx context.Context) {
		dir := GinkgoT().TempDir()
		memoryDir = filepath.Join(dir, "memory")
		s = &Site{Site: Must(cloudsite.Start(dir, slog.New(slog.DiscardHandler))), Logs: gbytes.NewBuffer()}
		DeferCleanup(s.Close)
		one, two = newHarness(), newHarness()
		run(ctx, one, first...)
		run(ctx, two)
	})

	It("sends new notes, edits and deletions again, each time, and says so", func(ctx context.Context) {
		restore := backUp()
		run(ctx, one, changes...)
		Expect(s.Logs).NotTo(gbytes.Say("sent again"))
		for range 2 {
			restore()
			Expect(run(ctx, one)).To(Equal(changed))
			Expect(run(ctx, newHarness())).To(Equal(changed))
			Expect(s.Logs).To(gbytes.Say("sent again"))
		}
	})

	It("joins them with what another harness has written since the restore", func(ctx context.Context) {
		restore := backUp()
		run(ctx, one, changes...)
		restore()
		run(ctx, two, saveInput("cat", "Tom"))
		run(ctx, two, saveInput("car", "Blue"))
		run(ctx, two, deleteInput("job"))
		run(ctx, two, saveInput("cat", "Kit"))
		joined := texts{"tea": "Black", "dog": "Rex", "car": "Blue", "cat": "Kit"}
		Expect(run(ctx, one)).To(Equal(joined))
		Expect(run(ctx, two)).To(Equal(joined))
	})

	It("keeps both texts of a note that was edited before and after the restore", func(ctx context.Context) {
		restore := backUp()
		run(ctx, one, changes...)
		restore()
		run(ctx, two, saveInput("tea", "White"))
		Expect(run(ctx, one)).To(ContainElements("Black", "White"))
	})

	It("takes an older edit that another harness sends again for what it is", func(ctx context.Context) {
		restore := backUp()
		run(ctx, two, saveInput("tea", "White"))
		run(ctx, one, changes...)
		restore()
		run(ctx, two)
		Expect(run(ctx, one)).To(Equal(changed))
	})

	It("keeps the changes of a harness that began after the backup", func(ctx context.Context) {
		restore := backUp()
		run(ctx, two, saveInput("cat", "Tom"))
		late := newHarness()
		run(ctx, late, append(changes, deleteInput("cat"))...)
		restore()
		Expect(run(ctx, late)).To(Equal(changed))
	})

	It("fills a gateway that was emptied, also after a harness with older notes has", func(ctx context.Context) {
		run(ctx, one, changes...)
		Expect(os.RemoveAll(memoryDir)).To(Succeed())
		Expect(os.Mkdir(memoryDir, 0o700)).To(Succeed())
		run(ctx, two)
		Expect(run(ctx, one)).To(Equal(changed))
		Expect(run(ctx, two)).To(Equal(changed))
	})

	It("sends them at shutdown, if it had not noticed yet", func(ctx context.Context) {
		restore := backUp()
		run(ctx, one, changes...)
		m := startSynced(ctx, one)
		restore()
		Expect(m.Stop()).To(Succeed())
		Expect(run(ctx, newHarness())).To(Equal(changed))
	})

	It("keeps the notes of a file that has no revision", func(ctx context.Context) {
		restore := backUp()
		run(ctx, one, changes...)
		restore()
		var file struct {
			Version int        `json:"version"`
			Notes   wire.Notes `json:"notes"`
			Synced  struct {
				Owner string `json:"owner"`
				Store string `json:"store"`
				Base  texts  `json:"base"`
			} `json:"synced"`
		}
		path := filepath.Join(one.DataDir, "memory", "notes.json")
		Expect(json.Unmarshal([]byte(ReadFile(path)), &file)).To(Succeed())
		Expect(file.Version).To(Equal(1))
		WriteFile(path, string(Must(json.Marshal(file))))
		Expect(run(ctx, one)).To(And(HaveKeyWithValue("tea", "Black"), HaveKeyWithValue("dog", "Rex")))
	})

	It("follows a gateway without a lineage, and knows a revision that it has seen", func(ctx context.Context) {
		s = &Site{Site: &cloudsite.Site{URL: Serve(withoutLineage(s.URL)), Issuer: s.Issuer}, Logs: s.Logs}
		one, two = newHarness(), newHarness()
		run(ctx, two)
		restore := backUp()
		run(ctx, one, changes...)
		Expect(run(ctx, two)).To(Equal(changed))
		restore()
		Expect(run(ctx, one)).To(Equal(changed))
	})
})
