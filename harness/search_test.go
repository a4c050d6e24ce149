package harness_test

import (
	"context"
	"database/sql"
	"net/http"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/harness/api"
)

// say starts a session with one turn, and returns its id.
func (m member) say(ctx context.Context, text string) string {
	GinkgoHelper()
	session := m.newSession(ctx)
	m.sayIn(ctx, path.Base(session), text)
	return path.Base(session)
}

func (m member) sayIn(ctx context.Context, id, text string) {
	GinkgoHelper()
	reply := m.do(ctx, http.MethodPost, "/v1/sessions/"+id+"/turns", turnBody(text))
	Expect(decode[api.Turn](reply, http.StatusOK).State).To(Equal(api.TurnCompleted))
}

func (m member) search(ctx context.Context, text string) []api.Session {
	GinkgoHelper()
	return m.sessions(ctx, "?q="+url.QueryEscape(text))
}

// pagedIDs reads a list one session at a time.
func (m member) pagedIDs(ctx context.Context, query string) (ids []string) {
	GinkgoHelper()
	for cursor := ""; ; {
		reply := m.get(ctx, "/v1/sessions?limit=1&cursor="+cursor+"&"+query)
		page := decode[api.List[api.Session]](reply, http.StatusOK)
		Expect(page.Items).To(HaveLen(1))
		ids = append(ids, page.Items[0].ID)
		if page.Next == "" {
			return ids
		}
		cursor = page.Next
	}
}

func beSessions(ids ...string) OmegaMatcher {
	var each []any
	for _, id := range ids {
		each = append(each, HaveField("ID", id))
	}
	return ConsistOf(each...)
}

func (r *rig) indexFile() string { return filepath.Join(r.options.DataDir, "search.db") }

// indexedTokens returns all that the search index can find, as its file has them.
func (r *rig) indexedTokens(ctx context.Context) (tokens []string) {
	GinkgoHelper()
	db, err := sql.Open("sqlite", r.indexFile())
	Expect(err).NotTo(HaveOccurred())
	defer db.Close()
	var all string
	Expect(db.QueryRowContext(ctx, `CREATE VIRTUAL TABLE temp.known USING fts5vocab (main, tokens, row);
		SELECT coalesce(group_concat(term, ' '), '') FROM known`).Scan(&all)).To(Succeed())
	return strings.Fields(all)
}

