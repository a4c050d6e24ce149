package controllers

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/log"

	v1 "github.com/oharness/oharness-operator/api/v1"
	"github.com/oharness/oharness-operator/controllers/internal/revision"
	"github.com/oharness/oharness-operator/controllers/internal/rollout"
)

// A rollback deletes the failed pod, and so its log. The end of that is kept in a Secret, because plugins write to it.
const (
	// The kept log's annotations say whose it is.
	logRevisionAnnotation = "oharness.dev/log-of-revision"
	logPodAnnotation      = "oharness.dev/log-of-pod"

	keptLines = 200
	keptBytes = 32 << 10
	// maxLogRead is what is read of those lines, and logTimeout how long a rollback waits for them.
	maxLogRead = 4 << 20
	logTimeout = 3 * time.Second
)

func (rec *reconciliation) readKeptLog(ctx context.Context) error {
	secret, err := find[corev1.Secret](ctx, rec.client, rec.keyOf(rec.harness.LogSecretName()))
	if secret != nil && rec.owns(secret) && secret.Annotations[logPodAnnotation] != "" {
		rec.keptLog = secret
	}
	return err
}

// keptRevision returns the number of the revision whose log is kept, or zero.
func (rec *reconciliation) keptRevision() int64 {
	if rec.keptLog == nil {
		return 0
	}
	number, _ := strconv.ParseInt(rec.keptLog.Annotations[logRevisionAnnotation], 10, 64)
	return number
}

// keepLog saves the log of the pod that is about to be deleted, if it has failed. The rollback goes on without it.
func (rec *reconciliation) keepLog(ctx context.Context) {
	observed := rec.facts().Rollout
	r := observed.Revision(observed.Pod.Revision)
	if r == nil || r.Failure == nil || observed.Pod.Fault == nil {
		return
	}
	if rec.keptLog != nil && rec.keptLog.Annotations[logPodAnnotation] == string(rec.pod.UID) {
		return
	}
	text, err := rec.readFailedLog(ctx)
	if err == nil {
		err = rec.writeKeptLog(ctx, endOfLog(text))
	}
	if err != nil {
		log.FromContext(ctx).Error(err, "the failed pod's log is not kept", "revision", r.Number)
	}
}

// readFailedLog prefers the container's previous run: the kubelet restarts one that has exited at once.
func (rec *reconciliation) readFailedLog(ctx context.Context) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, logTimeout)
	defer cancel()
	text, err := rec.readLog(ctx, true)
	if err != nil {
		return rec.readLog(ctx, false)
	}
	return text, nil
}

func (rec *reconciliation) readLog(ctx context.Context, previous bool) ([]byte, error) {
	options := &corev1.PodLogOptions{Container: v1.ContainerName, Previous: previous, TailLines: new(int64(keptLines))}
	stream, err := rec.pods.Pods(rec.pod.Namespace).GetLogs(rec.pod.Name, options).Stream(ctx)
	if err != nil {
		return nil, fmt.Errorf("ask for the log: %w", err)
	}
	defer stream.Close()
	text, err := io.ReadAll(io.LimitReader(stream, maxLogRead))
	if err != nil {
		return nil, fmt.Errorf("read the log: %w", err)
	}
	if bytes.HasPrefix(text, []byte("unable to retrieve container logs")) { // A kubelet says so with status 200.
		return nil, errors.New("the node has removed the log")
	}
	return text, nil
}

// endOfLog returns the last lines that fit, or the end of a last line that does not.
func endOfLog(text []byte) []byte {
	if len(text) <= keptBytes {
		return text
	}
	text = text[len(text)-keptBytes:]
	if _, lines, _ := bytes.Cut(text, []byte("\n")); len(lines) > 0 {
		return lines
	}
	return text
}

func (rec *reconciliation) writeKeptLog(ctx context.Context, text []byte) error {
	secret := &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: rec.key.Namespace, Name: rec.harness.LogSecretName()},
	}
	number := strconv.FormatInt(revision.NumberOf(rec.pod), 10)
	fill := func() {
		rec.adopt(secret, true)
		metav1.SetMetaDataAnnotation(&secret.ObjectMeta, logRevisionAnnotation, number)
		metav1.SetMetaDataAnnotation(&secret.ObjectMeta, logPodAnnotation, string(rec.pod.UID))
		secret.Data = map[string][]byte{v1.LogKey: text}
	}
	var err error
	if rec.keptLog == nil {
		fill()
		err = rec.create(ctx, secret)
	} else {
		secret = rec.keptLog.DeepCopy()
		err = rec.update(ctx, secret, fill)
	}
	if err == nil {
		rec.keptLog = secret
		return nil
	}
	if found := refusal(err, v1.ReasonObjectRefused, secret, "mend the policy or quota"); found != nil {
		return errors.New(found.Message) // The error itself may quote the log.
	}
	return fmt.Errorf("write %s: %w", describe(secret), err)
}

// pruneKeptLog deletes the kept log once its revision has gone, or has become good.
func (rec *reconciliation) pruneKeptLog(ctx context.Context) error {
	if rec.keptLog == nil {
		return nil
	}
	r := rec.facts().Rollout.Revision(rec.keptRevision())
	if r != nil && r.Marks != (rollout.Marks{Good: true}) {
		return nil
	}
	secret := rec.keptLog
	err := rec.delete(ctx, secret)
	if err == nil {
		rec.keptLog = nil
	}
	return rec.tolerate(ctx, "delete", secret, err)
}
