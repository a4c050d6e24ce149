package harness_test

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"image"
	"image/gif"
	"image/jpeg"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/a2aproject/a2a-go/v2/a2a"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/client"
	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/test/testbed"
)

func picture(width int) api.Attachment {
	return api.Attachment{Name: "a.png", MediaType: "image/png", Data: testbed.PNG(width, 1)}
}

// paddedPicture has that many bytes, most of them after the image's end.
func paddedPicture(width, size int) api.Attachment {
	file := picture(width)
	file.Data = append(file.Data, make([]byte, size-len(file.Data))...)
	return file
}

func inJPEG(into io.Writer, dot image.Image) error { return jpeg.Encode(into, dot, nil) }

func inGIF(into io.Writer, dot image.Image) error { return gif.Encode(into, dot, nil) }

// writing stands in for an encoder of WebP, which Go lacks, with a file of one pixel in base64.
func writing(file string) func(io.Writer, image.Image) error {
	return func(into io.Writer, _ image.Image) error {
		_, err := io.Copy(into, base64.NewDecoder(base64.StdEncoding, strings.NewReader(file)))
		return err
	}
}

func textFile(content string) api.Attachment {
	return api.Attachment{Name: "a.txt", Data: []byte(content)}
}

func attaching(text string, files ...api.Attachment) api.TurnRequest {
	return api.TurnRequest{Text: text, Attachments: new(api.Attachments(files))}
}

func newImageRig() *rig {
	r := newRig()
	r.options.ModelProviders[0].TakesImages = true
	return r
}

func (r *rig) attach(ctx context.Context, text string, files ...api.Attachment) api.Turn {
	GinkgoHelper()
	return testbed.Must(r.Run(ctx, r.session, attaching(text, files...)))
}

func imagesIn(request plugin.ModelRequest) (images [][]byte) {
	for _, message := range request.Messages {
		for _, one := range message.Images {
			images = append(images, one.Data)
		}
	}
	return images
}

