package api

// Caller is who a request's credential stands for.
type Caller struct {
	// Name is "user:NAME", "key:NAME" or "token".
	Name string `json:"name"`
	Role Role   `json:"role"`
}

// Role says what a caller may do. Each role includes the one before it.
type Role string

// The roles.
const (
	// RoleUser has sessions of their own.
	RoleUser Role = "user"
	// RoleApprover answers the requests for approval of others, and reads a session while it waits for that.
	RoleApprover Role = "approver"
	// RoleAdmin reads, cancels and deletes any session, and answers any request for approval.
	RoleAdmin Role = "admin"
)
