package controllers

import (
	"cmp"
	"context"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/oharness/oharness-operator/api/v1"
	"github.com/oharness/oharness-operator/controllers/internal/problem"
	"github.com/oharness/oharness-operator/controllers/internal/workload"
)

const kindHarness = "Harness"

// errStale means that the cluster is not as the cache says.
var errStale = errors.New("the cache is behind")

func isStale(err error) bool { return errors.Is(err, errStale) || apierrors.IsConflict(err) }

// owns reports whether an object is the Harness's: it has its label and no other live controller, or the Harness
// already controls it. An earlier Harness of the same name is not live, so a restored backup is adopted.
func (rec *reconciliation) owns(object client.Object) bool {
	labelled := workload.HarnessName(object) == rec.harness.Name
	controller := metav1.GetControllerOfNoCopy(object)
	if controller == nil {
		return labelled
	}
	return controller.UID == rec.harness.UID || labelled && rec.isHarness(*controller)
}

func (rec *reconciliation) isHarness(ref metav1.OwnerReference) bool {
	group := schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind).Group
	return group == v1.GroupVersion.Group && ref.Kind == kindHarness && ref.Name == rec.harness.Name
}

// adopt gives an object our labels and, if it is to go with the Harness, our owner reference.
func (rec *reconciliation) adopt(object client.Object, dependent bool) {
	object.SetLabels(labels.Merge(object.GetLabels(), workload.Labels(rec.harness)))
	if dependent && metav1.IsControlledBy(object, rec.harness) {
		return
	}
	owners := slices.DeleteFunc(slices.Clone(object.GetOwnerReferences()), rec.isHarness)
	if dependent {
		owners = append(owners, *metav1.NewControllerRef(rec.harness, v1.GroupVersion.WithKind(kindHarness)))
	}
	object.SetOwnerReferences(owners)
}

// adoptPod repairs the pod's labels and owner. It returns nil for a pod that is somebody else's.
func (rec *reconciliation) adoptPod(ctx context.Context, pod *corev1.Pod, own labels.Set) (*corev1.Pod, error) {
	if !rec.owns(pod) {
		rec.recordObstacle(nameTaken(pod), true)
		return nil, nil //nolint:nilnil // There is no pod of ours.
	}
	err := rec.update(ctx, pod, func() {
		rec.adopt(pod, true)
		pod.Labels = labels.Merge(pod.Labels, own)
	})
	return pod, rec.tolerate(ctx, "change", pod, err)
}

// recordObstacle records a problem, unless it is nil or an earlier one is recorded. With blocks, no pod may start.
func (rec *reconciliation) recordObstacle(found *problem.Problem, blocks bool) {
	if found == nil {
		return
	}
	rec.obstacle = cmp.Or(rec.obstacle, found)
	rec.blocked = rec.blocked || blocks
}

func (rec *reconciliation) create(ctx context.Context, object client.Object) error {
	err := rec.client.Create(ctx, object)
	if err == nil {
		rec.writes.record(rec.key, object, false)
	}
	return err
}

// update writes what change does to the object, if it does anything, provided that nobody else has changed it.
func (rec *reconciliation) update(ctx context.Context, object client.Object, change func()) error {
	before, _ := object.DeepCopyObject().(client.Object)
	change()
	if equality.Semantic.DeepEqual(before, object) {
		return nil
	}
	err := rec.client.Patch(ctx, object, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
	if apierrors.IsNotFound(err) {
		return errStale
	} else if err == nil {
		rec.writes.record(rec.key, object, false)
	}
	return err
}

// delete removes the object as it was seen and no other, and never by force.
func (rec *reconciliation) delete(ctx context.Context, object client.Object) error {
	unchanged := client.Preconditions{UID: new(object.GetUID()), ResourceVersion: new(object.GetResourceVersion())}
	err := rec.client.Delete(ctx, object, unchanged)
	if err == nil {
		rec.writes.record(rec.key, object, true)
	}
	return client.IgnoreNotFound(err)
}

type pointerTo[T any] interface {
	*T
	client.Object
}

// find returns nil for an object that does not exist.
func find[T any, P pointerTo[T]](ctx context.Context, reader client.Reader, name types.NamespacedName) (P, error) {
	object := P(new(T))
	if err := reader.Get(ctx, name, object); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return object, nil
}
