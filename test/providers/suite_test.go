// This suite holds both model providers, in their three wire formats, to the same behaviour.
package providers_test

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"net/http"
	"strings"
	"testing"

	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/plugins/modelanthropic"
	"github.com/oharness/oharness-operator/plugins/modelopenai"
	. "github.com/oharness/oharness-operator/test/testbed"
)

func TestProviders(t *testing.T) { RunSuite(t, "The model providers") }

// wireFormat is one API, with the plugin that speaks it.
type wireFormat struct {
	name   string
	plugin func() plugin.Plugin
	// config has the fields that follow baseURL, and path is where the requests go below it.
	config, path string
}

var (
	chat      = wireFormat{"chat", modelopenai.Plugin, "", "/chat/completions"}
	responses = wireFormat{"responses", modelopenai.Plugin, `, "api": "responses"`, "/responses"}
	messages  = wireFormat{"messages", modelanthropic.Plugin, "", "/v1/messages"}

	formats = []wireFormat{chat, responses, messages}
)

// start returns a provider whose server gives the reply at this format's path alone.
func (f wireFormat) start(reply http.Handler) *Model {
	mux := http.NewServeMux()
	mux.Handle("POST /base"+f.path, reply)
	return StartModel(f.plugin(), fmt.Sprintf(`{"baseURL": %q%s}`, Serve(mux)+"/base", f.config))
}

// response is a handler with a fixed reply. A body that is not a JSON object is served as a stream.
type response struct {
	status int
	header http.Header
	body   string
}

func (r response) ServeHTTP(w http.ResponseWriter, _ *http.Request) {
	contentType := "text/event-stream"
	if strings.HasPrefix(r.body, "{") {
		contentType = "application/json"
	}
	w.Header().Set("Content-Type", contentType)
	maps.Copy(w.Header(), r.header)
	w.WriteHeader(cmp.Or(r.status, http.StatusOK))
	_, _ = io.WriteString(w, r.body)
}
