package testbed

import (
	"bytes"
	"image"
	"image/png"

	"github.com/onsi/gomega"
)

// PNG returns a black image of that size.
func PNG(width, height int) []byte {
	var data bytes.Buffer
	gomega.Expect(png.Encode(&data, image.NewGray(image.Rect(0, 0, width, height)))).To(gomega.Succeed())
	return data.Bytes()
}
