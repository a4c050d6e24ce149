package prober_test

import (
	"context"
	"errors"
	"net"
	"runtime"
	"strconv"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/oharness/oharness-operator/controllers/internal/prober"
)

// refused returns a prober whose pods all refuse, and the count of its tries.
func refused() (*prober.Prober, *atomic.Int64) {
	var dials atomic.Int64
	refuse := func(context.Context, string, string) (net.Conn, error) {
		dials.Add(1)
		return nil, errors.New("refused")
	}
	return prober.New(refuse, func(context.Context, types.NamespacedName) {}), &dials
}

func podAt(version string) *corev1.Pod {
	pod := &corev1.Pod{Status: corev1.PodStatus{PodIP: "127.0.0.1"}}
	pod.ResourceVersion = version
	return pod
}

func TestAPodIsAskedOnOneScheduleUntilItIsForgotten(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := NewWithT(t)
		p, dials := refused()
		defer p.Close()
		harness := types.NamespacedName{Name: "agent"}
		g.Expect(p.Latest(t.Context(), harness, podAt("1"))).To(BeNil())
		time.Sleep(11 * time.Second)
		g.Expect(dials.Swap(0)).To(BeEquivalentTo(3))

		g.Expect(p.Latest(t.Context(), harness, podAt("2"))).NotTo(BeNil())
		time.Sleep(11 * time.Second)
		g.Expect(dials.Swap(0)).To(BeEquivalentTo(3))

		p.Forget(harness)
		time.Sleep(time.Minute)
		g.Expect(dials.Load()).To(BeZero())
	})
}

func TestPodsHoldNoGoroutineBetweenProbes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const pods = 200
		g := NewWithT(t)
		p, dials := refused()
		before := runtime.NumGoroutine()
		for i := range pods {
			p.Latest(t.Context(), types.NamespacedName{Name: strconv.Itoa(i)}, podAt("1"))
		}
		time.Sleep(time.Second)
		g.Expect(runtime.NumGoroutine() - before).To(BeNumerically("<", pods/10))

		p.Close()
		time.Sleep(time.Minute)
		g.Expect(dials.Load()).To(BeEquivalentTo(pods))
	})
}
