package main

import (
	"errors"
	"fmt"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	ociv1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

// pushIndex pushes the archives' images, and then an index from which each node takes that of its architecture.
func pushIndex(ref name.Tag, archives []string) error {
	if len(archives) == 0 {
		return errors.New("name at least one archive")
	}
	// The images have Docker's media types, and some registries refuse an index of the other family.
	index := mutate.IndexMediaType(empty.Index, types.DockerManifestList)
	seen := map[string]bool{}
	for _, archive := range archives {
		entry, err := indexEntry(archive)
		if err != nil {
			return fmt.Errorf("read %s: %w", archive, err)
		}
		arch := entry.Platform.Architecture
		if seen[arch] {
			return fmt.Errorf("%s is a second image for %s", archive, arch)
		}
		seen[arch] = true
		index = mutate.AppendManifests(index, entry)
	}
	return remote.WriteIndex(ref, index, remote.WithAuthFromKeychain(authn.DefaultKeychain))
}

func indexEntry(archive string) (mutate.IndexAddendum, error) {
	image, err := tarball.ImageFromPath(archive, nil)
	if err != nil {
		return mutate.IndexAddendum{}, err
	}
	config, err := image.ConfigFile()
	if err != nil {
		return mutate.IndexAddendum{}, err
	}
	platform := &ociv1.Platform{OS: config.OS, Architecture: config.Architecture}
	return mutate.IndexAddendum{Add: image, Descriptor: ociv1.Descriptor{Platform: platform}}, nil
}
