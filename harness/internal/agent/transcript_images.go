package agent

import (
	"slices"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/internal/attachment"
	"github.com/oharness/oharness-operator/harness/internal/store"
	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/internal/limit"
)

const (
	// imageTokens is about what providers count for a large image, which they scale down.
	imageTokens = 1600

	tooOldNote  = "\n[An image is left out here, to make room for newer ones.]"
	refusedNote = "\n[An image is left out here, because the model did not take it.]"
)

// imageRef is an image of a prompt or of a call's result. Its bytes stay in the store.
type imageRef struct {
	api.AttachmentInfo
	callID string
}

// addImages gives the newest exchange those of a record. The conversation keeps as many as one prompt may have, which
// is within what providers take in one request.
func (t *transcript) addImages(record store.Record) {
	if len(record.Attachments) == 0 {
		return
	}
	newest := &t.exchanges[len(t.exchanges)-1]
	for _, info := range record.Attachments {
		if attachment.IsImage(info.MediaType) {
			newest.images = append(newest.images, imageRef{info, record.CallID})
		}
	}
	count, size := 0, 0
	for i := range slices.Backward(t.exchanges) {
		x := &t.exchanges[i]
		excess := 0
		for _, image := range slices.Backward(x.images) {
			count++
			size += image.Size
			if count > limit.Attachments || size > limit.AttachmentBytes {
				excess++
			}
		}
		x.dropImages(excess, tooOldNote)
	}
}

// dropImages puts a note in the place of each of the first images. It changes no slice, since a copy may share them.
func (x *exchange) dropImages(count int, note string) {
	for _, image := range x.images[:count] {
		x.message.Text, x.results = withNote(x.message.Text, x.results, image.callID, note)
	}
	x.images = x.images[count:]
}

// withNote adds a note to the result of a call or, if there is no call, to the text.
func withNote(text string, results []plugin.ToolResult, callID, note string) (string, []plugin.ToolResult) {
	i := slices.IndexFunc(results, func(r plugin.ToolResult) bool { return r.CallID == callID })
	if i < 0 {
		return text + note, results
	}
	results = slices.Clone(results)
	results[i].Text += note
	return text, results
}

// requestImages returns the exchange's images without their Data, which [Turn.loadImages] adds.
func (x *exchange) requestImages() (images []plugin.Image) {
	for _, image := range x.images {
		images = append(images, plugin.Image{ID: image.ID, MediaType: image.MediaType, CallID: image.callID})
	}
	return images
}

// omitsImagesOf never holds for the running turn's prompt: an answer without what was asked about would mislead.
func (t *transcript) omitsImagesOf(x exchange, omission store.Omission) bool {
	if len(x.images) == 0 || t.isPrompt(x) {
		return false
	}
	return omission == store.OmitImages || omission == store.OmitNewImages && !x.accepted
}

func (t *transcript) isPrompt(x exchange) bool {
	return x.seq == t.turnSeq && x.message.Role == plugin.RoleUser
}

// promptHasImages is about the running turn.
func (t *transcript) promptHasImages() bool {
	return slices.ContainsFunc(t.exchanges, func(x exchange) bool { return t.isPrompt(x) && len(x.images) > 0 })
}

// imageRepairs leave out the images that no provider has answered yet, and then all, as another model may need.
func (t *transcript) imageRepairs() []repair {
	var hasNew, hasAccepted bool
	for _, x := range t.exchanges {
		if t.omitsImagesOf(x, store.OmitImages) {
			hasNew = hasNew || !x.accepted
			hasAccepted = hasAccepted || x.accepted
		}
	}
	var repairs []repair
	if hasNew {
		repairs = append(repairs, repair{leavesOut: "images that it has not taken", omission: store.OmitNewImages})
	}
	if hasAccepted {
		repairs = append(repairs, repair{leavesOut: "earlier images", omission: store.OmitImages})
	}
	return repairs
}
