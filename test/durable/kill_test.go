package durable_test

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"strconv"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"golang.org/x/sync/errgroup"

	"github.com/oharness/oharness-operator/harness/api"
	. "github.com/oharness/oharness-operator/test/testbed"
)

const (
	sessions = 4
	// A process is killed at one of its first maxPoints points, or up to maxDelay after it.
	maxPoints = 50
	maxDelay  = 3 * time.Millisecond
)

// killer lets the steps of all sessions pass one point at a time, and kills the harness at those that its seed picks.
type killer struct {
	random  *rand.Rand
	arrived chan heldPoint
	// finished is closed after the last kill. From then on nothing is held up.
	finished chan struct{}
	kills    map[pointKind]int
}

type heldPoint struct {
	point
	released chan struct{}
}

func (k *killer) reach(ctx context.Context, at point) {
	held := heldPoint{at, make(chan struct{})}
	select {
	case k.arrived <- held:
		<-held.released
	case <-k.finished:
	case <-ctx.Done():
	}
}

// next waits for a point. ctx ends when a user has met a fault.
func (k *killer) next(ctx context.Context) heldPoint {
	select {
	case held := <-k.arrived:
		return held
	case <-ctx.Done():
		Fail(context.Cause(ctx).Error())
	case <-time.After(time.Minute):
		Fail("no turn makes progress")
	}
	return heldPoint{}
}

func (k *killer) killAtNextPick(ctx context.Context, a *agent) {
	for range k.random.IntN(maxPoints) {
		close(k.next(ctx).released)
	}
	held := k.next(ctx)
	k.kills[held.kind]++
	if k.random.IntN(2) == 0 {
		defer close(held.released)
	} else { // This reaches the moments between two points, such as the middle of a commit.
		close(held.released)
		time.Sleep(time.Duration(k.random.Int64N(int64(maxDelay))))
	}
	a.kill()
}

func numberFromEnv(name, fallback string) uint64 {
	GinkgoHelper()
	return Must(strconv.ParseUint(cmp.Or(os.Getenv(name), fallback), 10, 64))
}

// The seed fixes the scripts and the picks. How the sessions interleave is up to the scheduler.
var _ = It("SIGKILL at any point loses no turn and repeats no side effect", func(ctx context.Context) {
	kills, seed := numberFromEnv("KILL_POINTS", "100"), numberFromEnv("KILL_SEED", "1")
	k := &killer{
		random:  rand.New(rand.NewPCG(seed, sessions)),
		arrived: make(chan heldPoint), finished: make(chan struct{}), kills: map[pointKind]int{},
	}
	a := startAgent(k.reach)

	usersCtx, stopUsers := context.WithCancelCause(ctx)
	working, usersCtx := errgroup.WithContext(usersCtx)
	DeferCleanup(func() {
		stopUsers(nil)
		_ = working.Wait() // The spec has reported the error.
	})
	var users []*user
	for i := range uint64(sessions) {
		model := []string{"openai/small", "anthropic/small"}[i%2]
		session := Must(a.EnsureSession(ctx, fmt.Sprint("s", i), api.SessionSettings{Model: &model}))
		u := newUser(a, session.ID, rand.New(rand.NewPCG(seed, i)))
		users = append(users, u)
		working.Go(func() error { return u.workUntil(usersCtx, k.finished) })
	}
	for range kills {
		k.killAtNextPick(usersCtx, a)
		a.start()
	}
	close(k.finished)
	deadline := time.AfterFunc(time.Minute, func() { stopUsers(nil) })
	defer deadline.Stop()
	Expect(working.Wait()).To(Succeed(), "every accepted turn ends")

	Expect(a.Interactions(ctx)).To(BeEmpty())
	seen := tally{}
	for _, u := range users {
		u.checkLog(a.events(ctx, u.sessionID), seen)
	}
	AddReportEntry("kills", k.kills)
	AddReportEntry("seen", seen)
	AddReportEntry("model requests", len(a.model.Requests()))
	for _, what := range []string{
		"completed turns", "resumes", "compactions", "subagents resumed", "approvals allowed", "approvals denied",
		"side effects", "side effects of unknown outcome", "reads run again",
	} {
		Expect(seen).To(HaveKey(what), "the run is too short to show anything")
	}
})
