package attachment

import (
	"bytes"
	"image"
	"image/gif"
	"image/jpeg"
	"image/png"
	"io"

	"golang.org/x/image/webp"

	"github.com/oharness/oharness-operator/harness/api"
)

const (
	maxImage = 5 << 20
	// maxSide is in pixels.
	maxSide = 8000
)

// IsImage reports whether the type is one of the four that providers take.
func IsImage(mediaType string) bool { return headerReader(mediaType) != nil }

func headerReader(mediaType string) func(io.Reader) (image.Config, error) {
	switch mediaType {
	case "image/png":
		return png.DecodeConfig
	case "image/jpeg":
		return jpeg.DecodeConfig
	case "image/gif":
		return gif.DecodeConfig
	case "image/webp":
		return webp.DecodeConfig
	default:
		return nil
	}
}

// checkImage reads only the header, so it costs the same whatever the pixels would take.
func checkImage(mediaType string, data []byte) error {
	if len(data) > maxImage {
		return api.CodeTooLarge.Errorf("an image has at most %d MiB", maxImage>>20)
	}
	header, err := headerReader(mediaType)(bytes.NewReader(data))
	if err != nil || min(header.Width, header.Height) < 1 {
		return api.CodeInvalidRequest.Errorf("its content is not %s", mediaType)
	}
	if max(header.Width, header.Height) > maxSide {
		const format = "an image has at most %d pixels on a side, and this one is %d by %d"
		return api.CodeTooLarge.Errorf(format, maxSide, header.Width, header.Height)
	}
	return nil
}
