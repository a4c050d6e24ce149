package document

import (
	"bytes"
	"fmt"
	"net/http"
	"strings"
	"unicode/utf8"
)

// CheckText returns an error that says what a file is, unless it is text.
func CheckText(name string, data []byte) error {
	if mediaType := binaryType(data); mediaType != "" {
		return fmt.Errorf("%s is a binary file (%s, %d bytes) and cannot be shown", name, mediaType, len(data))
	}
	return nil
}

// binaryType returns the media type of data that is not text, and "" for text.
func binaryType(data []byte) string {
	text := Text(data)
	mediaType := http.DetectContentType(text)
	isText := strings.HasPrefix(mediaType, "text/")
	hasNUL := bytes.ContainsRune(text, 0)
	switch {
	case isText && hasNUL:
		return "application/octet-stream"
	case isText:
		return ""
	case hasNUL, !utf8.Valid(text), mediaType == "application/pdf": // A PDF may be all ASCII.
		return mediaType
	default:
		return "" // Prose may begin with a short signature, such as a bitmap's "BM".
	}
}
