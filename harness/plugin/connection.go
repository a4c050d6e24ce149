package plugin

import (
	"context"
	"errors"
)

// Connection asks a person to link an account. The chat shows Connect and Cancel, and the call waits.
type Connection struct {
	// Service names what is to be connected, such as "gmail".
	Service string
	// Link is called each time the person chooses Connect, and never otherwise. It returns the http or https URL at
	// which they consent, or "" when that is no longer needed. The URL goes to that person alone: it is not stored,
	// logged or shown to the model. The text of an error is shown, and ends the wait.
	Link func(context.Context) (string, error)
	// Wait runs from when the question is shown, and returns once the account is connected.
	Wait func(context.Context) error
}

// Why [Call.Connect] ends without a connection. The texts are meant for the model.
var (
	ErrUnattended = errors.New("nobody attends this turn; " +
		"ask for it in the web chat or in \"kubectl harness chat\", and choose Connect there")
	ErrDeclined       = errors.New("the person chose Cancel")
	ErrConnectTimeout = errors.New("it was not connected within ten minutes")
)
