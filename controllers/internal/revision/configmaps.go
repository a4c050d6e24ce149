package revision

import (
	"cmp"
	"crypto/x509"
	"maps"
	"path"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"

	v1 "github.com/oharness/oharness-operator/api/v1"
	"github.com/oharness/oharness-operator/controllers/internal/problem"
	"github.com/oharness/oharness-operator/internal/document"
)

func (r *renderer) addProject() *problem.Problem {
	project := r.Harness.Spec.Project
	if project == nil {
		return nil
	}
	name := project.ConfigMapRef.Name
	files, found := r.filesOf("project", name)
	if found != nil {
		return found
	}
	keyAt := map[string]string{}
	for _, item := range project.Items {
		keyAt[item.Path] = item.Key
	}
	if len(project.Items) == 0 {
		for key := range files {
			keyAt[key] = key
		}
	}
	for i, file := range slices.Sorted(maps.Keys(keyAt)) {
		data, ok := files[keyAt[file]]
		if !ok {
			return keyNotFound("project", name, keyAt[file])
		}
		for dir := path.Dir(file); dir != path.Dir(dir); dir = path.Dir(dir) {
			if keyAt[dir] != "" {
				return problem.Stalling(v1.ReasonProjectInvalid,
					"project.items has %q both as a file and as a directory; change one path", dir)
			}
		}
		key := "project." + strconv.Itoa(i)
		r.content.data[key] = data
		r.content.ProjectFiles = append(r.content.ProjectFiles, corev1.KeyToPath{Key: key, Path: file})
	}
	return nil
}

func (r *renderer) addCABundle() *problem.Problem {
	ref := r.Harness.Spec.CABundleRef
	if ref == nil {
		return nil
	}
	files, found := r.filesOf("caBundleRef", ref.Name)
	if found != nil {
		return found
	}
	key := cmp.Or(ref.Key, CAKey)
	bundle, ok := files[key]
	if !ok {
		return keyNotFound("caBundleRef", ref.Name, key)
	}
	bundle = document.Text(bundle)
	if !x509.NewCertPool().AppendCertsFromPEM(bundle) {
		return problem.Stalling(v1.ReasonCABundleInvalid,
			"key %q of ConfigMap %q holds no PEM certificate; mend it", key, ref.Name)
	}
	r.addHome(CAKey, "certs/"+CAKey, bundle)
	return nil
}

func (r *renderer) filesOf(field, name string) (map[string][]byte, *problem.Problem) {
	configMap := r.ConfigMaps[name]
	if configMap == nil {
		return nil, problem.Waiting(v1.ReasonConfigMapNotFound,
			"%s needs ConfigMap %q, which does not exist; create it", field, name)
	}
	files := map[string][]byte{}
	maps.Copy(files, configMap.BinaryData)
	for key, text := range configMap.Data {
		files[key] = []byte(text)
	}
	return files, nil
}

func keyNotFound(field, name, key string) *problem.Problem {
	return problem.Waiting(v1.ReasonKeyNotFound,
		"%s needs key %q of ConfigMap %q, which has no such key; add it", field, key, name)
}
