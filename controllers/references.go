package controllers

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/lru"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/source"
)

const (
	kindSecret    = "Secret"
	kindConfigMap = "ConfigMap"
	// maxCachedReferences bounds the Secrets and ConfigMaps whose content is kept.
	maxCachedReferences = 4096
)

// referenceReader reads the Secrets and ConfigMaps that users refer to. It watches all of them as names and versions
// alone, and reads one live when it is needed and has changed, so that unrelated ones cost almost nothing and are never
// seen.
type referenceReader struct {
	names cache.Cache
	live  client.Reader
	read  *lru.Cache
}

type referenceKey struct {
	kind string
	name types.NamespacedName
}

func newReferenceReader(mgr ctrl.Manager, namespaces []string) (*referenceReader, error) {
	names, err := cache.New(mgr.GetConfig(), cache.Options{
		HTTPClient: mgr.GetHTTPClient(), Scheme: mgr.GetScheme(), Mapper: mgr.GetRESTMapper(),
		DefaultNamespaces: namespaceConfigs(namespaces),
		DefaultTransform: func(object any) (any, error) {
			// An annotation of kubectl apply holds the whole Secret.
			if o, ok := object.(*metav1.PartialObjectMetadata); ok {
				o.ObjectMeta = metav1.ObjectMeta{
					Name: o.Name, Namespace: o.Namespace, ResourceVersion: o.ResourceVersion,
				}
			}
			return object, nil
		},
	})
	if err != nil {
		return nil, err
	}
	reader := &referenceReader{names: names, live: mgr.GetAPIReader(), read: lru.New(maxCachedReferences)}
	return reader, mgr.Add(sharedCache{names})
}

// sharedCache has the manager start a cache with its own, in every replica and before anything reads it.
type sharedCache struct{ cache.Cache }

func (c sharedCache) GetCache() cache.Cache { return c.Cache }

func metadataOf(kind string) *metav1.PartialObjectMetadata {
	return &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: kind}}
}

// watch returns the changes of a kind, mapped to whom they concern.
func (r *referenceReader) watch(kind string, concerned handler.MapFunc) source.Source {
	return source.Kind[client.Object](r.names, metadataOf(kind), handler.EnqueueRequestsFromMapFunc(concerned))
}

func (r *referenceReader) secret(ctx context.Context, namespace, name string) (*corev1.Secret, error) {
	return readReference[corev1.Secret](ctx, r,
		referenceKey{kindSecret, types.NamespacedName{Namespace: namespace, Name: name}})
}

func (r *referenceReader) configMap(ctx context.Context, namespace, name string) (*corev1.ConfigMap, error) {
	return readReference[corev1.ConfigMap](ctx, r,
		referenceKey{kindConfigMap, types.NamespacedName{Namespace: namespace, Name: name}})
}

// readReference returns nil for an object that does not exist. The caller must not change what it gets.
func readReference[T any, P pointerTo[T]](ctx context.Context, r *referenceReader, key referenceKey) (P, error) {
	watched := metadataOf(key.kind)
	if err := r.names.Get(ctx, key.name, watched); client.IgnoreNotFound(err) != nil {
		return nil, err
	}
	cached, _ := r.read.Get(key)
	if object, ok := cached.(P); ok && object.GetResourceVersion() == watched.ResourceVersion {
		return object, nil
	}
	r.read.Remove(key)
	// One that the watch does not know may have been created a moment before the Harness.
	object, err := find[T, P](ctx, r.live, key.name)
	if object != nil {
		object.SetManagedFields(nil)
		object.SetAnnotations(nil)
		r.read.Add(key, object)
	}
	return object, err
}
