package cloud

import (
	"net/http"
	"net/url"
	"regexp"

	"github.com/oharness/oharness-operator/cloud/wire"
)

const maxPersonName = 1024

// personSuffix is what [wire.PersonUser] appends. A subject that ends in it could pass for a person of another subject.
var personSuffix = regexp.MustCompile(`#[0-9a-f]{64}$`)

// identifyFunc returns for whom a request is made, given the login that its token proves.
type identifyFunc func(r *http.Request, login caller) (caller, error)

func identifyLogin(r *http.Request, login caller) (caller, error) {
	if len(r.Header.Values(wire.PersonHeader)) > 0 {
		return login, refusal(wire.CodeInvalidRequest, "a request for a person goes to a route under /api/person")
	}
	return login, nil
}

// identifyPerson takes a login's word only if --allow-subject has vouched for it. With that flag, no other is verified.
func (g *Gateway) identifyPerson(r *http.Request, login caller) (caller, error) {
	if len(g.options.AllowSubjects) == 0 {
		return login, refusal(wire.CodeUnauthorized,
			"only a subject that matches an --allow-subject of the gateway may act for a person")
	}
	name, err := url.PathUnescape(r.Header.Get(wire.PersonHeader))
	if err != nil || name == "" || len(name) > maxPersonName || len(r.Header.Values(wire.PersonHeader)) > 1 {
		return login, refusal(wire.CodeInvalidRequest,
			"the header %s must be one percent-encoded name of 1 to %d bytes", wire.PersonHeader, maxPersonName)
	}
	return caller{user: wire.PersonUser(login.user, name), person: name, paid: login.paid}, nil
}
