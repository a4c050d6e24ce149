// Command image packs static binaries into a container image, without a daemon. The first binary is the entrypoint. The
// same binaries always give the same image. The images of the tests take other files too, from a tar archive.
// With -push, it sends such images, one for each architecture, to a registry under one tag.
package main

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"encoding/pem"
	"errors"
	"flag"
	"io"
	"log"
	"os"
	"path/filepath"
	"runtime"

	"github.com/google/go-containerregistry/pkg/name"
	ociv1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"golang.org/x/crypto/x509roots/fallback/bundle"
)

func main() {
	tag := flag.String("tag", "", "the image's name and tag")
	out := flag.String("out", "", "the archive to write")
	arch := flag.String("arch", runtime.GOARCH, "the binaries' architecture")
	files := flag.String("files", "", "a tar archive of other files, which is added uncompressed")
	push := flag.Bool("push", false, "push the archives that follow, with the credentials of docker login")
	flag.Parse()
	ref, err := name.NewTag(*tag)
	switch {
	case err != nil:
	case *push:
		err = pushIndex(ref, flag.Args())
	default:
		err = writeArchive(ref, *out, *arch, *files, flag.Args())
	}
	if err != nil {
		log.Fatal(err)
	}
}

func writeArchive(ref name.Tag, archive, arch, files string, binaries []string) error {
	var config ociv1.Config
	var layers []ociv1.Layer
	if files != "" {
		layer, err := tarball.LayerFromFile(files, tarball.WithCompressionLevel(gzip.NoCompression))
		if err != nil {
			return err
		}
		layers = append(layers, layer)
	}
	if len(binaries) > 0 {
		layer, err := binariesLayer(binaries)
		if err != nil {
			return err
		}
		layers = append(layers, layer)
		config = ociv1.Config{Entrypoint: []string{"/" + filepath.Base(binaries[0])}, User: "65532:65532"}
	}
	if len(layers) == 0 {
		return errors.New("name at least one binary, or -files")
	}
	image, err := mutate.ConfigFile(empty.Image, &ociv1.ConfigFile{
		OS: "linux", Architecture: arch, RootFS: ociv1.RootFS{Type: "layers"}, Config: config,
	})
	if err == nil {
		image, err = mutate.AppendLayers(image, layers...)
	}
	if err != nil {
		return err
	}
	return tarball.WriteToFile(archive, ref, image)
}

func binariesLayer(binaries []string) (ociv1.Layer, error) {
	files, err := rootFilesystem(binaries)
	if err != nil {
		return nil, err
	}
	return tarball.LayerFromOpener(
		func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(files)), nil },
		tarball.WithCompressionLevel(6), tarball.WithCompressedCaching)
}

// rootFilesystem has the public roots as a file, since Go drops compiled-in ones as soon as a private CA is added.
func rootFilesystem(binaries []string) ([]byte, error) {
	var files bytes.Buffer
	var errs []error
	w := tar.NewWriter(&files)
	add := func(path string, mode int64, data []byte) {
		errs = append(errs, w.WriteHeader(&tar.Header{Name: path, Mode: mode, Size: int64(len(data))}))
		_, err := w.Write(data)
		errs = append(errs, err)
	}
	for _, dir := range []string{"etc/", "etc/ssl/", "etc/ssl/certs/"} {
		add(dir, 0o755, nil)
	}
	add("tmp/", 0o1777, nil)
	var roots []byte
	for root := range bundle.Roots() {
		if root.Constraint == nil { // A file cannot say that a root is distrusted from some date on.
			roots = append(roots, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: root.Certificate})...)
		}
	}
	add("etc/ssl/certs/ca-certificates.crt", 0o644, roots)
	for _, binary := range binaries {
		data, err := os.ReadFile(binary)
		errs = append(errs, err)
		add(filepath.Base(binary), 0o755, data)
	}
	err := errors.Join(append(errs, w.Close())...)
	return files.Bytes(), err
}
