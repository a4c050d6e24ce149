package modelanthropic

import "github.com/oharness/oharness-operator/harness/plugin"

type imageSource struct {
	Type      string `json:"type"`
	MediaType string `json:"media_type"`
	Data      []byte `json:"data"`
}

// imageBlocks returns the images of a call. Those of a prompt have no call.
func imageBlocks(images []plugin.Image, callID string) (blocks []block) {
	for _, image := range images {
		if image.CallID == callID {
			source := &imageSource{Type: "base64", MediaType: image.MediaType, Data: image.Data}
			blocks = append(blocks, block{Type: "image", Source: source})
		}
	}
	return blocks
}

// resultContent is the result's text alone, or a list of it and the call's images.
func resultContent(result plugin.ToolResult, images []plugin.Image) any {
	blocks := imageBlocks(images, result.CallID)
	if blocks == nil {
		return result.Text
	}
	return append([]block{{Type: blockText, Text: result.Text}}, blocks...)
}

// contentText returns the text of a result's block, in either form.
func (b block) contentText() string {
	if blocks, ok := b.Content.([]block); ok {
		return blocks[0].Text
	}
	text, _ := b.Content.(string)
	return text
}
