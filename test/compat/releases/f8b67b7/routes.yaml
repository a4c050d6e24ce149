gateway:
- POST /api/memory/get
- POST /api/memory/put
- POST /api/connectors/catalog
- POST /api/connectors/status
- POST /api/connectors/link
- POST /api/connectors/execute
gateway status:
- GET /healthz
- GET /readyz
- GET /metrics
harness:
- DELETE /v1/sessions/{id}
- GET /v1/context
- GET /v1/interactions
- GET /v1/models
- GET /v1/pages
- GET /v1/pages/{id}
- GET /v1/sessions
- GET /v1/sessions/{id}
- GET /v1/sessions/{id}/events
- PATCH /v1/sessions/{id}
- POST /v1/interactions/{id}
- POST /v1/pages/{id}
- POST /v1/sessions
- POST /v1/sessions/{id}/cancel
- POST /v1/sessions/{id}/turns
- POST /v1/tickets
harness status:
- GET /healthz
- GET /readyz
- GET /metrics
- GET /status
