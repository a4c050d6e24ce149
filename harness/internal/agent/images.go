package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/internal/attachment"
	"github.com/oharness/oharness-operator/harness/internal/host"
	"github.com/oharness/oharness-operator/harness/internal/store"
	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/internal/limit"
)

func hasImages(message plugin.Message) bool { return len(message.Images) > 0 }

// loadImages returns the request with the bytes of its images, once there is room for them. Unless there is an error,
// the caller calls release after the model's call.
func (t *Turn) loadImages(
	ctx context.Context, model *host.Model, request plugin.ModelRequest,
) (_ plugin.ModelRequest, release func(), err error) {
	if !slices.ContainsFunc(request.Messages, hasImages) {
		return request, func() {}, nil
	}
	request.Messages = slices.Clone(request.Messages)
	if !model.TakesImages() {
		return request, func() {}, t.replaceImages(model, request.Messages)
	}
	var images []*plugin.Image
	for i := range request.Messages {
		message := &request.Messages[i]
		message.Images = slices.Clone(message.Images)
		for j := range message.Images {
			images = append(images, &message.Images[j])
		}
	}
	release, err = t.readImages(ctx, images)
	return request, release, err
}

func (t *Turn) readImages(ctx context.Context, images []*plugin.Image) (release func(), err error) {
	infos := make([]api.AttachmentInfo, len(images))
	var size int64
	for i, image := range images {
		infos[i], err = t.runner.Store.Attachment(ctx, t.session.Number, image.ID)
		if err != nil {
			return nil, err
		}
		size += int64(infos[i].Size)
	}
	release, err = t.runner.imageRoom.Take(ctx, size)
	if err != nil {
		return nil, err
	}
	for i, image := range images {
		image.Data, err = t.runner.Store.AttachmentData(ctx, t.session.Number, infos[i])
		if err != nil {
			release()
			return nil, err
		}
	}
	return release, nil
}

// replaceImages puts notes in their place for a provider that would pass over them, unless the prompt has some.
func (t *Turn) replaceImages(model *host.Model, messages []plugin.Message) error {
	for i := range messages {
		message := &messages[i]
		if message.Role == plugin.RoleUser && hasImages(*message) && t.history.promptHasImages() {
			text := fmt.Sprintf("the provider of model %q takes no images", model.ID)
			return &plugin.ModelError{Kind: plugin.ModelRejected, Message: text}
		}
		for _, image := range message.Images {
			message.Text, message.Results = withNote(message.Text, message.Results, image.CallID, refusedNote)
		}
		message.Images = nil
	}
	return nil
}

// withImageHint says what to do about a rejected prompt that has images, since providers seldom do.
func (t *transcript) withImageHint(err error) error {
	fault, ok := errors.AsType[*plugin.ModelError](err)
	if !ok || fault.Kind != plugin.ModelRejected || fault.NoSuchModel || !t.promptHasImages() {
		return err
	}
	const hint = "; the prompt has images, so choose a model that takes them, or ask again without them"
	return &plugin.ModelError{Kind: fault.Kind, Message: fault.Message + hint}
}

// attachImages adds a tool's images to the record of its result. The model is told of any that is left out.
func attachImages(record *store.Record, images *plugin.Images) {
	if images == nil || record.IsError {
		return
	}
	var files []attachment.File
	size := 0
	for i, image := range *images {
		size += len(image.Data)
		if i >= limit.Attachments || size > limit.AttachmentBytes {
			const format = "\n[The images from number %d on are left out: a result has at most %d, and %d MiB.]"
			record.Text += fmt.Sprintf(format, i+1, limit.Attachments, limit.AttachmentBytes>>20)
			break
		}
		name := fmt.Sprintf("image-%d", i+1)
		file, err := attachment.Check(api.Attachment{Name: name, MediaType: image.MediaType, Data: image.Data})
		if err == nil && !attachment.IsImage(file.MediaType) {
			err = errors.New("it is not a PNG, JPEG, GIF or WebP image")
		}
		if err != nil {
			record.Text += fmt.Sprintf("\n[Image %d is left out: %v.]", i+1, err)
			continue
		}
		files = append(files, file)
	}
	record.Attach(files)
}
