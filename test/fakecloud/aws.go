package fakecloud

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"net/http"
	"strings"
	"time"
)

// The role that trusts [PodToken], and the keys of a user.
const (
	AWSRole      = "arn:aws:iam::111122223333:role/agent"
	AWSKeyID     = "AKIDEXAMPLE"
	AWSSecretKey = "secret-of-" + AWSKeyID
)

// Exception is an error inside a stream.
type Exception struct{ Type, Message string }

func (s *Server) routeAWS() {
	s.handleSignIn("POST /sts", s.assumeRole)
	s.handleSignIn("GET /v1/credentials", s.servePodIdentity)
	s.mux.Handle("POST /model/{model}/invoke-with-response-stream", s.bedrockGateway(s.invoke))
	s.mux.Handle("POST /openai/v1/", s.bedrockGateway(func(w http.ResponseWriter, r *http.Request) {
		s.relay(w, r, r.URL.Path)
	}))
}

// issueKeys makes keys whose id and secret follow from their session token.
func (s *Server) issueKeys() (id, secret, token, expiry string) {
	token = s.issue("aws")
	return "ASIA" + token, "secret-of-ASIA" + token, token, time.Now().Add(s.Lifetime).UTC().Format(time.RFC3339Nano)
}

func (s *Server) assumeRole(w http.ResponseWriter, r *http.Request) {
	if r.PostFormValue("Action") != "AssumeRoleWithWebIdentity" || r.PostFormValue("RoleArn") != AWSRole ||
		r.PostFormValue("WebIdentityToken") != PodToken || r.PostFormValue("RoleSessionName") == "" {
		w.WriteHeader(http.StatusForbidden)
		_, _ = fmt.Fprint(w, `<ErrorResponse><Error><Code>AccessDenied</Code></Error></ErrorResponse>`)
		return
	}
	id, secret, token, expiry := s.issueKeys()
	_, _ = fmt.Fprintf(w, `<AssumeRoleWithWebIdentityResponse xmlns="https://sts.amazonaws.com/doc/2011-06-15/">
		<AssumeRoleWithWebIdentityResult><Credentials>
		<AccessKeyId>%s</AccessKeyId><SecretAccessKey>%s</SecretAccessKey>
		<SessionToken>%s</SessionToken><Expiration>%s</Expiration>
		</Credentials></AssumeRoleWithWebIdentityResult>
		</AssumeRoleWithWebIdentityResponse>`, id, secret, token, expiry)
}

func (s *Server) servePodIdentity(w http.ResponseWriter, r *http.Request) {
	if r.Header.Get("Authorization") != PodToken {
		refuse(w, r, http.StatusBadRequest, "Service account token cannot be parsed")
		return
	}
	id, secret, token, expiry := s.issueKeys()
	writeJSON(
		w,
		http.StatusOK,
		object{"AccessKeyId": id, "SecretAccessKey": secret, "Token": token, "Expiration": expiry},
	)
}

func (s *Server) bedrockGateway(next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		token := r.Header.Get("X-Amz-Security-Token")
		switch {
		case r.Header.Get("Authorization") == "Bearer "+APIKey, token == "" && isSignedBy(r, AWSKeyID):
			next(w, r)
		case !isSignedBy(r, "ASIA"+token):
			refuse(w, r, http.StatusForbidden, "The request signature we calculated does not match")
		case !s.accepts(token, "aws"):
			refuse(w, r, http.StatusForbidden, "The security token included in the request is expired")
		default:
			next(w, r)
		}
	}
}

// invoke is InvokeModelWithResponseStream.
func (s *Server) invoke(w http.ResponseWriter, r *http.Request) {
	fields := fieldsOf(r)
	if fields["anthropic_version"] != "bedrock-2023-05-31" || fields["model"] != nil || fields["stream"] != nil {
		refuse(w, r, http.StatusBadRequest, "Malformed input request")
		return
	}
	answer := s.askModel(r, "/messages")
	if answer.Code != http.StatusOK {
		refuse(w, r, answer.Code, answer.Body.String())
		return
	}
	w.Header().Set("Content-Type", "application/vnd.amazon.eventstream")
	for line := range strings.Lines(answer.Body.String()) {
		data, isData := strings.CutPrefix(line, "data: ")
		if !isData {
			continue
		}
		_, _ = w.Write(
			frame(object{"bytes": []byte(data), "p": "abcd"}, ":message-type", "event", ":event-type", "chunk"),
		)
		if e := s.Exception; e.Type != "" {
			_, _ = w.Write(frame(object{"message": e.Message}, ":message-type", "exception", ":exception-type", e.Type))
			return
		}
	}
}

// frame encodes a message of an event stream: two lengths and their checksum, headers, a payload, and a checksum.
func frame(value object, namesAndValues ...string) []byte {
	const stringType, overhead = 7, 16
	var headers []byte
	for i := 0; i < len(namesAndValues); i += 2 {
		headers = append(headers, byte(len(namesAndValues[i])))
		headers = append(headers, namesAndValues[i]...)
		headers = binary.BigEndian.AppendUint16(append(headers, stringType), uint16(len(namesAndValues[i+1])))
		headers = append(headers, namesAndValues[i+1]...)
	}
	payload, _ := json.Marshal(value) // It has only strings and bytes.
	message := binary.BigEndian.AppendUint32(nil, uint32(overhead+len(headers)+len(payload)))
	message = binary.BigEndian.AppendUint32(message, uint32(len(headers)))
	message = binary.BigEndian.AppendUint32(message, crc32.ChecksumIEEE(message))
	message = append(append(message, headers...), payload...)
	return binary.BigEndian.AppendUint32(message, crc32.ChecksumIEEE(message))
}
