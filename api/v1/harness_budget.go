package v1

// Budget caps what the agent's model calls take in each period. It is spent when usd or tokens is reached.
//
// +kubebuilder:validation:XValidation:rule="has(self.usd) || has(self.tokens)",message="a budget needs usd or tokens"
type Budget struct {
	// period is a day, a week from Monday or a month of the calendar, in UTC.
	// +kubebuilder:validation:Enum=day;week;month
	// +required
	Period string `json:"period"`
	// usd is in US dollars, such as 200 or 0.5. It needs a price for every model that may be used.
	// +kubebuilder:validation:Minimum=0.000001
	// +kubebuilder:validation:Maximum=1000000000
	// +optional
	USD float64 `json:"usd,omitempty"`
	// tokens is the sum of input and output tokens.
	// +kubebuilder:validation:Minimum=1
	// +optional
	Tokens int64 `json:"tokens,omitempty"`
	// per set to "caller" gives each caller the whole budget. Without it, all callers share one.
	// +kubebuilder:validation:Enum=caller
	// +optional
	Per string `json:"per,omitempty"`
}