var _ = Describe("Searching sessions", func() {
	It("finds words by their beginnings, whatever their case, accents or script", func(ctx context.Context) {
		t := newTeam().start(ctx)
		me := t.as("owner")
		french := me.say(ctx, "Hello\nThe Café on Große Straße serves crème brûlée in Łódź, ΟΔΌΣ and Москва")
		asian := me.say(ctx, "Hello\n東京都のデータベースを再起動 데이터베이스를 กรุงเทพมหานคร k8s集群")
		syntax := me.say(ctx, "Hello\n"+`NOT near "quoted" a-b_c 100% pneumonoultramicroscopic`)
		Expect(t.indexFile()).NotTo(BeAnExistingFile())

		for id, queries := range map[string][]string{
			french: {"cafe", "CAFÉ", "cafe\u0301", "bru", "grosse STRASSE", "lodz", "οδος", "МОСК", " creme, hello! "},
			asian:  {"東京", "京都", "都", "データベース", "再起動", "데이터", "เทพ", "k8s", "集群"},
			syntax: {"NOT", `"quoted`, "NEAR(a b)", "c*", "100%", "pneumonoultramic", "pneumonoultramicroscopic"},
		} {
			for _, query := range queries {
				Expect(me.search(ctx, query)).To(ContainElement(HaveField("ID", id)), query)
			}
		}
		for _, query := range []string{"afe", "cafe 東京", "cafe OR quoted", "都京", "*", `"`, "list:cafe", "\x00\xff"} {
			Expect(me.search(ctx, query)).To(BeEmpty(), query)
		}
		Expect(me.search(ctx, " ")).To(HaveLen(3))
		tooLong := "q=" + strings.Repeat("a", 257)
		for _, query := range []string{tooLong, "q=a&order=created", "order=old", "q=a&cursor=x"} {
			Expect(me.get(ctx, "/v1/sessions?"+query)).To(beRefused(http.StatusBadRequest, api.CodeInvalidRequest))
		}
	})

	It("follows turns and renamings, pages in the order of use, and quotes what it found", func(ctx context.Context) {
		t := newTeam().start(ctx)
		me := t.as("owner")
		first, second, third := me.say(ctx, "shared one"), me.say(ctx, "shared two"), me.say(ctx, "shared three")
		Expect(me.pagedIDs(ctx, "q=shared")).To(Equal([]string{third, second, first}))

		me.sayIn(ctx, first, strings.Repeat("filler ", 100)+"the <b>needle</b>\n\nlies here"+strings.Repeat(" so", 100))
		Expect(me.pagedIDs(ctx, "q=shared")).To(Equal([]string{first, third, second}))
		Expect(me.pagedIDs(ctx, "order=recent")).To(Equal([]string{first, third, second}))
		Expect(me.pagedIDs(ctx, "")).To(Equal([]string{third, second, first}))
		Expect(me.search(ctx, "needle one")).To(ConsistOf(HaveField("Snippet",
			MatchRegexp(`^…filler filler the <b>needle</b> lies here( so)+ ?s?…$`))))

		for _, title := range []string{"Quarterly report", "Yearly report"} {
			me.do(ctx, http.MethodPatch, "/v1/sessions/"+second, `{"title": "`+title+`"}`)
			Expect(me.search(ctx, title)).To(ConsistOf(HaveField("Snippet", title)))
		}
		Expect(me.search(ctx, "quarterly")).To(BeEmpty())

		t.restart(ctx)
		me.sayIn(ctx, third, "afterwards")
		Expect(me.search(ctx, "afterwards three")).To(beSessions(third))
		Expect(t.logged()).NotTo(ContainSubstring("search index"))
	})

	It("shows a caller only the sessions that they may list", func(ctx context.Context) {
		t := newTeam().start(ctx)
		others := t.as("other").say(ctx, "private plans")
		waiting, _ := t.as("owner").ask(ctx, "send")
		owners := path.Base(waiting)

		Expect(t.as("owner").search(ctx, "private")).To(beSessions(owners))
		Expect(t.as("admin").search(ctx, "private")).To(beSessions(owners, others))
		Expect(t.as("admin").sessions(ctx, "?q=private&owner=key:other")).To(beSessions(others))
		Expect(t.as("owner").search(ctx, "plans")).To(BeEmpty())
		Expect(t.as("approver").search(ctx, "private")).To(BeEmpty())
		Expect(t.as("owner").sessions(ctx, "?order=recent")).To(beSessions(owners))
		Expect(t.as("owner").get(ctx, "/v1/sessions?q=plans&owner=key:other")).To(beForbidden())
	})

	It("wipes a deleted session from its index, and builds one anew that is damaged", func(ctx context.Context) {
		t := newTeam().start(ctx)
		me := t.as("owner")
		kept := me.say(ctx, "kept")
		Expect(me.search(ctx, "kept")).To(beSessions(kept))
		before := t.indexedTokens(ctx)
		deleted := me.say(ctx, "xylophone")
		Expect(me.search(ctx, "xylophone")).To(beSessions(deleted))
		me.sayIn(ctx, deleted, "zeppelin")
		Expect(me.search(ctx, "zeppelin")).To(beSessions(deleted))
		with := t.indexedTokens(ctx)
		Expect(len(with)).To(BeNumerically(">", len(before)))

		Expect(me.do(ctx, http.MethodDelete, "/v1/sessions/"+deleted, "").status).To(Equal(http.StatusNoContent))
		Expect(t.indexedTokens(ctx)).To(Equal(before))
		file, err := os.ReadFile(t.indexFile())
		Expect(err).NotTo(HaveOccurred())
		for _, token := range with {
			if !slices.Contains(before, token) {
				Expect(strings.Contains(string(file), token[2:])).To(BeFalse(), token) // FTS5 shares their beginnings.
			}
		}
		Expect(me.search(ctx, "xylophone")).To(BeEmpty())

		writeFile(t.options.DataDir, "search.db", strings.Repeat("damage", 10_000))
		Expect(me.search(ctx, "kept")).To(beSessions(kept))
		Expect(t.logged()).To(ContainSubstring("the search index is removed"))
	})
})
