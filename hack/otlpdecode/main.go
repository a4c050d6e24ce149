// Command otlpdecode reads an OTLP/JSON request with the OpenTelemetry Collector's own decoder, and prints the spans
// that it found. It is a module of its own, so that the project does not depend on the Collector.
package main

import (
	"encoding/json"
	"io"
	"log"
	"os"

	"go.opentelemetry.io/collector/pdata/ptrace"
)

func main() {
	body, err := io.ReadAll(os.Stdin)
	if err != nil {
		log.Fatal(err)
	}
	decoder := ptrace.JSONUnmarshaler{DisallowUnknownFields: true}
	traces, err := decoder.UnmarshalTraces(body)
	if err != nil {
		log.Fatal(err)
	}
	var spans []map[string]any
	for _, resource := range traces.ResourceSpans().All() {
		for _, scope := range resource.ScopeSpans().All() {
			for _, span := range scope.Spans().All() {
				spans = append(spans, map[string]any{
					"trace": span.TraceID().String(), "id": span.SpanID().String(),
					"parent": span.ParentSpanID().String(), "name": span.Name(), "kind": span.Kind().String(),
					"start": span.StartTimestamp().AsTime(), "end": span.EndTimestamp().AsTime(),
					"status": span.Status().Code().String(), "attributes": span.Attributes().AsRaw(),
					"resource": resource.Resource().Attributes().AsRaw(),
				})
			}
		}
	}
	if err := json.NewEncoder(os.Stdout).Encode(spans); err != nil {
		log.Fatal(err)
	}
}
