package cluster

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
	corev1 "k8s.io/api/core/v1"
)

func isOptional(volume corev1.Volume) bool {
	return volume.Secret != nil && volume.Secret.Optional != nil && *volume.Secret.Optional
}

// notifyChange never blocks. Changes that come during a refresh bring one more.
func (r *podRunner) notifyChange() {
	select {
	case r.changed <- struct{}{}:
	default:
	}
}

// refreshOnChange does what a kubelet does when a pod changes, for the volumes of optional Secrets. Unlike a kubelet it
// has no periodic refresh, so a test that sees a new file knows that the pod was touched.
func (r *podRunner) refreshOnChange(life context.Context) {
	for {
		select {
		case <-life.Done():
			return
		case <-r.changed:
		}
		for _, volume := range r.pod.Spec.Volumes {
			if isOptional(volume) {
				_ = r.refresh(life, volume) // The volume is not mounted yet, or the pod has gone.
			}
		}
	}
}

func (r *podRunner) refresh(ctx context.Context, volume corev1.Volume) error {
	files := map[string][]byte{}
	dir, err := r.collectVolume(ctx, volume, files)
	if err != nil {
		return err
	}
	present, err := os.ReadDir(dir)
	for _, entry := range present {
		path := filepath.Join(dir, entry.Name())
		if _, stays := files[path]; !stays {
			err = errors.Join(err, os.Remove(path))
		}
	}
	for path, data := range files {
		err = errors.Join(err, renameio.WriteFile(path, data, 0o600, renameio.WithTempDir(r.dir)))
	}
	return err
}
