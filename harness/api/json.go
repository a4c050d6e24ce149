package api

// JSON is the text of a JSON value, and is encoded as that value. It is a [encoding/json.RawMessage] that leaves the
// struct around it comparable.
type JSON string

// MarshalJSON implements [encoding/json.Marshaler].
func (j JSON) MarshalJSON() ([]byte, error) {
	if j == "" {
		return []byte("null"), nil
	}
	return []byte(j), nil
}

// UnmarshalJSON implements [encoding/json.Unmarshaler].
func (j *JSON) UnmarshalJSON(data []byte) error {
	*j = JSON(data)
	return nil
}
