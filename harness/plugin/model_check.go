package plugin

// ModelVerdict is the answer of [ModelProvider.Check]. [ModelNotFound] and [ModelKeyRefused] reject a change, so give
// them only when a real call is sure to fail.
type ModelVerdict string

// The verdicts.
const (
	// ModelUnverified means that the server answered, but not the question: it lacks the route, say.
	ModelUnverified ModelVerdict = ""
	// ModelFound means that the server took the key and has the model.
	ModelFound ModelVerdict = "Found"
	// ModelNotFound means that the server does not have the model.
	ModelNotFound ModelVerdict = "NotFound"
	// ModelKeyRefused means that the server refuses the credential for model calls too.
	ModelKeyRefused ModelVerdict = "KeyRefused"
	// ModelKeyMissing means that the server wants a credential and there is none. It rejects no change, since the
	// credential may come from a plugin that a check does not set up.
	ModelKeyMissing ModelVerdict = "KeyMissing"
	// ModelUnreachable means that the server gave no answer, or is failing.
	ModelUnreachable ModelVerdict = "Unreachable"
)
