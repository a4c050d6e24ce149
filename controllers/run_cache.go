package controllers

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	toolscache "k8s.io/client-go/tools/cache"

	v1 "github.com/oharness/oharness-operator/api/v1"
)

const runsPerPage = 100

// stripIfFinished drops most of a finished run, of which there may be many.
func stripIfFinished(run *v1.HarnessRun) {
	if run.Status.Phase.Finished() {
		stripTexts(run)
	}
}

// stripTexts drops what the operator does not read of a run that is over.
func stripTexts(run *v1.HarnessRun) {
	delete(run.Annotations, corev1.LastAppliedConfigAnnotation)
	run.Spec.Prompt = ""
	run.Spec.OutputSchema = nil
	run.Status.Text = ""
	run.Status.Output = nil
	run.Status.Message = ""
	run.Status.Conditions = nil
}

// newInformer has runs listed in pages. An API server that cannot stream a list would otherwise send them all whole in
// one reply, for which the operator may lack the memory.
func newInformer(
	source toolscache.ListerWatcher, kind runtime.Object, resync time.Duration, indexers toolscache.Indexers,
) toolscache.SharedIndexInformer {
	if _, isRun := kind.(*v1.HarnessRun); isRun {
		whole := toolscache.ToListerWatcherWithContext(source)
		source = &toolscache.ListWatch{
			ListWithContextFunc: func(ctx context.Context, _ metav1.ListOptions) (runtime.Object, error) {
				return listStrippedRuns(ctx, whole)
			},
			WatchFuncWithContext: whole.WatchWithContext,
		}
	}
	return toolscache.NewSharedIndexInformer(source, kind, resync, indexers)
}

func listStrippedRuns(ctx context.Context, source toolscache.ListerWithContext) (*v1.HarnessRunList, error) {
	all := &v1.HarnessRunList{}
	for {
		listed, err := source.ListWithContext(ctx, metav1.ListOptions{Limit: runsPerPage, Continue: all.Continue})
		if err != nil {
			return nil, err
		}
		page, _ := listed.(*v1.HarnessRunList)
		for i := range page.Items {
			page.Items[i].ManagedFields = nil
			stripIfFinished(&page.Items[i])
		}
		all.ListMeta = page.ListMeta
		all.Items = append(all.Items, page.Items...)
		if all.Continue == "" {
			return all, nil
		}
	}
}
