package config

// Access lets a team share a harness. Without it, the token is everybody. With it, the token is the admin "token", and
// each session belongs to the caller who made it.
type Access struct {
	// URL is the public address of the harness, such as https://support.example.com. Browsers sign on only with it.
	URL  string `json:"url,omitempty"`
	OIDC *OIDC  `json:"oidc,omitempty"`
	// KeysDir is the absolute path of a directory with one file for each named key. A change applies at once.
	KeysDir string `json:"keysDir,omitempty"`
	// Users, Approvers and Admins list callers as user:NAME, group:NAME or key:NAME, where * stands for any text.
	// A caller who is in none of them is refused.
	Users     []string `json:"users,omitempty"`
	Approvers []string `json:"approvers,omitempty"`
	Admins    []string `json:"admins,omitempty"`
}

// OIDC is the OpenID Connect issuer that vouches for people.
type OIDC struct {
	Issuer   string `json:"issuer"`
	ClientID string `json:"clientID"`
	// ClientSecretFile is an absolute path, and is read at each sign-in. A public client has none.
	ClientSecretFile string `json:"clientSecretFile,omitempty"`
	// UsernameClaim is "email" by default, and then the issuer must have verified the address.
	UsernameClaim string `json:"usernameClaim,omitempty"`
	// GroupsClaim is "groups" by default.
	GroupsClaim string `json:"groupsClaim,omitempty"`
}
