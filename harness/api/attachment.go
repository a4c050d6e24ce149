package api

// Attachment is an image or a text file that goes with a prompt.
type Attachment struct {
	Name string `json:"name"`
	// MediaType is that of a PNG, JPEG, GIF or WebP image, or of text. If it is empty, the content decides.
	MediaType string `json:"mediaType,omitempty"`
	// Data is base64 in JSON.
	Data []byte `json:"data"`
}

// Attachments are those of one prompt. A [TurnRequest] points to them, and so stays comparable.
type Attachments []Attachment

// AttachmentInfo names a stored attachment, whose bytes can be fetched from its session by the ID.
type AttachmentInfo struct {
	ID        string `json:"id"`
	Name      string `json:"name"`
	MediaType string `json:"mediaType"`
	// Size is in bytes.
	Size int `json:"size"`
}
