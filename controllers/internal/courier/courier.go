// Package courier makes the requests of runs in the background, so that an agent that hangs holds up no reconcile and
// no other agent's runs.
package courier

import (
	"context"
	"net"
	"net/http"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"

	v1 "github.com/oharness/oharness-operator/api/v1"
	"github.com/oharness/oharness-operator/controllers/internal/runs"
)

// orphanPeriod is how often the turn of a deleted run is looked after.
const orphanPeriod = 2 * time.Second

// DialFunc connects to a pod's address.
type DialFunc func(ctx context.Context, network, address string) (net.Conn, error)

// Courier has at most one request under way for each run, and keeps what the replies have said.
type Courier struct {
	transport *http.Transport
	replied   func(context.Context, types.NamespacedName)
	running   sync.WaitGroup
	// lifetime ends with Close. A reply that nobody takes any more must not hold that up.
	lifetime context.Context //nolint:containedctx // It belongs to no single request.
	end      context.CancelFunc

	mu      sync.Mutex
	errands map[types.NamespacedName]*errand
	agents  map[runs.Endpoint]*agent
	// orphans ends the cancelling of each deleted run's turn.
	orphans map[types.UID]context.CancelFunc
}

// errand is what goes on for one run.
type errand struct {
	uid   types.UID
	agent runs.Agent
	heard runs.Heard
	// call is nil while no request is under way.
	call *call
}

type call struct {
	request  runs.Request
	endpoint runs.Endpoint
	stop     context.CancelFunc
}

// New returns a courier that calls replied when more is known of a run. A nil dial is the network's.
func New(dial DialFunc, replied func(context.Context, types.NamespacedName)) *Courier {
	lifetime, end := context.WithCancel(context.Background())
	return &Courier{
		transport: newTransport(dial), replied: replied, lifetime: lifetime, end: end,
		errands: map[types.NamespacedName]*errand{}, agents: map[runs.Endpoint]*agent{},
		orphans: map[types.UID]context.CancelFunc{},
	}
}

func keyOf(run *v1.HarnessRun) types.NamespacedName {
	return types.NamespacedName{Namespace: run.Namespace, Name: run.Name}
}

// Heard returns what is known of a run, whose agent is now as given. It comes before Marked and Ask.
func (c *Courier) Heard(run *v1.HarnessRun, agent runs.Agent) runs.Heard {
	c.mu.Lock()
	defer c.mu.Unlock()
	e := c.errands[keyOf(run)]
	if e == nil || e.uid != run.UID {
		e.stopCall()
		e = &errand{uid: run.UID, heard: runs.Heard{Since: time.Now()}}
		c.errands[keyOf(run)] = e
	}
	if e.agent != agent {
		e.agent = agent
		e.heard = e.heard.WithoutFailure()
	}
	return e.heard
}

// Marked notes that the run's mark was written.
func (c *Courier) Marked(run *v1.HarnessRun) {
	c.mu.Lock()
	defer c.mu.Unlock()
	e := c.errands[keyOf(run)]
	e.stopCall()
	e.heard = e.heard.Marked(time.Now())
}

// Ask starts a request in place of any other. It does nothing if that request is under way, or if more is known than
// when it was chosen, for the reply that told it brings another decision. The run must not be changed afterwards.
func (c *Courier) Ask(ctx context.Context, run *v1.HarnessRun, request runs.Request, known runs.Heard) {
	c.mu.Lock()
	defer c.mu.Unlock()
	e := c.errands[keyOf(run)]
	if e.heard != known || e.call != nil && e.call.request == request && e.call.endpoint == e.agent.Endpoint {
		return
	}
	e.stopCall()
	ctx, stop := context.WithCancel(context.WithoutCancel(ctx))
	own := &call{request: request, endpoint: e.agent.Endpoint, stop: stop}
	e.call = own
	e.heard.Sending = request == runs.Submit
	c.running.Go(func() {
		defer stop()
		reply := c.send(ctx, own.endpoint, run, request, known)
		if c.record(e, own, run, reply) {
			c.replied(c.lifetime, keyOf(run))
		}
	})
}

// record keeps a reply, unless its call was replaced.
func (c *Courier) record(e *errand, own *call, run *v1.HarnessRun, reply runs.Reply) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if e.call != own {
		return false
	}
	e.call = nil
	e.heard = e.heard.After(own.request, reply, run, time.Now())
	return true
}

func (c *Courier) send(
	ctx context.Context, endpoint runs.Endpoint, run *v1.HarnessRun, request runs.Request, known runs.Heard,
) runs.Reply {
	a := c.retain(endpoint)
	defer c.release(a)
	return turnOf(a, run).request(ctx, request, known)
}

func (c *Courier) retain(endpoint runs.Endpoint) *agent {
	c.mu.Lock()
	defer c.mu.Unlock()
	a := c.agents[endpoint]
	if a == nil {
		a = newAgent(endpoint, c.transport)
		c.agents[endpoint] = a
	}
	a.users++
	return a
}

func (c *Courier) release(a *agent) {
	c.mu.Lock()
	defer c.mu.Unlock()
	a.users--
	if a.users == 0 {
		delete(c.agents, a.endpoint)
	}
}

// CancelLater cancels the turn of a run that is gone, as soon as its agent answers. It ends sooner only with the
// Harness or with this process.
func (c *Courier) CancelLater(ctx context.Context, run *v1.HarnessRun, locate func(context.Context) runs.Agent) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.orphans[run.UID] != nil {
		return
	}
	ctx, stop := context.WithCancel(context.WithoutCancel(ctx))
	c.orphans[run.UID] = stop
	c.running.Go(func() {
		defer stop()
		for sleep(ctx, orphanPeriod) {
			if c.cancelOrphan(ctx, run, locate(ctx)) {
				break
			}
		}
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.orphans, run.UID)
	})
}

func (c *Courier) cancelOrphan(ctx context.Context, run *v1.HarnessRun, agent runs.Agent) (done bool) {
	if agent.Obstacle != (runs.Cause{}) {
		return agent.Obstacle.Reason == v1.ReasonHarnessNotFound
	}
	return c.send(ctx, agent.Endpoint, run, runs.Cancel, runs.Heard{}).Err == nil
}

// Forget ends a run's request, and drops what is known of it.
func (c *Courier) Forget(run types.NamespacedName) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.errands[run].stopCall()
	delete(c.errands, run)
}

// Close ends all requests, and waits for that.
func (c *Courier) Close() {
	c.end()
	c.mu.Lock()
	for _, e := range c.errands {
		e.stopCall()
	}
	for _, stop := range c.orphans {
		stop()
	}
	c.mu.Unlock()
	c.running.Wait()
	c.transport.CloseIdleConnections()
}

func (e *errand) stopCall() {
	if e != nil && e.call != nil {
		e.call.stop()
		e.call = nil
	}
}

// sleep reports whether the time has passed before ctx ended.
func sleep(ctx context.Context, length time.Duration) bool {
	select {
	case <-time.After(length):
		return true
	case <-ctx.Done():
		return false
	}
}
