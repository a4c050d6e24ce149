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

func (p *pass) readKeptLog(ctx context.Context) error {
	secret, err := find[corev1.Secret](ctx, p.client, p.named(p.harness.LogSecretName()))
	if secret != nil && p.owns(secret) && secret.Annotations[logPodAnnotation] != "" {
		p.keptLog = secret
	}
	return err
}

// keptRevision returns the number of the revision whose log is kept, or zero.
func (p *pass) keptRevision() int64 {
	if p.keptLog == nil {
		return 0
	}
	number, _ := strconv.ParseInt(p.keptLog.Annotations[logRevisionAnnotation], 10, 64)
	return number
}

// keepLog saves the log of the pod that is about to be deleted, if it has failed. The rollback goes on without it.
func (p *pass) keepLog(ctx context.Context) {
	observed := p.facts().Rollout
	r := observed.Revision(observed.Pod.Revision)
	if r == nil || r.Failure == nil || observed.Pod.Fault == nil {
		return
	}
	if p.keptLog != nil && p.keptLog.Annotations[logPodAnnotation] == string(p.pod.UID) {
		return
	}
	text, err := p.readFailedLog(ctx)
	if err == nil {
		err = p.writeKeptLog(ctx, endOfLog(text))
	}
	if err != nil {
		log.FromContext(ctx).Error(err, "the failed pod's log is not kept", "revision", r.Number)
	}
}

// readFailedLog prefers the container's previous run: the kubelet restarts one that has exited at once.
func (p *pass) readFailedLog(ctx context.Context) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, logTimeout)
	defer cancel()
	text, err := p.readLog(ctx, true)
	if err != nil {
		return p.readLog(ctx, false)
	}
	return text, nil
}

func (p *pass) readLog(ctx context.Context, previous bool) ([]byte, error) {
	options := &corev1.PodLogOptions{Container: v1.ContainerName, Previous: previous, TailLines: new(int64(keptLines))}
	stream, err := p.pods.Pods(p.pod.Namespace).GetLogs(p.pod.Name, options).Stream(ctx)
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

func (p *pass) writeKeptLog(ctx context.Context, text []byte) error {
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: p.key.Namespace, Name: p.harness.LogSecretName()}}
	number := strconv.FormatInt(revision.NumberOf(p.pod), 10)
	fill := func() {
		p.adopt(secret, true)
		metav1.SetMetaDataAnnotation(&secret.ObjectMeta, logRevisionAnnotation, number)
		metav1.SetMetaDataAnnotation(&secret.ObjectMeta, logPodAnnotation, string(p.pod.UID))
		secret.Data = map[string][]byte{v1.LogKey: text}
	}
	var err error
	if p.keptLog == nil {
		fill()
		err = p.create(ctx, secret)
	} else {
		secret = p.keptLog.DeepCopy()
		err = p.update(ctx, secret, fill)
	}
	if err == nil {
		p.keptLog = secret
		return nil
	}
	if found := refusal(err, v1.ReasonObjectRefused, secret, "mend the policy or quota"); found != nil {
		return errors.New(found.Message) // The error itself may quote the log.
	}
	return fmt.Errorf("write %s: %w", describe(secret), err)
}

// tidyLog deletes the kept log once its revision has gone, or has become good.
func (p *pass) tidyLog(ctx context.Context) error {
	if p.keptLog == nil {
		return nil
	}
	r := p.facts().Rollout.Revision(p.keptRevision())
	if r != nil && r.Marks != (rollout.Marks{Good: true}) {
		return nil
	}
	secret := p.keptLog
	err := p.delete(ctx, secret)
	if err == nil {
		p.keptLog = nil
	}
	return p.tolerate(ctx, "delete", secret, err)
}
