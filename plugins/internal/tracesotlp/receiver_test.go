package tracesotlp_test

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/test/binary"
	. "github.com/oharness/oharness-operator/test/testbed"
)

func TestTraces(t *testing.T) { RunSuite(t, "traces-otlp") }

// decoder is the path of the program that reads OTLP with the Collector's own code.
var decoder string

var _ = BeforeSuite(func(ctx context.Context) {
	decoder = filepath.Join(GinkgoT().TempDir(), "otlpdecode")
	build := exec.CommandContext(ctx, "go", "build", "-o", decoder, ".")
	build.Dir = filepath.Join(Must(binary.Root(ctx)), "hack", "otlpdecode")
	output, err := build.CombinedOutput()
	Expect(err).NotTo(HaveOccurred(), string(output))
})

type span struct {
	Trace, ID, Parent, Name, Kind, Status string
	Start, End                            time.Time
	Attributes                            map[string]any
}

// receiver keeps what the decoder makes of each request.
type receiver struct {
	mu     sync.Mutex
	spans  []span
	bodies []string
}

func (r *receiver) ServeHTTP(_ http.ResponseWriter, request *http.Request) {
	defer GinkgoRecover()
	Expect(request.URL.Path).To(Equal("/v1/traces"))
	Expect(request.Header.Get("Content-Type")).To(Equal("application/json"))
	Expect(request.Header.Get("X-Key")).To(Equal(Marker))
	body := Must(io.ReadAll(request.Body))
	decode := exec.CommandContext(context.WithoutCancel(request.Context()), decoder)
	decode.Stdin = bytes.NewReader(body)
	decode.Stderr = GinkgoWriter
	var spans []span
	Expect(json.Unmarshal(Must(decode.Output()), &spans)).To(Succeed())
	r.mu.Lock()
	defer r.mu.Unlock()
	r.spans = append(r.spans, spans...)
	r.bodies = append(r.bodies, string(body))
}

func (r *receiver) received() []span {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.spans)
}

// tree returns the names of the spans below a parent, in the order of their start, and indented by their depth.
func (r *receiver) tree(parent string) (lines []string) {
	spans := r.received()
	slices.SortStableFunc(spans, func(a, b span) int { return a.Start.Compare(b.Start) })
	for _, s := range spans {
		if s.Parent != parent {
			continue
		}
		lines = append(lines, s.Name)
		for _, line := range r.tree(s.ID) {
			lines = append(lines, "  "+line)
		}
	}
	return lines
}
