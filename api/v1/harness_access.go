package v1

// Access says who may use an agent. A caller who is in none of users, approvers and admins is refused.
//
// +kubebuilder:validation:XValidation:rule="!(has(self.keysSecretRef) && has(self.oidc) && has(self.oidc.clientSecretRef) && self.keysSecretRef.name == self.oidc.clientSecretRef.name)",message="each entry of keysSecretRef is an API key, so the client secret needs another Secret"
type Access struct {
	// url is the agent's public address, such as "https://support.example.com". Browsers sign on only with it. The
	// issuer must allow this address, followed by /web/callback, as a redirect URI. It may have a path, which the
	// proxy in front must strip.
	// +kubebuilder:validation:MaxLength=512
	// +kubebuilder:validation:XValidation:rule=`self.matches('^https?://([A-Za-z0-9._-]+|[[][0-9A-Fa-f:]+[]])(:[0-9]{1,5})?(/[A-Za-z0-9_~-][A-Za-z0-9._~-]*)*/?$')`,message="must be a scheme, a host and at most a plain path, such as https://example.com/support"
	// +optional
	URL string `json:"url,omitempty"`
	// oidc lets people sign in with an OpenID Connect issuer, and programs send its JWTs.
	// +optional
	OIDC *OIDC `json:"oidc,omitempty"`
	// keysSecretRef names a Secret in which each entry is one API key: the entry "ci" is the caller "key:ci". A change
	// of the Secret needs no rollout, and deleting it revokes every key. It must not be immutable.
	// +optional
	KeysSecretRef *LocalReference `json:"keysSecretRef,omitempty"`
	// users may start sessions, and see only their own. An entry is "user:NAME", "group:NAME" or "key:NAME", where "*"
	// matches any characters.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=1024
	// +optional
	Users []CallerPattern `json:"users,omitempty"`
	// approvers are users who also answer the approvals of others. If there are any, only an admin may allow a call of
	// their own. If there are none, a session's owner answers.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=1024
	// +optional
	Approvers []CallerPattern `json:"approvers,omitempty"`
	// admins may read, cancel and delete every session, and answer every approval. The API token is always an admin.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=1024
	// +optional
	Admins []CallerPattern `json:"admins,omitempty"`
}

// CallerPattern is "user:NAME", "group:NAME" or "key:NAME", where "*" matches any characters. "*" alone is every
// verified caller. Letter case counts.
//
// +kubebuilder:validation:MaxLength=512
// +kubebuilder:validation:Pattern=`^(\*|(user|group|key):\S(.*\S)?)$`
type CallerPattern string

// OIDC names an OpenID Connect issuer, and the agent's client there.
type OIDC struct {
	// issuer is the issuer's URL, exactly as its tokens have it. It must use https, unless its host is a Service, a
	// name with no dot, or a private or loopback address.
	// +kubebuilder:validation:MaxLength=512
	// +kubebuilder:validation:XValidation:rule=`self.matches('^https?://([A-Za-z0-9._-]+|[[][0-9A-Fa-f:]+[]])(:[0-9]{1,5})?(/([^?#%[:space:][:cntrl:]]|%[0-9A-Fa-f]{2})*)?$')`,message="must be a URL with no user, query or fragment, such as https://sso.example.com"
	// +kubebuilder:validation:XValidation:rule=`!self.startsWith('http://') || self.matches('^http://([A-Za-z0-9_-]+|[^/]+[.]svc([.]cluster[.]local)?|((10|127)[.][0-9]+|192[.]168|172[.](1[6-9]|2[0-9]|3[01]))[.][0-9]+[.][0-9]+|[[](::1|[Ff][CDcd][0-9A-Fa-f]{2}:[^/]*)[]])(:[0-9]+)?(/|$)')`,message="must use https, unless its host is a Service or a private address"
	// +required
	Issuer string `json:"issuer"`
	// clientID is the agent's name at the issuer, and the audience that a JWT must have.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=512
	// +required
	ClientID string `json:"clientID"`
	// clientSecretRef names the client's secret. A public client has none. A new value is rolled out like any change.
	// +optional
	ClientSecretRef *SecretKeyReference `json:"clientSecretRef,omitempty"`
	// usernameClaim holds the NAME of "user:NAME". The default is "email", and then the issuer must have verified the
	// address.
	// +kubebuilder:validation:MaxLength=256
	// +optional
	UsernameClaim string `json:"usernameClaim,omitempty"`
	// groupsClaim holds the names for "group:NAME". The default is "groups".
	// +kubebuilder:validation:MaxLength=256
	// +optional
	GroupsClaim string `json:"groupsClaim,omitempty"`
}

// SecretKeyReference names one value of a Secret.
type SecretKeyReference struct {
	LocalReference `json:",inline"`

	// key holds the value. White space around it is dropped.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[-._a-zA-Z0-9]+$`
	// +required
	Key string `json:"key"`
}
