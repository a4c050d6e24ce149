package openai

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"strconv"
	"strings"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/internal/protocol"
)

type contentPart struct {
	Type     string `json:"type"`
	Text     string `json:"text"`
	Refusal  string `json:"refusal"`
	ImageURL struct {
		URL string `json:"url"`
	} `json:"image_url"`
	File struct {
		Filename string `json:"filename"`
		FileData string `json:"file_data"`
	} `json:"file"`
}

// readParts joins the texts of a message, and decodes its images and files.
func readParts(content json.RawMessage, param string) (string, api.Attachments, error) {
	if err := protocol.CheckValues[[]contentPart](content); err != nil {
		return "", nil, err
	}
	var parts []contentPart
	if json.Unmarshal(content, &parts) != nil {
		return "", nil, invalid(param, "content is a string or a list of parts")
	}
	var texts []string
	var files api.Attachments
	for _, part := range parts {
		if part.Type == "text" || part.Type == "refusal" {
			texts = append(texts, part.Text+part.Refusal)
			continue
		}
		file, err := part.attachment(strconv.Itoa(len(files)+1), param)
		if err != nil {
			return "", nil, err
		}
		files = append(files, file)
	}
	return strings.Join(texts, "\n"), files, nil
}

func (p contentPart) attachment(number, param string) (api.Attachment, error) {
	switch {
	case p.Type == "image_url" && strings.HasPrefix(p.ImageURL.URL, "data:"):
		return decodeFile("image-"+number, p.ImageURL.URL, param)
	case p.Type == "image_url":
		return api.Attachment{}, invalid(param, "this agent fetches no URL; send the image as a base64 data URL")
	case p.Type == "file" && p.File.FileData != "":
		return decodeFile(cmp.Or(p.File.Filename, "file-"+number), p.File.FileData, param)
	case p.Type == "file":
		return api.Attachment{}, invalid(param, "this agent knows no file_id; send the file as file_data")
	default:
		return api.Attachment{}, invalid(param, `a part's type is "text", "image_url" or "file"`)
	}
}

// decodeFile takes a data URL, or base64 alone.
func decodeFile(name, encoded, param string) (file api.Attachment, err error) {
	file.Name = name
	isBase64 := true
	if rest, isURL := strings.CutPrefix(encoded, "data:"); isURL {
		file.MediaType, encoded, isBase64 = strings.Cut(rest, ";base64,")
	}
	file.Data, err = base64.StdEncoding.DecodeString(encoded)
	if err != nil || !isBase64 {
		return file, invalid(param, "an image or a file has the form data:MEDIA-TYPE;base64,DATA")
	}
	return file, nil
}
