package harness_test

import (
	"bufio"
	"context"
	"crypto/rand"
	"encoding/json"
	"net/http"
	"strings"

	"github.com/a2aproject/a2a-go/v2/a2a"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

// The codes of A2A's errors.
const (
	a2aInvalidParams  = -32602
	a2aNoSuchTask     = -32001
	a2aNotCancelable  = -32002
	a2aNoPush         = -32003
	a2aUnsupported    = -32004
	a2aBadContentType = -32005
	a2aBadVersion     = -32009
	a2aNotSignedIn    = -31401
	a2aForbidden      = -31403
)

// a2aReply is a reply of JSON-RPC. The code of its error is zero if it has none.
type a2aReply struct {
	Result json.RawMessage
	Error  struct {
		Code    int
		Message string
	}
}

func a2aRequest(method string, params any) string {
	GinkgoHelper()
	body, err := json.Marshal(map[string]any{"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
	Expect(err).NotTo(HaveOccurred())
	return string(body)
}

// a2aMessage takes the task or the context, or neither, from within.
func a2aMessage(text string, within a2a.TaskInfo) *a2a.SendMessageRequest {
	return &a2a.SendMessageRequest{Message: &a2a.Message{
		ID: rand.Text(), Role: a2a.MessageRoleUser, Parts: a2a.ContentParts{a2a.NewTextPart(text)},
		TaskID: within.TaskID, ContextID: within.ContextID,
	}}
}

func a2aResult[T any](reply a2aReply) (result T) {
	GinkgoHelper()
	Expect(reply.Error).To(BeZero())
	Expect(json.Unmarshal(reply.Result, &result)).To(Succeed())
	return result
}

// openA2A returns a function that reads the next reply, whether or not it is part of a stream.
func (m member) openA2A(ctx context.Context, method string, params any) (next func() (a2aReply, bool)) {
	GinkgoHelper()
	opened := m.team.server.open(ctx, http.MethodPost, "/a2a", a2aRequest(method, params),
		"Authorization", "Bearer "+m.bearer, "A2A-Version", "1.0")
	DeferCleanup(opened.Body.Close)
	lines := bufio.NewScanner(opened.Body)
	return func() (reply a2aReply, found bool) {
		for lines.Scan() {
			if data := strings.TrimPrefix(lines.Text(), "data: "); strings.HasPrefix(data, "{") {
				Expect(json.Unmarshal([]byte(data), &reply)).To(Succeed())
				return reply, true
			}
		}
		return reply, false
	}
}

// callA2A returns the first reply.
func (m member) callA2A(ctx context.Context, method string, params any) a2aReply {
	GinkgoHelper()
	reply, found := m.openA2A(ctx, method, params)()
	Expect(found).To(BeTrue())
	return reply
}

func (m member) sendA2A(ctx context.Context, request *a2a.SendMessageRequest) *a2a.Task {
	GinkgoHelper()
	return a2aResult[struct{ Task *a2a.Task }](m.callA2A(ctx, "SendMessage", request)).Task
}

func (m member) getA2A(ctx context.Context, id a2a.TaskID) *a2a.Task {
	GinkgoHelper()
	return a2aResult[*a2a.Task](m.callA2A(ctx, "GetTask", a2a.GetTaskRequest{ID: id}))
}

// a2aStream puts a task together from a stream, as a client does.
type a2aStream struct {
	next func() (a2aReply, bool)
	a2a.TaskInfo
	states []a2a.TaskState
	text   string
	// received counts the bytes of all pieces of the text.
	received int
}

// streamA2A returns once the first event has come.
func (m member) streamA2A(ctx context.Context, method string, params any) *a2aStream {
	GinkgoHelper()
	s := &a2aStream{next: m.openA2A(ctx, method, params)}
	Expect(s.step()).To(BeTrue())
	return s
}

func (s *a2aStream) step() bool {
	GinkgoHelper()
	reply, found := s.next()
	if !found {
		return false
	}
	switch event := a2aResult[a2a.StreamResponse](reply).Event.(type) {
	case *a2a.Task:
		s.TaskInfo = event.TaskInfo()
		s.states = append(s.states, event.Status.State)
	case *a2a.TaskStatusUpdateEvent:
		s.states = append(s.states, event.Status.State)
	case *a2a.TaskArtifactUpdateEvent:
		if !event.Append {
			s.text = ""
		}
		s.text += event.Artifact.Parts[0].Text()
		s.received += len(event.Artifact.Parts[0].Text())
	}
	return true
}

func (s *a2aStream) readUntil(text string) {
	GinkgoHelper()
	for s.text != text {
		Expect(s.step()).To(BeTrue(), "the stream ended with %q", s.text)
	}
}

// end reads the rest, and returns the last state.
func (s *a2aStream) end() a2a.TaskState {
	GinkgoHelper()
	for more := true; more; {
		more = s.step()
	}
	return s.states[len(s.states)-1]
}

func a2aQuestions(task *a2a.Task) (ids []string) {
	GinkgoHelper()
	Expect(task.Status.State).To(Equal(a2a.TaskStateInputRequired))
	for _, question := range task.Status.Message.Parts[1].Data().(map[string]any)["questions"].([]any) {
		ids = append(ids, question.(map[string]any)["id"].(string))
	}
	return ids
}

func beCompletedTask(text OmegaMatcher) OmegaMatcher {
	reply := func(task *a2a.Task) string { return task.Artifacts[0].Parts[0].Text() }
	return And(HaveField("Status.State", a2a.TaskStateCompleted), WithTransform(reply, text))
}

func beA2AError(code int) OmegaMatcher { return HaveField("Error.Code", code) }
