package providers_test

import (
	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/plugins/modelanthropic"
	"github.com/oharness/oharness-operator/plugins/modelopenai"
)

// wireFormat is one API, with the plugin that speaks it.
type wireFormat struct {
	name   string
	plugin func() plugin.Plugin
	// config has the fields that follow baseURL, and path is where the requests go below it.
	config, path string
}

var (
	chat      = wireFormat{"chat", modelopenai.Plugin, "", "/chat/completions"}
	responses = wireFormat{"responses", modelopenai.Plugin, `, "api": "responses"`, "/responses"}
	messages  = wireFormat{"messages", modelanthropic.Plugin, "", "/v1/messages"}

	formats = []wireFormat{chat, responses, messages}
)
