package limit

// Attachments and AttachmentBytes bound the files of one prompt, and the images of one tool's result.
const (
	Attachments     = 20
	AttachmentBytes = 10 << 20
)
