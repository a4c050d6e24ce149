package provider

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/plugins/internal/platform"
)

// maxModelList bounds a list of models. OpenRouter's is under a quarter of it.
const maxModelList = 8 << 20

// Routes says how to ask a server about its models.
type Routes struct {
	// Models and Call are the paths of the list of models and of a model call, below the base URL.
	Models, Call string
	// Header returns the headers of a request. The key may be empty.
	Header func(key plugin.Secret) http.Header
}

// keyField returns the field that holds the credential, or "" for a workload identity.
func (c *Config) keyField() string {
	switch {
	case c.Platform == "" || c.APIKey != "":
		return "apiKey"
	case c.AccessKeyID != "":
		return "secretAccessKey"
	case c.ServiceAccountKey != "":
		return "serviceAccountKey"
	default:
		return ""
	}
}

// signIn is all that a cloud is asked, since its catalog takes other rights than a call and uses other names.
func signIn(ctx context.Context, cloud *platform.Cloud, key plugin.Secret) plugin.ModelVerdict {
	if key != "" {
		return plugin.ModelUnverified
	}
	err := cloud.SignIn(ctx)
	if refusal, ok := errors.AsType[*plugin.ModelError](err); ok && refusal.Kind == plugin.ModelUnauthorized {
		return plugin.ModelKeyRefused
	}
	if err != nil {
		return plugin.ModelUnreachable
	}
	return plugin.ModelUnverified
}

// question asks one server, at no cost, whether it takes a key and has a model.
type question struct {
	at     Endpoint
	routes Routes
	model  string
	key    plugin.Secret
}

// listedModel is a model as a server describes it.
type listedModel struct {
	ID      string `json:"id"`
	OwnedBy string `json:"owned_by"`
	// Lifecycle is Azure's, which lists base models whereas a call names a deployment.
	Lifecycle string `json:"lifecycle_status"`
}

// ask reads the model by its id, since that route resolves aliases and a list does not.
func (q question) ask(ctx context.Context) plugin.ModelVerdict {
	var found listedModel
	err := q.send(ctx, http.MethodGet, q.routes.Models+"/"+url.PathEscape(q.model), &found)
	if err == nil && found.ID != "" && found.Lifecycle == "" {
		return plugin.ModelFound
	}
	fault, _ := errors.AsType[*Fault](err)
	if fault == nil || fault.StatusCode != http.StatusNotFound {
		return q.verdictOn(ctx, err)
	}
	var list struct {
		Data []listedModel `json:"data"`
	}
	err = q.send(ctx, http.MethodGet, q.routes.Models, &list)
	if fault.lacksModel(q.model) && !isAzure(q.at.BaseURL) && !slices.ContainsFunc(list.Data, q.mayServe) {
		return plugin.ModelNotFound
	}
	return q.verdictOn(ctx, err) // A server without the first route may still refuse the key at the second.
}

// mayServe reports whether a listed model leaves it open that the server answers to a name that it cannot look up.
func (q question) mayServe(listed listedModel) bool {
	if listed.Lifecycle != "" || listed.OwnedBy == "llamacpp" || strings.Contains(listed.ID, "*") {
		return true
	}
	untagged, _, _ := strings.Cut(q.model, ":") // Such as OpenRouter's ":nitro".
	if listed.ID == q.model || listed.ID == untagged || listed.ID == q.model+":latest" {
		return true
	}
	stem := strings.TrimSuffix(strings.TrimSuffix(q.model, "-latest"), "-0")
	date, isSnapshot := strings.CutPrefix(listed.ID, stem+"-")
	return isSnapshot && len(date) >= len("20060102") && consistsOf(date, "0123456789-")
}

func isAzure(baseURL string) bool {
	base, err := url.Parse(baseURL)
	return err == nil && strings.Contains(strings.ToLower(base.Hostname()), ".azure")
}

// verdictOn judges a reply that says nothing of the model. A key may be good for calls and still be refused at the
// list, so a refusal counts only if the route of calls repeats it. That request names no model and has no prompt.
func (q question) verdictOn(ctx context.Context, err error) plugin.ModelVerdict {
	if refusesKey(err) {
		err = q.send(ctx, http.MethodPost, q.routes.Call, &struct{}{})
	}
	fault, answered := errors.AsType[*Fault](err)
	switch {
	case refusesKey(err) && q.key == "" && !q.at.headers.signIn() && !q.at.Model.Headers.signIn():
		return plugin.ModelKeyMissing
	case refusesKey(err):
		return plugin.ModelKeyRefused
	case err == nil, answered && !fault.isOutage():
		return plugin.ModelUnverified
	default:
		return plugin.ModelUnreachable
	}
}

// refusesKey does not count a 403, which is about a right, a region or a proxy.
func refusesKey(err error) bool {
	fault, ok := errors.AsType[*Fault](err)
	if !ok || fault.isOutage() {
		return false
	}
	words := fault.labels() + " " + fault.Message
	lower := strings.ToLower(words)
	if strings.Contains(lower, "scope") || strings.Contains(lower, "permission") {
		return false
	}
	return fault.StatusCode == http.StatusUnauthorized || badKeyWords().MatchString(words)
}

func (f *Fault) isOutage() bool {
	return f.StatusCode >= http.StatusInternalServerError && f.StatusCode != http.StatusNotImplemented ||
		f.StatusCode == http.StatusTooManyRequests || f.StatusCode == http.StatusRequestTimeout
}

// lacksModel reports whether the fault is a 404 of the model. One of the route names no model, or repeats the path.
// Bedrock says it with a 400, and Vertex names the model by its path.
func (f *Fault) lacksModel(model string) bool {
	message := strings.ToLower(f.Message)
	if f.StatusCode != http.StatusNotFound {
		return f.StatusCode == http.StatusBadRequest && strings.Contains(message, "model identifier is invalid")
	}
	if strings.HasPrefix(message, "publisher model") {
		return true
	}
	if labels := f.labels(); strings.Contains(labels, "model_not_found") ||
		strings.Contains(labels, "DeploymentNotFound") {
		return true
	}
	return strings.Contains(message, "model") && strings.Contains(f.Message, model) &&
		!strings.Contains(message, "/models")
}

// send leaves the reply empty if the server sends anything but JSON of that shape.
func (q question) send(ctx context.Context, method, path string, reply any) error {
	var body []byte
	if method == http.MethodPost {
		body = []byte("{}")
	}
	response, err := q.at.send(ctx, method, path, q.routes.Header(q.key), body)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	_ = json.NewDecoder(io.LimitReader(response.Body, maxModelList)).Decode(reply)
	return nil
}
