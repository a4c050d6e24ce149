// Command outside is all that the end-to-end suite needs in the cluster beside the product: a fake model, a fake
// Composio, a git server, an inbox for notifications, a ledger of side effects, and an HTTP proxy to Services. With
// arguments it reads or removes a file or kills a process, since the product's images have no shell.
package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/oharness/oharness-operator/test/fakecomposio"
	"github.com/oharness/oharness-operator/test/fakemodel"
	"github.com/oharness/oharness-operator/test/gitserver"
)

func main() {
	var err error
	switch {
	case len(os.Args) == 3 && os.Args[1] == "cat":
		err = cat(os.Args[2])
	case len(os.Args) == 3 && os.Args[1] == "rm":
		err = os.Remove(os.Args[2])
	case len(os.Args) == 3 && os.Args[1] == "kill":
		err = kill(os.Args[2])
	default:
		err = serve()
	}
	if err != nil {
		log.Fatal(err)
	}
}

// cat prints a file's mode and then its content.
func cat(path string) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	data, err := os.ReadFile(path)
	log.Printf("%v\n%s", info.Mode(), data)
	return err
}

// kill ends the container's processes that run a program.
func kill(program string) error {
	links, err := filepath.Glob("/proc/[0-9]*/exe")
	for _, link := range links {
		if target, _ := os.Readlink(link); target == program {
			pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(link)))
			err = errors.Join(err, syscall.Kill(pid, syscall.SIGKILL))
		}
	}
	return err
}

// newGitServer has private repositories whose test fails until the price is 2.
func newGitServer() (*gitserver.Server, error) {
	server := &gitserver.Server{Dir: "/tmp/git", Password: os.Getenv("GIT_PASSWORD")}
	files := map[string]string{"price": "price=1\n", "test.sh": "grep -qx price=2 price && echo PASS || echo FAIL\n"}
	for _, name := range []string{"shop.git", "manual.git", "payroll.git"} {
		if err := server.Create(context.Background(), name, files); err != nil {
			return nil, err
		}
	}
	return server, nil
}

func serve() error {
	git, err := newGitServer()
	if err != nil {
		return err
	}
	composio := fakecomposio.New(os.Getenv("COMPOSIO_API_KEY"))
	mux := http.NewServeMux()
	mux.Handle("/", composio)
	mux.Handle("/model/", &fakemodel.Server{DiscardRequests: true})
	mux.HandleFunc("/outage/", func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusServiceUnavailable)
	})
	mux.HandleFunc("/executions", func(w http.ResponseWriter, _ *http.Request) {
		_ = json.NewEncoder(w).Encode(composio.State().Executions)
	})
	mux.Handle("/git/", http.StripPrefix("/git", git))
	mux.Handle("/notifications", &inbox{})
	effects := &ledger{counts: map[string]int{}}
	mux.Handle("/ledger/mcp", effects.tools())
	mux.HandleFunc("/ledger/counts", effects.serveCounts)
	proxy := &httputil.ReverseProxy{Rewrite: func(*httputil.ProxyRequest) {}, Transport: &http.Transport{
		// A connection to a pod that has just gone gets no answer at all.
		DisableKeepAlives: true, DialContext: (&net.Dialer{Timeout: 3 * time.Second}).DialContext,
	}}
	route := func(w http.ResponseWriter, r *http.Request) {
		switch host := r.URL.Hostname(); {
		case host == "" || strings.HasPrefix(host, "outside."):
			mux.ServeHTTP(w, r)
		case net.ParseIP(host).IsPrivate():
			withWholeBody(proxy).ServeHTTP(w, r)
		default:
			http.Error(w, "only the cluster's own addresses are proxied", http.StatusForbidden)
		}
	}
	server := &http.Server{Addr: ":8080", ReadHeaderTimeout: time.Minute, Handler: http.HandlerFunc(route)}
	return server.ListenAndServe()
}

// withWholeBody reads a request to its end before the proxy gets it. Otherwise a reply that starts at once closes the
// body under the proxy, which then cuts the reply. Full duplex would cost a new port-forward stream for each request.
func withWholeBody(proxy http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		proxy.ServeHTTP(w, r)
	})
}
