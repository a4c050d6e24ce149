package plugin

// Image is a picture for a model to look at.
type Image struct {
	// MediaType is image/png, image/jpeg, image/gif or image/webp.
	MediaType string `json:"mediaType"`
	// Data is base64 in JSON.
	Data []byte `json:"data"`
	// ID, in a [ModelRequest], is the same for two images only if their content is.
	ID string `json:"id,omitempty"`
	// CallID, in a tool message, says which result the image belongs to.
	CallID string `json:"callId,omitempty"`
}

// Images are those of one [Result], which points to them and so stays comparable.
type Images []Image
