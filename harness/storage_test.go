package harness_test

import (
	"bytes"
	"context"
	"database/sql"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/client"
	"github.com/oharness/oharness-operator/harness/report"
)

func (r *rig) databaseFile() string { return filepath.Join(r.options.DataDir, "sessions.db") }

// execSQL runs statements on the database of a harness that is closed.
func (r *rig) execSQL(ctx context.Context, statements string) {
	GinkgoHelper()
	db, err := sql.Open("sqlite", r.databaseFile())
	Expect(err).NotTo(HaveOccurred())
	Expect(db.ExecContext(ctx, statements)).Error().NotTo(HaveOccurred())
	Expect(db.Close()).To(Succeed())
}

// storedBytes returns the database with its write-ahead log.
func (r *rig) storedBytes() []byte {
	data, err := os.ReadFile(r.databaseFile())
	r.g.ExpectWithOffset(1, err).NotTo(HaveOccurred())
	log, _ := os.ReadFile(r.databaseFile() + "-wal") // There may be none.
	return append(data, log...)
}

func containWarning(reason report.WarningReason) OmegaMatcher {
	return ContainElement(HaveField("Reason", reason))
}

func privateWord(i int) string { return fmt.Sprintf("private-%02d", i) }

// interleavedSessions fills sessions turn by turn, each with its own word, so that they share pages. It returns them
// with a seeded order in which to delete them.
func (r *rig) interleavedSessions(ctx context.Context) (sessions []string, order []int) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 12 {
		sessions = append(sessions, r.newSession(ctx))
	}
	for round := range 120 {
		i := round % len(sessions)
		r.session = sessions[i]
		r.turn(ctx, strings.Repeat(privateWord(i), 1+random.IntN(1<<random.IntN(12))))
	}
	return sessions, random.Perm(len(sessions))
}

func TestALargeDatabaseIsSweptSoonAfterADeletionOrARestart(t *testing.T) {
	onFakeClock(t, func(ctx context.Context, g Gomega, r *rig, _ func()) {
		r.start(ctx)
		for range 10 {
			r.session = r.newSession(ctx)
			r.turn(ctx, strings.Repeat("a", 300_000))
		}
		sessions, order := r.interleavedSessions(ctx)
		for n, i := range order {
			g.Expect(r.DeleteSession(ctx, sessions[i])).To(Succeed())
			if n%2 == 0 {
				g.Expect(r.Close(ctx)).To(Succeed())
				r.start(ctx)
			}
			time.Sleep(time.Minute + time.Second)
			g.Expect(bytes.Contains(r.storedBytes(), []byte(privateWord(i)))).To(BeFalse(), privateWord(i))
		}
		g.Expect(r.Report().Warnings).NotTo(containWarning(report.WarningStorageDamaged))
	})
}

var _ = Describe("Deleting a session", func() {
	It("leaves none of its text in the files, and gives its space back", func(ctx context.Context) {
		r := newRig().start(ctx)
		sessions, order := r.interleavedSessions(ctx)
		Expect(len(r.storedBytes())).To(BeNumerically(">", 1<<20))

		for _, i := range order {
			r.session = sessions[i]
			Expect(r.events(ctx, 10)).To(HaveLen(30))
			Expect(r.DeleteSession(ctx, sessions[i])).To(Succeed())
			Expect(bytes.Contains(r.storedBytes(), []byte(privateWord(i)))).To(BeFalse(), privateWord(i))
		}
		Expect(len(r.storedBytes())).To(BeNumerically("<", 128<<10))
	})

	It("gives space back also in a database that was made unable to shrink", func(ctx context.Context) {
		r := newRig().start(ctx)
		r.turn(ctx, strings.Repeat("a", 300_000))
		large := r.session
		r.session = r.newSession(ctx)
		r.turn(ctx, "kept")
		Expect(r.Close(ctx)).To(Succeed())
		r.execSQL(ctx, `PRAGMA auto_vacuum = NONE; VACUUM`)

		Expect(r.start(ctx).DeleteSession(ctx, large)).To(Succeed())

		Expect(len(r.storedBytes())).To(BeNumerically("<", 128<<10))
		Expect(r.events(ctx, 1)[0].Text).To(Equal("kept"))
		Expect(os.Stat(r.databaseFile())).To(HaveField("Mode()", os.FileMode(0o600)))
	})

	It("is finished at the next start if a crash cut it short", func(ctx context.Context) {
		r := newRig().start(ctx)
		r.turn(ctx, secret)
		Expect(r.Close(ctx)).To(Succeed())
		r.execSQL(ctx,
			`PRAGMA secure_delete = ON; UPDATE sessions SET id = 'deleted:' || number, title = '', last_seq = 0`)

		Expect(r.start(ctx).Sessions(ctx, "")).To(HaveField("Items", BeEmpty()))
		Expect(bytes.Contains(r.storedBytes(), []byte(secret))).To(BeFalse())
	})
})

