// Package testbed is the set-up that the ginkgo suites of the built-in plugins and of the command share. A helper that
// cannot do its job fails the running spec, and what a helper starts is stopped when the spec ends.
package testbed

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/gomega"
)

// Marker stands for a secret. It must show up nowhere.
const Marker = "s3cr3t-m4rk3r-value"

// RunSuite runs a package's specs, with an Eventually that is patient enough for a busy machine.
func RunSuite(t *testing.T, description string) {
	gomega.RegisterFailHandler(ginkgo.Fail)
	gomega.SetDefaultEventuallyTimeout(30 * time.Second)
	ginkgo.RunSpecs(t, description)
}

// Must returns the value of a call that has to succeed.
func Must[T any](value T, err error) T {
	ginkgo.GinkgoHelper()
	gomega.Expect(err).NotTo(gomega.HaveOccurred())
	return value
}

// DirWith makes a temporary directory from pairs of a file's name and its content.
func DirWith(namesAndContents ...string) string {
	ginkgo.GinkgoHelper()
	dir := ginkgo.GinkgoT().TempDir()
	for i := 0; i < len(namesAndContents); i += 2 {
		WriteFile(filepath.Join(dir, namesAndContents[i]), namesAndContents[i+1])
	}
	return dir
}

// WriteFile writes a private file, and makes its parent directories.
func WriteFile(path, content string) {
	ginkgo.GinkgoHelper()
	gomega.Expect(os.MkdirAll(filepath.Dir(path), 0o700)).To(gomega.Succeed())
	gomega.Expect(os.WriteFile(path, []byte(content), 0o600)).To(gomega.Succeed())
}

// ReadFile returns the content of the file at the joined path.
func ReadFile(path ...string) string {
	ginkgo.GinkgoHelper()
	return string(Must(os.ReadFile(filepath.Join(path...))))
}

// Serve serves a handler on loopback, and returns its URL.
func Serve(handler http.Handler) string {
	server := httptest.NewServer(handler)
	ginkgo.DeferCleanup(server.Close)
	return server.URL
}
