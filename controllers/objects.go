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
func (p *pass) owns(object client.Object) bool {
	labelled := object.GetLabels()[v1.HarnessLabel] == p.harness.Name
	controller := metav1.GetControllerOfNoCopy(object)
	if controller == nil {
		return labelled
	}
	return controller.UID == p.harness.UID || labelled && p.isHarness(*controller)
}

func (p *pass) isHarness(ref metav1.OwnerReference) bool {
	group := schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind).Group
	return group == v1.GroupVersion.Group && ref.Kind == kindHarness && ref.Name == p.harness.Name
}

// adopt gives an object our labels and, if it is to go with the Harness, our owner reference.
func (p *pass) adopt(object client.Object, dependent bool) {
	object.SetLabels(labels.Merge(object.GetLabels(), workload.Labels(p.harness)))
	if dependent && metav1.IsControlledBy(object, p.harness) {
		return
	}
	owners := slices.DeleteFunc(slices.Clone(object.GetOwnerReferences()), p.isHarness)
	if dependent {
		owners = append(owners, *metav1.NewControllerRef(p.harness, v1.GroupVersion.WithKind(kindHarness)))
	}
	object.SetOwnerReferences(owners)
}

// takePod returns nil for a pod that is somebody else's.
func (p *pass) takePod(ctx context.Context, pod *corev1.Pod, check bool) (*corev1.Pod, error) {
	if !p.owns(pod) {
		p.obstruct(nameTaken(pod), true)
		return nil, nil //nolint:nilnil // There is no pod of ours.
	}
	err := p.update(ctx, pod, func() {
		p.adopt(pod, true)
		pod.Labels = labels.Merge(pod.Labels, workload.PodLabels(p.harness, check))
	})
	return pod, p.tolerate(ctx, "change", pod, err)
}

func (p *pass) obstruct(found *problem.Problem, blocks bool) {
	p.obstacle, p.blocked = cmp.Or(p.obstacle, found), p.blocked || blocks && found != nil
}

func (p *pass) create(ctx context.Context, object client.Object) error {
	err := p.client.Create(ctx, object)
	if err == nil {
		p.writes.note(p.key, object, false)
	}
	return err
}

// update writes what change does to the object, if it does anything, provided that nobody else has changed it.
func (p *pass) update(ctx context.Context, object client.Object, change func()) error {
	before, _ := object.DeepCopyObject().(client.Object)
	if change(); equality.Semantic.DeepEqual(before, object) {
		return nil
	}
	err := p.client.Patch(ctx, object, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
	if apierrors.IsNotFound(err) {
		return errStale
	} else if err == nil {
		p.writes.note(p.key, object, false)
	}
	return err
}

// delete removes the object as it was seen and no other, and never by force.
func (p *pass) delete(ctx context.Context, object client.Object) error {
	err := p.client.Delete(ctx, object, client.Preconditions{UID: new(object.GetUID()), ResourceVersion: new(object.GetResourceVersion())})
	if err == nil {
		p.writes.note(p.key, object, true)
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
