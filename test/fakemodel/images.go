package fakemodel

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"image/png"
	"strings"
)

// content is a string, or a list of texts and images in the form of any of the APIs. The model reads an image, which
// must be a PNG, as a line such as "[3x2]".
type content struct {
	text     string
	hasImage bool
}

type contentPart struct {
	Type, Text string
	ImageURL   json.RawMessage `json:"image_url"`
	Source     imageSource
}

type imageSource struct {
	Type, Data string
	MediaType  string `json:"media_type"`
}

func (c *content) UnmarshalJSON(data []byte) error {
	if data[0] != '[' {
		return json.Unmarshal(data, &c.text)
	}
	var parts []contentPart
	if err := json.Unmarshal(data, &parts); err != nil {
		return err
	}
	lines := make([]string, len(parts))
	for i, part := range parts {
		line, err := part.read()
		if err != nil {
			return err
		}
		lines[i] = line
		c.hasImage = c.hasImage || strings.Contains(part.Type, "image")
	}
	c.text = strings.Join(lines, "\n")
	return nil
}

func (p contentPart) read() (string, error) {
	var link struct{ URL string }
	var err error
	switch p.Type {
	case "text", "input_text":
		return p.Text, nil
	case "image":
		return p.Source.read()
	case "image_url":
		err = json.Unmarshal(p.ImageURL, &link)
	case "input_image":
		err = json.Unmarshal(p.ImageURL, &link.URL)
	default:
		err = fmt.Errorf("a part has the unknown type %q", p.Type)
	}
	if err != nil {
		return "", err
	}
	return readImage(link.URL)
}

func (s imageSource) read() (string, error) {
	return readImage("data:" + s.MediaType + ";" + s.Type + "," + s.Data)
}

func readImage(url string) (string, error) {
	data, isPNG := strings.CutPrefix(url, "data:image/png;base64,")
	image, err := png.Decode(base64.NewDecoder(base64.StdEncoding, strings.NewReader(data)))
	if err != nil || !isPNG {
		return "", errors.New("could not process an image")
	}
	return fmt.Sprintf("[%dx%d]", image.Bounds().Dx(), image.Bounds().Dy()), nil
}