var _ = Describe("A damaged database", func() {
	It("is named as the cause, logged once, and reported", func(ctx context.Context) {
		r := newRig().start(ctx)
		r.turn(ctx, "hi")
		Expect(r.Close(ctx)).To(Succeed())
		r.execSQL(ctx, `PRAGMA auto_vacuum = NONE; VACUUM`) // The second page is now the table of sessions.
		data := r.storedBytes()
		copy(data[4096:], bytes.Repeat([]byte{0xAB}, 4096))
		Expect(os.WriteFile(r.databaseFile(), data, 0o600)).To(Succeed())

		s := serve(r.start(ctx))

		Expect(r.Report().Warnings).To(containWarning(report.WarningStorageDamaged))
		for range 3 {
			refusal := decode[api.ErrorReply](s.get(ctx, "/v1/sessions"), http.StatusInternalServerError).Error
			Expect(refusal.Message).To(And(ContainSubstring("damaged"), Not(ContainSubstring("space"))))
		}
		Expect(strings.Count(r.logged(), "the session database failed")).To(Equal(1))
		Expect(r.logged()).To(And(ContainSubstring("malformed"), ContainSubstring("stack=")))
	})

	DescribeTable("gives the events before a damaged one, and then an error", func(ctx context.Context, damage string) {
		r := newRig().start(ctx)
		r.turn(ctx, "hi")
		Expect(r.Close(ctx)).To(Succeed())
		r.execSQL(ctx, damage+` WHERE seq = 2`)
		s := serve(r.start(ctx))
		c := &client.Client{URL: s.URL, Token: token, HTTP: s.Client()}
		damaged := And(
			haveCode(api.CodeStorageFailed), MatchError(ContainSubstring("event 2 of this session is damaged")),
		)

		var ids []string
		var failure error
		for event, err := range c.Events(ctx, r.session, "") {
			ids = append(ids, event.ID)
			failure = err
		}
		Expect(ids).To(Equal([]string{"1", ""}))
		Expect(failure).To(damaged)
		Expect(s.get(ctx, "/v1/sessions/"+r.session+"/events?cursor=1").status).
			To(Equal(http.StatusInternalServerError))
		Expect(c.History(ctx, r.session, "")).To(And(HaveField("Items", HaveLen(1)), HaveField("Next", "1")))
		Expect(c.History(ctx, r.session, "1")).Error().To(damaged)
		Expect(strings.Count(r.logged(), "the session database failed")).To(Equal(1))
		Expect(r.logged()).NotTo(ContainSubstring(secret))

		Expect(r.Report().Warnings).To(containWarning(report.WarningStorageDamaged))
		Expect(r.DeleteSession(ctx, r.session)).To(Succeed())
		Expect(r.Report().Warnings).NotTo(containWarning(report.WarningStorageDamaged))
	},
		Entry("that is no JSON", `UPDATE events SET record = '{`+secret+`'`),
		Entry("that is large and no JSON", `UPDATE events SET record = hex(zeroblob(100000))`),
		Entry("that lacks a part", `UPDATE events SET record = '{"type": "turn_ended"}'`),
		Entry("that is missing", `DELETE FROM events`),
	)
})