var _ = Describe("An attachment", func() {
	DescribeTable("of text is set apart in the prompt", func(ctx context.Context, content string) {
		Expect(newRig().start(ctx).attach(ctx, "Read", textFile(content)).Text).To(
			MatchRegexp(`^you said Read\n\n\[Attached file: "a.txt".*\]\n<file-\w{24}>\né\nb\n</file-\w{24}>$`))
	},
		Entry("plain", "é\nb"),
		Entry("with a BOM and CRLF", "\xef\xbb\xbfé\r\nb\r\n"),
		Entry("in UTF-16", "\xff\xfe\xe9\x00\r\x00\n\x00b\x00"),
	)

	DescribeTable("that is an image reaches the model under its type, named or not",
		func(ctx context.Context, mediaType string, encode func(io.Writer, image.Image) error) {
			var data bytes.Buffer
			Expect(encode(&data, image.NewGray(image.Rect(0, 0, 1, 1)))).To(Succeed())
			named := api.Attachment{Name: "a", MediaType: mediaType, Data: data.Bytes()}
			r := newImageRig().start(ctx)
			r.attach(ctx, "Look", named, api.Attachment{Name: "b", Data: data.Bytes()})
			Expect(r.requests.last().Messages[0].Images).To(And(
				HaveLen(2), HaveEach(And(HaveField("MediaType", mediaType), HaveField("Data", data.Bytes())))))
		},
		Entry("JPEG", "image/jpeg", inJPEG),
		Entry("GIF", "image/gif", inGIF),
		Entry("lossy WebP", "image/webp", writing("UklGRiIAAABXRUJQVlA4IBYAAAAwAQCdASoBAAEADsD+JaQAA3AAAAAA")),
		Entry("lossless WebP", "image/webp", writing("UklGRhoAAABXRUJQVlA4TA0AAAAvAAAAEAcQERGIiP4HAA==")),
	)

	It("is refused if it is not what it says, or past a limit", func(ctx context.Context) {
		r := newImageRig().start(ctx)
		typed := func(mediaType string, file api.Attachment) api.Attachment {
			file.MediaType = mediaType
			return file
		}
		large := paddedPicture(1, 4<<20)
		for words, files := range map[string][]api.Attachment{
			"is not image/jpeg":     {typed("image/jpeg", picture(1))},
			"is not image/webp":     {typed("image/webp", textFile("<html>"))},
			"is not text":           {typed("text/plain", picture(1))},
			"is not taken":          {textFile("%PDF-1.7")},
			"is empty":              {textFile("")},
			"no control character":  {{Name: "a\nb", Data: []byte("a")}},
			"8000 pixels":           {picture(8001)},
			"at most 5 MiB":         {paddedPicture(1, 5<<20+1)},
			"10 MiB together":       {large, large, large},
			"1 MiB together":        {textFile(strings.Repeat("a", 1<<20)), textFile("b")},
			"at most 20 attachment": slices.Repeat([]api.Attachment{textFile("a")}, 21),
		} {
			Expect(r.Run(ctx, r.session, attaching("Look", files...))).Error().To(MatchError(ContainSubstring(words)))
		}
		Expect(r.requests.all()).To(BeEmpty())
	})

	It("waits in the queue across a restart, and is part of what a repeat must match", func(ctx context.Context) {
		held := newHeldTool("hold", plugin.ReadOnly)
		r := newImageRig().withTools(held.Tool).start(ctx)
		first, second := attaching("call hold {}", picture(1)), attaching("", picture(2), textFile("notes"))
		testbed.Must(r.Submit(ctx, r.session, "first", first))
		Eventually(held.entered).Should(Receive())
		Expect(r.Submit(ctx, r.session, "second", second)).To(HaveField("State", api.TurnQueued))
		checkRepeats := func() {
			for id, request := range map[string]api.TurnRequest{"first": first, "second": second} {
				Expect(r.Submit(ctx, r.session, id, request)).To(HaveField("ID", id))
				other := attaching(request.Text, picture(3))
				Expect(r.Submit(ctx, r.session, id, other)).Error().To(haveCode(api.CodeTurnConflict))
			}
		}
		checkRepeats()
		close(held.letGo)
		Expect(r.Close(ctx)).To(Succeed())
		Expect(r.start(ctx).WaitTurn(ctx, r.session, "second")).To(HaveField("Text", ContainSubstring("\nnotes\n")))
		Expect(imagesIn(r.requests.last())).To(Equal([][]byte{picture(1).Data, picture(2).Data}))
		checkRepeats()
	})

	It("is named by its event, fetched as a download, and wiped with its session", func(ctx context.Context) {
		r := newImageRig().start(ctx)
		s := serve(r)
		c := client.Client{URL: s.URL, Token: token, HTTP: s.Client()}
		photo := paddedPicture(1, 3<<20)
		copy(photo.Data[2<<20:], secret)
		page := api.Attachment{Name: "a.html", MediaType: "text/html", Data: []byte("<script>")}
		testbed.Must(c.Run(ctx, r.session, attaching("Look", photo, page)))

		named := testbed.Must(c.History(ctx, r.session, "")).Items[0].Attachments
		Expect(named).To(HaveExactElements(HaveField("Size", 3<<20), HaveField("Name", "a.html")))
		Expect(len(s.get(ctx, "/v1/sessions/"+r.session+"/events", "Accept", "application/json").body)).
			To(BeNumerically("<", 4000))
		Expect(bytes.Equal(testbed.Must(c.Attachment(ctx, r.session, named[0].ID)), photo.Data)).To(BeTrue())
		Expect(r.Attachment(ctx, r.session, named[1].ID)).To(Equal(page.Data))
		Expect(s.get(ctx, "/v1/sessions/"+r.session+"/attachments/"+named[1].ID).header).To(And(
			HaveKeyWithValue("Content-Type", ConsistOf("application/octet-stream")),
			HaveKeyWithValue("Content-Disposition", ConsistOf("attachment")),
			HaveKeyWithValue("X-Content-Type-Options", ConsistOf("nosniff"))))
		Expect(c.Attachment(ctx, r.newSession(ctx), named[0].ID)).Error().To(haveCode(api.CodeNotFound))

		Expect(r.DeleteSession(ctx, r.session)).To(Succeed())
		files := testbed.Must(filepath.Glob(filepath.Join(r.options.DataDir, "*.db*")))
		Expect(files).NotTo(BeEmpty())
		for _, file := range files {
			Expect(bytes.Contains(testbed.Must(os.ReadFile(file)), []byte(secret))).To(BeFalse(), file)
		}
	})

	It("may make only a turn's body large, and only by its data", func(ctx context.Context) {
		r := newImageRig().start(ctx)
		s := serve(r)
		turns := "/v1/sessions/" + r.session + "/turns"
		body := string(testbed.Must(json.Marshal(attaching("Look", paddedPicture(1, 2<<20)))))
		Expect([]response{
			s.post(ctx, "/v1/sessions", body),
			s.post(ctx, turns, `{"attachments": [`+strings.Repeat("{},", 1<<19)+`{}]}`),
		}).To(HaveEach(beRefused(http.StatusRequestEntityTooLarge, api.CodeTooLarge)))

		for range 3 { // Each takes half of the room, so one that kept it would hold up the third.
			ofUnknownLength := io.MultiReader(strings.NewReader(body))
			request := testbed.Must(http.NewRequestWithContext(ctx, http.MethodPost, s.URL+turns, ofUnknownLength))
			request.Header.Set("Authorization", "Bearer "+token)
			reply, err := s.Client().Do(request)
			Expect(err).NotTo(HaveOccurred())
			Expect(reply).To(HaveHTTPStatus(http.StatusOK))
			Expect(reply.Body.Close()).To(Succeed())
		}
	})

	It("comes as a part of a chat completion, also in its history", func(ctx context.Context) {
		r := newImageRig().start(ctx)
		s := serve(r)
		encode := base64.StdEncoding.EncodeToString
		const format = `{"messages": [
			{"role": "user", "content": [{"type": "image_url", "image_url": {"url": %q}}]},
			{"role": "assistant", "content": "Nice"},
			{"role": "user", "content": [{"type": "file", "file": {"filename": "a.csv", "file_data": %q}}]}]}`
		table := "data:text/csv;charset=utf-8;base64," + encode([]byte("a,b"))
		body := fmt.Sprintf(format, "data:image/png;base64,"+encode(picture(1).Data), table)
		Expect(chatContent(s.post(ctx, completions, body))).To(MatchRegexp(`(?s)"a.csv".*\na,b\n`))
		Expect(imagesIn(r.requests.last())).To(Equal([][]byte{picture(1).Data}))
		Expect(s.post(ctx, completions, fmt.Sprintf(format, s.URL+"/a.png", table))).To(
			beChatError(http.StatusBadRequest, "Message", ContainSubstring("fetches no URL")))
	})

	It("comes by A2A, and is for those who may read its session", func(ctx SpecContext) {
		t := newTeam().start(ctx)
		request := a2aMessage("Read", a2a.TaskInfo{})
		request.Message.Parts = append(request.Message.Parts, a2a.NewRawPart([]byte("private")))
		task := t.as("owner").sendA2A(ctx, request)
		Expect(task).To(beCompletedTask(ContainSubstring("\nprivate\n")))

		session := "/v1/sessions/" + task.ContextID
		events := decode[api.List[api.Event]](t.as("owner").get(ctx, session+"/events"), http.StatusOK)
		file := session + "/attachments/" + events.Items[0].Attachments[0].ID
		Expect(t.as("owner").get(ctx, file).body).To(Equal("private"))
		Expect(t.as("admin").get(ctx, file).body).To(Equal("private"))
		Expect(t.as("other").get(ctx, file)).To(beNotFound())
	})
})
