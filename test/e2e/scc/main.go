// Command scc is an admission webhook that treats ids as OpenShift's constraint restricted-v2 does: it refuses a pod
// that names others than the namespace's, and gives those to a pod that names none. It prints its certificate, which is
// for the host of its one argument.
package main

import (
	"crypto/tls"
	"encoding/json"
	"fmt"
	"log"
	"log/slog"
	"net/http"
	"os"
	"slices"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/cert"
)

const assignedID int64 = 1000680000

func main() {
	chain, key, err := cert.GenerateSelfSignedCertKey(os.Args[1], nil, nil)
	if err != nil {
		log.Fatal(err)
	}
	pair, err := tls.X509KeyPair(chain, key)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s", chain)
	server := &http.Server{
		Addr: ":8443", Handler: http.HandlerFunc(review), ReadHeaderTimeout: time.Minute,
		ErrorLog:  slog.NewLogLogger(slog.DiscardHandler, slog.LevelError), // Each probe is a failed handshake.
		TLSConfig: &tls.Config{Certificates: []tls.Certificate{pair}},
	}
	log.Fatal(server.ListenAndServeTLS("", ""))
}

func review(w http.ResponseWriter, r *http.Request) {
	var review admissionv1.AdmissionReview
	var pod corev1.Pod
	if json.NewDecoder(r.Body).Decode(&review) != nil || json.Unmarshal(review.Request.Object.Raw, &pod) != nil {
		http.Error(w, "this is no review of a pod", http.StatusBadRequest)
		return
	}
	review.Response = admit(pod.Spec)
	review.Response.UID = review.Request.UID
	_ = json.NewEncoder(w).Encode(review) // The API server reports an answer that breaks off.
}

// admit sets no runAsGroup, so that the runtime takes group 0 for a user whom the image does not know.
func admit(spec corev1.PodSpec) *admissionv1.AdmissionResponse {
	named := []*int64{spec.SecurityContext.RunAsUser, spec.SecurityContext.RunAsGroup, spec.SecurityContext.FSGroup}
	spec.SecurityContext.FSGroup = new(assignedID)
	for _, c := range slices.Concat(spec.InitContainers, spec.Containers) {
		named = append(named, c.SecurityContext.RunAsUser, c.SecurityContext.RunAsGroup)
		c.SecurityContext.RunAsUser = new(assignedID)
	}
	if slices.ContainsFunc(named, func(id *int64) bool { return id != nil && *id != assignedID }) {
		return &admissionv1.AdmissionResponse{Result: &metav1.Status{
			Code: http.StatusForbidden, Reason: metav1.StatusReasonForbidden, Message: "an id is out of range",
		}}
	}
	patch, _ := json.Marshal([]map[string]any{{"op": "replace", "path": "/spec", "value": spec}}) // It was JSON before.
	return &admissionv1.AdmissionResponse{Allowed: true, Patch: patch, PatchType: new(admissionv1.PatchTypeJSONPatch)}
}
