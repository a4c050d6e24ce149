package main

import (
	"archive/tar"
	"errors"
	"io"
	"log"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	ociv1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

func TestImage(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Image")
}

func must[T any](value T, err error) T {
	GinkgoHelper()
	Expect(err).NotTo(HaveOccurred())
	return value
}

func filesOf(image ociv1.Image) map[string]string {
	GinkgoHelper()
	stream := mutate.Extract(image)
	defer stream.Close()
	files := map[string]string{}
	archive := tar.NewReader(stream)
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return files
		}
		files[must(header, err).Name] = string(must(io.ReadAll(archive)))
	}
}

var _ = Describe("An image", func() {
	var ref name.Tag

	BeforeEach(func() {
		GinkgoT().Setenv("DOCKER_CONFIG", GinkgoT().TempDir())
		server := httptest.NewServer(registry.New(registry.Logger(log.New(GinkgoWriter, "", 0))))
		DeferCleanup(server.Close)
		ref = must(name.NewTag(server.Listener.Addr().String() + "/team/program:v1"))
	})

	pack := func(arch string) string {
		GinkgoHelper()
		dir := GinkgoT().TempDir()
		program := filepath.Join(dir, "program")
		Expect(os.WriteFile(program, []byte("code for "+arch), 0o600)).To(Succeed())
		archive := filepath.Join(dir, "image.tar")
		Expect(writeArchive(ref, archive, arch, "", []string{program})).To(Succeed())
		return archive
	}

	It("is pulled under one tag by each architecture, with its program, the public roots and a numeric user", func() {
		Expect(pushIndex(ref, []string{pack("amd64"), pack("arm64")})).To(Succeed())
		Expect(must(must(remote.Index(ref)).IndexManifest()).Manifests).To(HaveExactElements(
			HaveField("Platform.String()", "linux/amd64"), HaveField("Platform.String()", "linux/arm64")))
		for _, arch := range []string{"amd64", "arm64"} {
			image := must(remote.Image(ref, remote.WithPlatform(ociv1.Platform{OS: "linux", Architecture: arch})))
			Expect(image.ConfigFile()).To(And(HaveField("Architecture", arch),
				HaveField("Config.User", "65532:65532"), HaveField("Config.Entrypoint", []string{"/program"})))
			Expect(filesOf(image)).To(And(HaveKeyWithValue("program", "code for "+arch),
				HaveKeyWithValue("etc/ssl/certs/ca-certificates.crt", HavePrefix("-----BEGIN CERTIFICATE"))))
		}
	})

	It("has the same bytes whenever it is packed from the same program", func() {
		Expect(os.ReadFile(pack("arm64"))).To(Equal(must(os.ReadFile(pack("arm64")))))
	})

	It("is not pushed unless there is one readable archive for each architecture", func() {
		Expect(pushIndex(ref, nil)).To(MatchError(ContainSubstring("at least one")))
		Expect(pushIndex(ref, []string{pack("amd64"), "missing.tar"})).To(MatchError(os.ErrNotExist))
		Expect(pushIndex(ref, []string{pack("amd64"), pack("amd64")})).
			To(MatchError(ContainSubstring("second image for amd64")))
		Expect(remote.Head(ref)).Error().To(MatchError(ContainSubstring("404")))
	})
})
