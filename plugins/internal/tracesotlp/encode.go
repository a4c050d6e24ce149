package tracesotlp

import (
	"encoding/json"
	"strconv"
	"strings"

	"github.com/oharness/oharness-operator/harness/plugin"
)

// The numbers of OTLP's enums.
const (
	kindInternal = 1
	kindClient   = 3
	statusError  = 2
)

const schemaURL = "https://opentelemetry.io/schemas/1.41.0"

type object = map[string]any

type attributes []object

// text adds an attribute, unless it is empty.
func (a *attributes) text(key, value string) {
	if value != "" {
		*a = append(*a, object{"key": key, "value": object{"stringValue": value}})
	}
}

// count adds an attribute, unless it is zero.
func (a *attributes) count(key string, value int64) {
	if value != 0 {
		*a = append(*a, object{"key": key, "value": object{"intValue": strconv.FormatInt(value, 10)}})
	}
}

// encode returns an ExportTraceServiceRequest as OTLP/JSON, in which ids are hex and 64-bit numbers are strings.
func encode(hostName string, spans []plugin.Span) ([]byte, error) {
	var resource attributes
	resource.text("service.name", "oharness")
	resource.text("host.name", hostName)
	encoded := make([]object, len(spans))
	for i, span := range spans {
		encoded[i] = encodeSpan(span)
	}
	return json.Marshal(object{"resourceSpans": []object{{
		"resource":   object{"attributes": resource},
		"scopeSpans": []object{{"scope": object{"name": "oharness"}, "schemaUrl": schemaURL, "spans": encoded}},
	}}})
}

func encodeSpan(span plugin.Span) object {
	operation, subject, kind := operationOf(span)
	encoded := object{
		"traceId": span.TraceID, "spanId": span.ID,
		"name": strings.TrimSpace(operation + " " + subject), "kind": kind,
		"startTimeUnixNano": strconv.FormatInt(span.Start.UnixNano(), 10),
		"endTimeUnixNano":   strconv.FormatInt(span.End.UnixNano(), 10),
		"attributes":        attributesOf(span, operation),
	}
	if span.ParentID != "" {
		encoded["parentSpanId"] = span.ParentID
	}
	if span.ErrorCode != "" {
		encoded["status"] = object{"code": statusError}
	}
	return encoded
}

func operationOf(span plugin.Span) (operation, subject string, kind int) {
	switch span.Kind {
	case plugin.SpanModel:
		_, model, _ := strings.Cut(span.Model, "/")
		return "chat", model, kindClient
	case plugin.SpanTool:
		return "execute_tool", span.Tool, kindInternal
	case plugin.SpanSubagent:
		return "invoke_agent", "subagent", kindInternal
	default:
		return "invoke_agent", "", kindInternal
	}
}

func attributesOf(span plugin.Span, operation string) attributes {
	provider, model, _ := strings.Cut(span.Model, "/")
	var a attributes
	a.text("gen_ai.operation.name", operation)
	a.text("gen_ai.conversation.id", span.SessionID)
	a.text("oharness.turn.id", span.TurnID)
	a.text("gen_ai.provider.name", provider)
	a.text("gen_ai.request.model", model)
	a.text("gen_ai.tool.name", span.Tool)
	a.text("gen_ai.tool.call.id", span.CallID)
	a.text("error.type", span.ErrorCode)
	a.count("gen_ai.usage.input_tokens", span.Usage.InputTokens)
	a.count("gen_ai.usage.output_tokens", span.Usage.OutputTokens)
	a.count("gen_ai.usage.cache_read.input_tokens", span.Usage.CacheReadTokens)
	a.count("gen_ai.usage.cache_creation.input_tokens", span.Usage.CacheWriteTokens)
	if span.Kind == plugin.SpanSubagent {
		a.text("gen_ai.agent.name", "subagent")
	}
	if span.FinishReason != "" {
		reasons := object{"values": []object{{"stringValue": span.FinishReason}}}
		a = append(a, object{"key": "gen_ai.response.finish_reasons", "value": object{"arrayValue": reasons}})
	}
	return a
}
