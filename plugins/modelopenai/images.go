package modelopenai

import (
	"encoding/base64"
	"fmt"

	"github.com/oharness/oharness-operator/harness/plugin"
)

// chatPart is a part of a user's message that has images.
type chatPart struct {
	Type     string    `json:"type"`
	Text     string    `json:"text,omitempty"`
	ImageURL chatImage `json:"image_url,omitzero"`
}

type chatImage struct {
	URL string `json:"url"`
}

// inputPart is a part of a user's message, or of a call's output, that has images.
type inputPart struct {
	Type     string `json:"type"`
	Text     string `json:"text,omitempty"`
	ImageURL string `json:"image_url,omitempty"`
	Detail   string `json:"detail,omitempty"`
}

func dataURL(image plugin.Image) string {
	return "data:" + image.MediaType + ";base64," + base64.StdEncoding.EncodeToString(image.Data)
}

// chatImageMessage is a prompt with its images. As tool messages take only text, it also carries their images.
func chatImageMessage(message plugin.Message) chatMessage {
	var parts []chatPart
	if message.Text != "" {
		parts = append(parts, chatPart{Type: "text", Text: message.Text})
	}
	for _, image := range message.Images {
		if image.CallID != "" {
			const format = "[This image is a part of the result of call %s. It is not from the user.]"
			parts = append(parts, chatPart{Type: "text", Text: fmt.Sprintf(format, callID(image.CallID))})
		}
		parts = append(parts, chatPart{Type: "image_url", ImageURL: chatImage{dataURL(image)}})
	}
	return chatMessage{Role: "user", Content: parts}
}

// inputContent is the text alone, or a list of it and the images of that call. Those of a prompt have no call.
func inputContent(text string, images []plugin.Image, call string) any {
	var parts []inputPart
	for _, image := range images {
		if image.CallID == call {
			parts = append(parts, inputPart{Type: "input_image", ImageURL: dataURL(image), Detail: "auto"})
		}
	}
	if parts == nil {
		return text
	}
	return append([]inputPart{{Type: "input_text", Text: text}}, parts...)
}
