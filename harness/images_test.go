package harness_test

import (
	"bytes"
	"context"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/plugin"
)

func camera(files ...api.Attachment) plugin.Tool {
	var images plugin.Images
	for _, file := range files {
		images = append(images, plugin.Image{MediaType: file.MediaType, Data: file.Data})
	}
	tool := echo("camera", plugin.ReadOnly)
	tool.Execute = func(context.Context, plugin.Call) (plugin.Result, error) {
		return plugin.Result{Text: "taken", Images: &images}, nil
	}
	return tool
}

// refusing has the model reject every request with that image.
func (r *rig) refusing(file api.Attachment) *rig {
	r.stream = func(ctx context.Context, request plugin.ModelRequest, emit emitFunc) (plugin.Reply, error) {
		if slices.ContainsFunc(imagesIn(request), func(data []byte) bool { return bytes.Equal(data, file.Data) }) {
			return plugin.Reply{}, &plugin.ModelError{Kind: plugin.ModelRejected, Message: "no"}
		}
		return scriptedModel(ctx, request, emit)
	}
	return r
}

var _ = Describe("An image", func() {
	const notTaken = "the model did not take it"

	It("that is refused fails its turn alone, and the other images stay", func(ctx context.Context) {
		r := newImageRig().refusing(picture(2)).start(ctx)
		r.attach(ctx, "One", picture(1))
		Expect(r.attach(ctx, "Two", picture(2)).Error.Message).To(HavePrefix("no; the prompt has images"))
		Expect(r.attach(ctx, "Three", picture(3)).State).To(Equal(api.TurnCompleted))

		Expect(r.Close(ctx)).To(Succeed())
		calls := len(r.requests.all())
		Expect(r.start(ctx).turn(ctx, "Four").Text).To(Equal("you said Four"))
		Expect(r.requests.all()).To(HaveLen(calls + 1))
		Expect(imagesIn(r.requests.last())).To(Equal([][]byte{picture(1).Data, picture(3).Data}))
		Expect(r.requests.last().Messages[2].Text).To(And(HavePrefix("Two"), ContainSubstring(notTaken)))
	})

	It("that was taken before is left out for a model that refuses it", func(ctx context.Context) {
		r := newImageRig().start(ctx)
		r.attach(ctx, "One", picture(1))
		Expect(r.refusing(picture(1)).turn(ctx, "Two").Text).To(Equal("you said Two"))
	})

	It("of a tool becomes a note if it is refused or broken, and the turn goes on", func(ctx context.Context) {
		r := newImageRig().withTools(camera(picture(1), picture(8001))).refusing(picture(1)).start(ctx)
		Expect(r.turn(ctx, "call camera {}").Text).To(
			And(HavePrefix("taken"), ContainSubstring("Image 2 is left out"), ContainSubstring(notTaken)))
		Expect(r.turn(ctx, "Next").Text).To(Equal("you said Next"))
		Expect(ofType(r.events(ctx, 1), api.EventToolResult)[0].Attachments).To(HaveLen(1))
	})

	It("is never dropped in silence by a provider that knows of none", func(ctx context.Context) {
		r := newRig().withTools(camera(picture(1))).start(ctx)
		Expect(r.attach(ctx, "Look", picture(1)).Error.Message).To(ContainSubstring("takes no images"))
		Expect(r.requests.all()).To(BeEmpty())
		Expect(r.turn(ctx, "call camera {}").Text).To(ContainSubstring(notTaken))
		Expect(r.requests.last().Messages[0].Text).To(ContainSubstring(notTaken))
		Expect(imagesIn(r.requests.last())).To(BeEmpty())
	})

	DescribeTable("gives way to newer ones, and its bytes cause no compaction",
		func(ctx context.Context, size, kept int) {
			r := newImageRig().start(ctx)
			for width := range kept + 1 {
				r.attach(ctx, "Look", paddedPicture(width+1, size))
			}
			Expect(r.requests.all()).To(HaveLen(kept + 1))
			Expect(imagesIn(r.requests.last())).To(HaveLen(kept))
			Expect(r.requests.last().Messages[0].Text).To(ContainSubstring("to make room for newer ones"))
		},
		Entry("by number", 1000, 20),
		Entry("by size", 4<<20, 2),
	)
})
