openapi: 3.0.3
info:
  title: OHarness session API
  version: "1"
  description: >-
    What the API has acknowledged is on disk. Later releases add fields, event types and error codes; a client passes
    over those that it does not know. The optional header Oharness-User names a person in the audit trail. With
    "access", the bearer may also be a named key or a JWT of the issuer, and a session that the caller may not read is 404.
    The same port serves three protocols that have specifications of their own, and are not described here: OpenAI's Chat
    Completions (/openai/v1/chat/completions and /openai/v1/models), A2A (/a2a and /.well-known/agent-card.json) and MCP (/mcp).
externalDocs: {description: "The agent as an OpenAI-compatible model, an A2A agent and an MCP tool", url: tasks/protocols.md}
security: [{token: []}]
paths:
  /v1/sessions:
    get:
      summary: List the caller's sessions, or for an admin all, newest first
      parameters:
      - {$ref: "#/components/parameters/cursor"}
      - {$ref: "#/components/parameters/limit"}
      - {name: owner, in: query, schema: {type: string}, description: Only this caller's. Only an admin may name another.}
      - {name: order, in: query, schema: {type: string, enum: [created, recent]}, description: "With recent, the most recently used come first. A search has no other order."}
      - name: q
        in: query
        allowEmptyValue: true
        schema: {type: string, maxLength: 256}
        description: >-
          Only the sessions that have all these words, or words that begin so, in their title, prompts or replies. Case, accents
          and punctuation are ignored, and there are no operators.
      responses:
        "200":
          description: A page
          content:
            application/json:
              schema:
                type: object
                required: [items]
                properties: {items: {type: array, items: {$ref: "#/components/schemas/Session"}}, next: {type: string}}
        default: {$ref: "#/components/responses/Refusal"}
    post:
      summary: Start a session
      requestBody: {$ref: "#/components/requestBodies/SessionSettings"}
      responses:
        "201": {$ref: "#/components/responses/Session"}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/sessions/{id}:
    parameters: [{$ref: "#/components/parameters/id"}]
    get:
      summary: Read a session
      responses:
        "200": {$ref: "#/components/responses/Session"}
        default: {$ref: "#/components/responses/Refusal"}
    put:
      summary: Start a session under the caller's id, or return the one that has it, unchanged
      description: >-
        An id has 1 to 128 of the characters A-Z a-z 0-9 . _ -, and is not "." or "..". One that begins with "hrun-" is
        for the caller "token" alone.
      requestBody: {$ref: "#/components/requestBodies/SessionSettings"}
      responses:
        "200": {$ref: "#/components/responses/Session"}
        "201": {$ref: "#/components/responses/Session"}
        default: {$ref: "#/components/responses/Refusal"}
    patch:
      summary: Change a session, from its next turn on
      requestBody: {$ref: "#/components/requestBodies/SessionSettings"}
      responses:
        "200": {$ref: "#/components/responses/Session"}
        default: {$ref: "#/components/responses/Refusal"}
    delete:
      summary: Delete a session whose turns have all ended
      responses:
        "204": {description: Deleted}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/sessions/{id}/turns:
    parameters: [{$ref: "#/components/parameters/id"}]
    get:
      summary: List the session's turns, oldest first
      description: With wait, the reply is held until all have ended or one is waiting.
      parameters:
      - {$ref: "#/components/parameters/cursor"}
      - {$ref: "#/components/parameters/limit"}
      - {$ref: "#/components/parameters/wait"}
      - {name: unfinished, in: query, schema: {type: boolean}, description: Only the durable turns that have not ended.}
      responses:
        "200":
          description: A page
          content:
            application/json:
              schema:
                type: object
                required: [items]
                properties: {items: {type: array, items: {$ref: "#/components/schemas/Turn"}}, next: {type: string}}
        default: {$ref: "#/components/responses/Refusal"}
    post:
      summary: Run a turn that ends with its process
      description: The turn outlives its connection. One that was accepted and then failed is a 200 with that state.
      requestBody: {$ref: "#/components/requestBodies/TurnRequest"}
      responses:
        "200":
          description: The outcome or, by the Accept header, the turn's events
          content:
            application/json: {schema: {$ref: "#/components/schemas/Turn"}}
            text/event-stream: {schema: {type: string, description: The data of each event is an Event.}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/sessions/{id}/turns/{turnId}:
    parameters: [{$ref: "#/components/parameters/id"}, {$ref: "#/components/parameters/turnId"}]
    put:
      summary: Submit a durable turn, which runs after the session's earlier ones and goes on after any restart
      description: >-
        The id is the caller's choice, like that of a session. The reply is 202 once the turn is on disk, and 200 for a
        repeat. Another body under the same id is 409 turn_conflict.
      parameters: [{$ref: "#/components/parameters/wait"}]
      requestBody: {$ref: "#/components/requestBodies/TurnRequest"}
      responses:
        "200": {$ref: "#/components/responses/Turn"}
        "202": {$ref: "#/components/responses/Turn"}
        default: {$ref: "#/components/responses/Refusal"}
    get:
      summary: Read a turn
      parameters: [{$ref: "#/components/parameters/wait"}]
      responses:
        "200": {$ref: "#/components/responses/Turn"}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/sessions/{id}/turns/{turnId}/cancel:
    parameters: [{$ref: "#/components/parameters/id"}, {$ref: "#/components/parameters/turnId"}]
    post:
      summary: End a turn that is queued, running or waiting; one that has ended stays as it is
      responses:
        "200": {$ref: "#/components/responses/Turn"}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/sessions/{id}/attachments/{attachmentId}:
    parameters:
    - {$ref: "#/components/parameters/id"}
    - {name: attachmentId, in: path, required: true, schema: {type: string}}
    get:
      summary: Fetch an attachment that an event of the session names
      responses:
        "200":
          description: The bytes as they were sent, as a download. Only an image has its own media type.
          content: {image/png: {}, image/jpeg: {}, image/gif: {}, image/webp: {}, application/octet-stream: {}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/sessions/{id}/events:
    parameters: [{$ref: "#/components/parameters/id"}]
    get:
      summary: Follow a session's events, or with Accept application/json page through the stored ones
      parameters:
      - {$ref: "#/components/parameters/cursor"}
      - {$ref: "#/components/parameters/limit"}
      - {name: Last-Event-ID, in: header, schema: {type: string}, description: Takes the place of cursor.}
      responses:
        "200":
          description: The events after the cursor
          content:
            text/event-stream:
              schema:
                type: string
                description: >-
                  The data of each event is an Event. A comment comes every 15 seconds. Where a stored event cannot be
                  read, the stream ends with the event "error", whose data is that of a refusal.
            application/json:
              schema:
                type: object
                required: [items]
                properties: {items: {type: array, items: {$ref: "#/components/schemas/Event"}}, next: {type: string}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/sessions/{id}/history:
    parameters: [{$ref: "#/components/parameters/id"}]
    get:
      summary: Read the stored events of a session's last turns
      description: >-
        A page has fewer turns than were asked for if they take more than 1 MiB. Of a turn that is larger by itself, it has the
        end, from one of the agent's messages on, so that results and questions come with their calls. Only a step of more
        than 8 MiB is cut elsewhere.
      parameters:
      - {name: turns, in: query, schema: {type: integer, minimum: 1, maximum: 100, default: 20}}
      - {name: before, in: query, allowEmptyValue: true, schema: {type: string}, description: A page's earlier.}
      responses:
        "200":
          description: A page
          content: {application/json: {schema: {$ref: "#/components/schemas/History"}}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/sessions/{id}/cancel:
    parameters: [{$ref: "#/components/parameters/id"}]
    post:
      summary: End the turn that runs or waits, if there is one, and wait for that; queued turns stay
      responses:
        "204": {description: It has ended}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/interactions:
    get:
      summary: List the open questions, oldest first
      description: A page has all questions that end with their process, and up to 500 approvals of durable turns.
      parameters: [{name: session, in: query, schema: {type: string}}, {$ref: "#/components/parameters/cursor"}]
      responses:
        "200":
          description: A page
          content:
            application/json:
              schema:
                type: object
                required: [items]
                properties: {items: {type: array, items: {$ref: "#/components/schemas/Interaction"}}, next: {type: string}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/interactions/{id}:
    parameters: [{$ref: "#/components/parameters/id"}]
    post:
      summary: Answer a question
      description: An approval takes allow, deny or cancel. A connect question takes cancel, or connect, which returns it still open with a url.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [action]
              properties:
                action: {type: string, enum: [allow, deny, connect, cancel]}
                reason: {type: string, description: "With deny, at most 4096 bytes that the model reads."}
      responses:
        "200": {description: The question, content: {application/json: {schema: {$ref: "#/components/schemas/Interaction"}}}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/me:
    get:
      summary: Say who the bearer stands for
      responses:
        "200":
          description: The caller
          content:
            application/json:
              schema:
                type: object
                required: [name, role]
                properties:
                  name: {type: string, description: "user:NAME, key:NAME or token."}
                  role: {type: string, enum: [user, approver, admin]}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/context:
    get:
      summary: Describe the plugins, bundles, tools and skills
      responses:
        "200": {description: The context, content: {application/json: {schema: {$ref: "#/components/schemas/Context"}}}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/models:
    get:
      summary: List what a session may choose; a provider may accept more
      responses:
        "200":
          description: The models
          content:
            application/json:
              schema: {type: object, required: [items], properties: {items: {type: array, items: {$ref: "#/components/schemas/Model"}}}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/usage:
    get:
      summary: Show the caller's spend, or to an admin everybody's, by day, model and caller, and how the budgets stand
      parameters:
      - {name: from, in: query, description: "The first day in UTC. The default is the first of the month of `to`.", schema: {type: string, format: date}}
      - {name: to, in: query, description: The last day in UTC. The default is today., schema: {type: string, format: date}}
      - {name: caller, in: query, description: Narrows an admin's report to one caller., schema: {type: string}}
      - {name: cursor, in: query, description: The `next` of the page before., schema: {type: string}}
      responses:
        "200":
          description: A page of at most 500 rows, in the order in which they were first written
          content: {application/json: {schema: {$ref: "#/components/schemas/UsageReport"}}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/pages:
    get:
      summary: List the plugins' pages, without their views
      responses:
        "200":
          description: The pages
          content:
            application/json:
              schema: {type: object, required: [items], properties: {items: {type: array, items: {$ref: "#/components/schemas/Page"}}}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/pages/{id}:
    parameters: [{$ref: "#/components/parameters/id"}]
    get:
      summary: Read a page
      responses:
        "200": {$ref: "#/components/responses/Page"}
        default: {$ref: "#/components/responses/Refusal"}
    post:
      summary: Submit a form of a page
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties: {action: {type: string}, values: {type: object, additionalProperties: {type: string}}}
      responses:
        "200": {$ref: "#/components/responses/Page"}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/tickets:
    post:
      summary: Get a code that signs one browser tab in at /#ticket=CODE, within two minutes
      responses:
        "201": {description: The ticket, content: {application/json: {schema: {type: object, required: [code], properties: {code: {type: string}}}}}}
        default: {$ref: "#/components/responses/Refusal"}
components:
  securitySchemes:
    token: {type: http, scheme: bearer}
  parameters:
    id: {name: id, in: path, required: true, schema: {type: string}}
    turnId: {name: turnId, in: path, required: true, schema: {type: string}}
    wait: {name: wait, in: query, schema: {type: string, example: 30s}, description: "Holds the reply for so long, at most 10m, until the turn has ended or is waiting."}
    cursor: {name: cursor, in: query, allowEmptyValue: true, schema: {type: string}, description: "A page's next, or an event's id."}
    limit: {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 500, default: 100}}
  requestBodies:
    TurnRequest:
      required: true
      content:
        application/json:
          schema:
            type: object
            additionalProperties: false
            properties:
              text: {type: string, description: Only a turn with attachments may lack it.}
              attachments:
                type: array
                maxItems: 20
                description: Images (PNG, JPEG, GIF, WebP) and text files, of at most 10 MiB together.
                items:
                  type: object
                  additionalProperties: false
                  required: [name, data]
                  properties:
                    name: {type: string}
                    mediaType: {type: string, description: "Without it, the content decides."}
                    data: {type: string, format: byte}
              interactive: {type: boolean, description: A person will answer questions. Otherwise a question is a tool error at once.}
              outputSchema:
                type: object
                description: >-
                  A JSON Schema for the answer, of at most 64 KiB, whose references are paths within it. The turn completes
                  with an output that fits it, or not at all.
    SessionSettings:
      content:
        application/json:
          schema:
            type: object
            additionalProperties: false
            properties:
              title: {type: string, maxLength: 200}
              model: {type: string, description: "provider/model, or empty to follow the harness's"}
              planMode: {type: boolean}
  responses:
    Session: {description: The session, content: {application/json: {schema: {$ref: "#/components/schemas/Session"}}}}
    Turn: {description: The turn, content: {application/json: {schema: {$ref: "#/components/schemas/Turn"}}}}
    Page: {description: The page with its view, content: {application/json: {schema: {$ref: "#/components/schemas/Page"}}}}
    Refusal:
      description: >-
        400 invalid_request or unknown_model, 401 unauthorized, 403 forbidden, 404 not_found or interaction_not_pending,
        405 method_not_allowed, 409 session_busy or turn_conflict, 413 too_large, 429 too_many_turns,
        500 storage_failed or internal, 502 plugin_failed, 503 shutting_down or issuer_unavailable, 507 storage_full.
        429 and 503 have Retry-After.
      content:
        application/json:
          schema: {type: object, required: [error], properties: {error: {$ref: "#/components/schemas/Error"}}}
  schemas:
    Error:
      type: object
      required: [code, message]
      properties: {code: {type: string}, message: {type: string}}
    Session:
      type: object
      required: [id, title, planMode, busy, createdAt, updatedAt]
      properties:
        id: {type: string}
        owner: {type: string, description: The caller who made it. Absent without "access".}
        title: {type: string}
        model: {type: string}
        planMode: {type: boolean}
        busy: {type: boolean}
        state: {type: string, enum: [queued, running, waiting], description: That of its oldest turn that has not ended. Absent if it has none.}
        snippet: {type: string, description: "In the result of a search, plain text from around what was found."}
        createdAt: {type: string, format: date-time}
        updatedAt: {type: string, format: date-time}
    History:
      type: object
      description: The usage and the cost are the sums of all the session's turns that have ended.
      required: [items, cursor, usage]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Event"}, description: Oldest first.}
        earlier: {type: string, description: The before of the page that precedes this one. Absent at the session's beginning.}
        cursor: {type: string, description: "The id of the last item, from which to follow the session's events."}
        usage: {$ref: "#/components/schemas/Usage"}
        costUsd: {type: number}
        costEstimated: {type: boolean}
        costUnpriced: {type: boolean}
    Usage:
      type: object
      description: The cache counts are parts of inputTokens, and reasoningTokens is a part of outputTokens.
      required: [inputTokens, outputTokens]
      properties:
        inputTokens: {type: integer}
        cacheReadTokens: {type: integer}
        cacheWriteTokens: {type: integer}
        outputTokens: {type: integer}
        reasoningTokens: {type: integer}
    UsageReport:
      type: object
      required: [from, to, items, budgets]
      properties:
        from: {type: string, format: date}
        to: {type: string, format: date}
        next: {type: string}
        items:
          type: array
          items:
            type: object
            required: [day, model, calls, usage, costUsd]
            properties:
              day: {type: string, format: date}
              model: {type: string}
              caller: {type: string, description: Absent in a harness without access.}
              calls: {type: integer}
              estimatedCalls: {type: integer, description: The calls whose tokens were estimated.}
              unpricedCalls: {type: integer, description: The calls that are missing from costUsd.}
              usage: {$ref: "#/components/schemas/Usage"}
              costUsd: {type: number}
        budgets:
          type: array
          description: Each budget in its current period. One that is per caller has an entry for each caller.
          items:
            type: object
            required: [name, period, usedUsd, usedTokens, spent, resetsAt]
            properties:
              name: {type: string}
              period: {type: string, enum: [day, week, month]}
              caller: {type: string}
              usd: {type: number}
              tokens: {type: integer}
              usedUsd: {type: number}
              usedTokens: {type: integer}
              spent: {type: boolean}
              resetsAt: {type: string, format: date-time}
    Turn:
      type: object
      description: >-
        The code of an error is cancelled, interrupted, max_steps, max_tokens, turn_timeout, reply_cut_off, reply_refused, too_large,
        invalid_output, budget_exceeded, model_unavailable, model_rate_limited, model_context_overflow, model_out_of_quota, model_unauthorized,
        model_rejected, unknown_model, plugin_failed, storage_full, storage_failed or internal.
      required: [id, state, text, usage]
      properties:
        id: {type: string}
        state: {type: string, enum: [queued, running, waiting, completed, failed, cancelled, interrupted]}
        prompt: {type: string, description: Set while the turn is queued.}
        text: {type: string}
        output: {description: "The JSON of the answer, in a turn that had an outputSchema and has completed."}
        usage: {$ref: "#/components/schemas/Usage"}
        costUsd: {type: number, description: "Once the turn has ended, what its model calls cost, with those of subagents and compaction. Absent at zero."}
        costEstimated: {type: boolean, description: "The tokens of a call were estimated: it was stopped, broke off or reported no usage."}
        costUnpriced: {type: boolean, description: "A call is missing from costUsd, because its model had no price."}
        model: {type: string, description: "Once the turn has ended, the model that answered last."}
        timing:
          type: object
          description: Once the turn has ended, where its time went, in milliseconds. No moment counts twice.
          required: [totalMs]
          properties:
            totalMs: {type: integer, description: From when the turn was accepted to its end.}
            queuedMs: {type: integer, description: Before the turn started.}
            modelMs: {type: integer, description: "Model calls, those of subagents and for summaries too."}
            retryMs: {type: integer, description: "Model calls that failed, and the waits after them."}
            toolMs: {type: integer, description: Tools. Those that ran side by side count once.}
            waitingMs: {type: integer, description: While a question to a person was open.}
            pausedMs: {type: integer, description: While no process worked on the turn.}
        refusedCalls:
          type: integer
          description: >-
            Once the turn has ended, its calls and its subagents' that a rule, the mode, a hook or a person refused, or that needed a
            person who was absent or did not answer in time. Absent at zero.
        error: {$ref: "#/components/schemas/Error"}
    Event:
      type: object
      description: All types but delta, retry and tool_output are stored. A tool_output has, as text, a piece of what the call with its callId writes while it runs. A retry, turn_paused or turn_resumed voids the deltas since the last message. An output_rejected has, as text, why the last message does not fit the outputSchema.
      required: [id, type, time, turnId]
      properties:
        id: {type: string}
        type: {type: string, enum: [turn_started, delta, retry, message, permission, interaction_opened, interaction_closed, tool_started, tool_output, tool_result, compacted, output_rejected, turn_paused, turn_resumed, turn_ended]}
        time: {type: string, format: date-time}
        turnId: {type: string}
        parentCallId: {type: string, description: "In a subagent's events, the task call that started it."}
        text: {type: string}
        reasoning: {type: string}
        attachments:
          type: array
          description: Those of the prompt in a turn_started, and the tool's images in a tool_result.
          items: {type: object, required: [id, name, mediaType, size], properties: {id: {type: string}, name: {type: string}, mediaType: {type: string}, size: {type: integer}}}
        model: {type: string}
        calls:
          type: array
          items: {type: object, required: [id, tool, input], properties: {id: {type: string}, tool: {type: string}, input: {type: object}}}
        usage: {$ref: "#/components/schemas/Usage"}
        costUsd: {type: number, description: "In a message or a compaction, what its model calls cost, with the attempts that broke off. Absent at zero."}
        costEstimated: {type: boolean, description: "The tokens of a call were estimated: it was stopped, broke off or reported no usage."}
        costUnpriced: {type: boolean, description: "A call is missing from costUsd, because its model had no price."}
        callId: {type: string}
        tool: {type: string}
        isError: {type: boolean}
        waitMs: {type: integer, description: "In a retry: how many milliseconds the turn waits before it calls a model again."}
        cut: {type: boolean, description: "In a message: the reply was stopped, or broke off, before its end. In a tool_output: no more of this call's output is passed on."}
        permission:
          type: object
          required: [decision, source]
          properties:
            decision: {type: string, enum: [allow, deny, ask]}
            source: {type: string, enum: [rule, mode, person, unattended, cancelled, expired]}
            rule: {type: string}
            subject: {type: string}
            principal: {type: string}
        interaction: {$ref: "#/components/schemas/Interaction"}
        turn: {$ref: "#/components/schemas/Turn"}
    Interaction:
      type: object
      required: [id, kind, sessionId, callId, tool, input, createdAt]
      properties:
        id: {type: string}
        kind: {type: string, enum: [approval, connect]}
        sessionId: {type: string}
        callId: {type: string}
        tool: {type: string}
        input: {type: object, description: Exactly what the tool is given.}
        subject: {type: string}
        service: {type: string, description: What is to be connected.}
        url: {type: string, description: Where the person consents. It is in the reply to connect alone.}
        createdAt: {type: string, format: date-time}
        outcome: {type: string, enum: [allowed, denied, connected, expired, failed, cancelled, interrupted]}
        reason: {type: string, description: Given with a denial.}
        owner: {type: string, description: The caller whose session asks. Absent without "access".}
        answeredBy: {type: string, description: The caller who closed it. Absent without "access".}
        approvers: {type: array, items: {type: string}, description: "In a list: who, beside admins, may allow the call."}
        needsApprover: {type: boolean, description: "In a list: the call is the reader's own, and not theirs to allow."}
    Model:
      type: object
      required: [id, contextWindow]
      properties: {id: {type: string}, contextWindow: {type: integer}, default: {type: boolean}}
    Context:
      type: object
      required: [model, instructions, mode, plugins, bundles, tools, skills]
      properties:
        model: {type: string}
        instructions: {type: string}
        mode: {type: string, enum: [default, auto, plan]}
        warnings:
          type: array
          description: The faults in spite of which the agent serves.
          items:
            type: object
            required: [reason, message]
            properties: {reason: {type: string}, message: {type: string}, name: {type: string}}
        fallbackModels: {type: array, items: {type: string}}
        models:
          type: array
          description: How the model and its fallbacks stand.
          items:
            type: object
            required: [id, state]
            properties: {id: {type: string}, state: {type: string}, plugin: {type: string}, keyField: {type: string}}
        plugins:
          type: array
          items:
            type: object
            required: [id, required, state]
            properties: {id: {type: string}, version: {type: string}, required: {type: boolean}, state: {type: string}, phase: {type: string}, reason: {type: string}}
        bundles:
          type: array
          items: {type: object, properties: {name: {type: string}, version: {type: string}, description: {type: string}, source: {type: string}}}
        tools:
          type: array
          items:
            type: object
            properties:
              name: {type: string}
              description: {type: string}
              plugin: {type: string}
              readOnly: {type: boolean}
              sessionLocal: {type: boolean}
              permission: {type: string, enum: [allow, ask, deny], description: The answer to a call that no rule with a glob matches.}
              rule: {type: string, description: The rule that gives that answer. Absent when the mode does.}
              exceptions: {type: boolean, description: A rule with a glob may give some calls another answer.}
        skills:
          type: array
          items: {type: object, properties: {name: {type: string}, description: {type: string}, source: {type: string}, plugin: {type: string}}}
    Page:
      type: object
      required: [id, title, plugin]
      properties:
        id: {type: string}
        title: {type: string}
        plugin: {type: string}
        view:
          type: object
          properties:
            sections:
              type: array
              items: {type: object, properties: {title: {type: string}, text: {type: string}, warning: {type: boolean}, forms: {type: array, items: {$ref: "#/components/schemas/PageForm"}}}}
    PageForm:
      type: object
      required: [action, label]
      properties:
        action: {type: string}
        label: {type: string}
        confirm: {type: string, description: A question to ask before the form is submitted.}
        fields:
          type: array
          items:
            type: object
            properties: {name: {type: string}, label: {type: string}, value: {type: string}, multiline: {type: boolean}, hidden: {type: boolean}}
