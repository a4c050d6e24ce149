gatewayURL: http://127.0.0.1:41899
keyEnding: DGRD
sessions:
  approvals:
    events:
    - id: "1"
      text: |-
        /call files_write {"path": "workspace/outbox/allowed.txt", "content": "Dear reader"}
        /call files_write {"path": "workspace/outbox/denied.txt", "content": "Dear reader"}
      time: "2026-12-26T19:38:49.203879876Z"
      turnId: turn_u23kpm4kkpfzsxls5cmrni7imf
      type: turn_started
    - calls:
      - id: call_IYINRPLNFFLDP7MIDFESG4RJS3
        input:
          content: Dear reader
          path: workspace/outbox/allowed.txt
        tool: files_write
      id: "2"
      model: openai/large
      time: "2026-12-26T19:38:49.206644695Z"
      turnId: turn_u23kpm4kkpfzsxls5cmrni7imf
      type: message
      usage:
        inputTokens: 1344
        outputTokens: 10
    - callId: call_IYINRPLNFFLDP7MIDFESG4RJS3
      id: "3"
      permission:
        decision: ask
        principal: local:ada
        rule: files_write(workspace/outbox/*)
        source: rule
        subject: workspace/outbox/allowed.txt
      time: "2026-12-26T19:38:49.207307383Z"
      tool: files_write
      turnId: turn_u23kpm4kkpfzsxls5cmrni7imf
      type: permission
    - id: "4"
      interaction:
        callId: call_IYINRPLNFFLDP7MIDFESG4RJS3
        createdAt: "2026-12-26T19:38:49.2073117Z"
        id: ask_fwvvitf3me2tzwjkiruuuutknv
        input:
          content: Dear reader
          path: workspace/outbox/allowed.txt
        kind: approval
        sessionId: ses_3iueaxhvhvfv4w5bfg6inxnhmd
        subject: workspace/outbox/allowed.txt
        tool: files_write
      time: "2026-12-26T19:38:49.207313062Z"
      turnId: turn_u23kpm4kkpfzsxls5cmrni7imf
      type: interaction_opened
    - callId: call_IYINRPLNFFLDP7MIDFESG4RJS3
      id: "5"
      permission:
        decision: allow
        principal: local:ada
        rule: files_write(workspace/outbox/*)
        source: person
        subject: workspace/outbox/allowed.txt
      time: "2026-12-26T19:38:49.208758548Z"
      tool: files_write
      turnId: turn_u23kpm4kkpfzsxls5cmrni7imf
      type: permission
    - id: "6"
      interaction:
        callId: call_IYINRPLNFFLDP7MIDFESG4RJS3
        createdAt: "2026-12-26T19:38:49.2073117Z"
        id: ask_fwvvitf3me2tzwjkiruuuutknv
        input:
          content: Dear reader
          path: workspace/outbox/allowed.txt
        kind: approval
        outcome: allowed
        sessionId: ses_3iueaxhvhvfv4w5bfg6inxnhmd
        subject: workspace/outbox/allowed.txt
        tool: files_write
      time: "2026-12-26T19:38:49.20875969Z"
      turnId: turn_u23kpm4kkpfzsxls5cmrni7imf
      type: interaction_closed
    - callId: call_IYINRPLNFFLDP7MIDFESG4RJS3
      id: "7"
      text: Wrote 11 bytes to workspace/outbox/allowed.txt.
      time: "2026-12-26T19:38:49.210486395Z"
      tool: files_write
      turnId: turn_u23kpm4kkpfzsxls5cmrni7imf
      type: tool_result
    - calls:
      - id: call_C76UQVZRIEDZVJT7JURYBXXUMQ
        input:
          content: Dear reader
          path: workspace/outbox/denied.txt
        tool: files_write
      id: "8"
      model: openai/large
      time: "2026-12-26T19:38:49.212816891Z"
      turnId: turn_u23kpm4kkpfzsxls5cmrni7imf
      type: message
      usage:
        inputTokens: 1429
        outputTokens: 10
    - callId: call_C76UQVZRIEDZVJT7JURYBXXUMQ
      id: "9"
      permission:
        decision: ask
        principal: local:ada
        rule: files_write(workspace/outbox/*)
        source: rule
        subject: workspace/outbox/denied.txt
      time: "2026-12-26T19:38:49.21347322Z"
      tool: files_write
      turnId: turn_u23kpm4kkpfzsxls5cmrni7imf
      type: permission
    - id: "10"
      interaction:
        callId: call_C76UQVZRIEDZVJT7JURYBXXUMQ
        createdAt: "2026-12-26T19:38:49.213480591Z"
        id: ask_ryuoav663gqdzhn2fcp3gpyhci
        input:
          content: Dear reader
          path: workspace/outbox/denied.txt
        kind: approval
        sessionId: ses_3iueaxhvhvfv4w5bfg6inxnhmd
        subject: workspace/outbox/denied.txt
        tool: files_write
      time: "2026-12-26T19:38:49.213482323Z"
      turnId: turn_u23kpm4kkpfzsxls5cmrni7imf
      type: interaction_opened
    - callId: call_C76UQVZRIEDZVJT7JURYBXXUMQ
      id: "11"
      permission:
        decision: deny
        principal: local:ada
        rule: files_write(workspace/outbox/*)
        source: person
        subject: workspace/outbox/denied.txt
      time: "2026-12-26T19:38:49.214660291Z"
      tool: files_write
      turnId: turn_u23kpm4kkpfzsxls5cmrni7imf
      type: permission
    - id: "12"
      interaction:
        callId: call_C76UQVZRIEDZVJT7JURYBXXUMQ
        createdAt: "2026-12-26T19:38:49.213480591Z"
        id: ask_ryuoav663gqdzhn2fcp3gpyhci
        input:
          content: Dear reader
          path: workspace/outbox/denied.txt
        kind: approval
        outcome: denied
        sessionId: ses_3iueaxhvhvfv4w5bfg6inxnhmd
        subject: workspace/outbox/denied.txt
        tool: files_write
      time: "2026-12-26T19:38:49.214662884Z"
      turnId: turn_u23kpm4kkpfzsxls5cmrni7imf
      type: interaction_closed
    - callId: call_C76UQVZRIEDZVJT7JURYBXXUMQ
      id: "13"
      isError: true
      text: 'Not run: the person denied it'
      time: "2026-12-26T19:38:49.215073517Z"
      tool: files_write
      turnId: turn_u23kpm4kkpfzsxls5cmrni7imf
      type: tool_result
    - id: "14"
      model: openai/large
      text: |-
        Wrote 11 bytes to workspace/outbox/allowed.txt.
        Error: Not run: the person denied it
      time: "2026-12-26T19:38:49.216891668Z"
      turnId: turn_u23kpm4kkpfzsxls5cmrni7imf
      type: message
      usage:
        inputTokens: 1511
        outputTokens: 10
    - id: "15"
      time: "2026-12-26T19:38:49.216893271Z"
      turn:
        id: turn_u23kpm4kkpfzsxls5cmrni7imf
        state: completed
        text: |-
          Wrote 11 bytes to workspace/outbox/allowed.txt.
          Error: Not run: the person denied it
        usage:
          inputTokens: 4284
          outputTokens: 30
      turnId: turn_u23kpm4kkpfzsxls5cmrni7imf
      type: turn_ended
    id: ses_3iueaxhvhvfv4w5bfg6inxnhmd
    session:
      busy: false
      createdAt: "2026-12-26T19:38:49.202Z"
      id: ses_3iueaxhvhvfv4w5bfg6inxnhmd
      planMode: false
      title: approvals
      updatedAt: "2026-12-26T19:38:49.216Z"
  compaction:
    events:
    - id: "1"
      text: 'Chapter 1. Words. Words. Words. Words. Words. Words. Words. Words. Words.
        Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
        Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
        Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
        Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
        Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
        Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
        Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
        Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
        Words. Words. Words. '
      time: "2026-12-26T19:38:49.222675435Z"
      turnId: turn_gl3khzjj5qxohrw6uftyrnnmo3
      type: turn_started
    - id: "2"
      model: openai/small
      text: 'You said: Chapter 1. Words. Words. Words. Words. Words. Words. Words.
        Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
        Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
        Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
        Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
        Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
        Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
        Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
        Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
        Words. Words. Words. Words. Words. '
      time: "2026-12-26T19:38:49.225081423Z"
      turnId: turn_gl3khzjj5qxohrw6uftyrnnmo3
      type: message
      usage:
        inputTokens: 1475
        outputTokens: 10
    - id: "3"
      time: "2026-12-26T19:38:49.225083306Z"
      turn:
        id: turn_gl3khzjj5qxohrw6uftyrnnmo3
        state: completed
        text: 'You said: Chapter 1. Words. Words. Words. Words. Words. Words. Words.
          Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
          Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
          Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
          Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
          Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
          Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
          Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
          Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
          Words. Words. Words. Words. Words. '
        usage:
          inputTokens: 1475
          outputTokens: 10
      turnId: turn_gl3khzjj5qxohrw6uftyrnnmo3
      type: turn_ended
    - id: "4"
      text: 'Chapter 2. Words. Words. Words. Words. Words. Words. Words. Words. Words.
        Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
        Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
        Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
        Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
        Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
        Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
        Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
        Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
        Words. Words. Words. '
      time: "2026-12-26T19:38:49.22791479Z"
      turnId: turn_5oc7uo3rpj4rtykuehutum7wqy
      type: turn_started
    - id: "5"
      model: openai/small
      text: 'You said: Chapter 2. Words. Words. Words. Words. Words. Words. Words.
        Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
        Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
        Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
        Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
        Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
        Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
        Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
        Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
        Words. Words. Words. Words. Words. '
      time: "2026-12-26T19:38:49.23075092Z"
      turnId: turn_5oc7uo3rpj4rtykuehutum7wqy
      type: message
      usage:
        inputTokens: 1849
        outputTokens: 10
    - id: "6"
      time: "2026-12-26T19:38:49.230752832Z"
      turn:
        id: turn_5oc7uo3rpj4rtykuehutum7wqy
        state: completed
        text: 'You said: Chapter 2. Words. Words. Words. Words. Words. Words. Words.
          Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
          Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
          Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
          Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
          Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
          Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
          Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
          Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
          Words. Words. Words. Words. Words. '
        usage:
          inputTokens: 1849
          outputTokens: 10
      turnId: turn_5oc7uo3rpj4rtykuehutum7wqy
      type: turn_ended
    - id: "7"
      text: 'Chapter 3. Words. Words. Words. Words. Words. Words. Words. Words. Words.
        Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
        Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
        Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
        Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
        Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
        Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
        Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
        Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
        Words. Words. Words. '
      time: "2026-12-26T19:38:49.233182196Z"
      turnId: turn_fepr7jac5mhrcruqbmtyyakbf2
      type: turn_started
    - id: "8"
      model: openai/small
      text: 'You said: Chapter 3. Words. Words. Words. Words. Words. Words. Words.
        Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
        Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
        Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
        Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
        Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
        Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
        Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
        Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
        Words. Words. Words. Words. Words. '
      time: "2026-12-26T19:38:49.2373688Z"
      turnId: turn_fepr7jac5mhrcruqbmtyyakbf2
      type: message
      usage:
        inputTokens: 2223
        outputTokens: 10
    - id: "9"
      time: "2026-12-26T19:38:49.237373076Z"
      turn:
        id: turn_fepr7jac5mhrcruqbmtyyakbf2
        state: completed
        text: 'You said: Chapter 3. Words. Words. Words. Words. Words. Words. Words.
          Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
          Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
          Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
          Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
          Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
          Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
          Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
          Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
          Words. Words. Words. Words. Words. '
        usage:
          inputTokens: 2223
          outputTokens: 10
      turnId: turn_fepr7jac5mhrcruqbmtyyakbf2
      type: turn_ended
    - id: "10"
      text: 'Chapter 4. Words. Words. Words. Words. Words. Words. Words. Words. Words.
        Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
        Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
        Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
        Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
        Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
        Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
        Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
        Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
        Words. Words. Words. '
      time: "2026-12-26T19:38:49.240283057Z"
      turnId: turn_7c74ae5aaxufbj65fd6pswqqum
      type: turn_started
    - id: "11"
      model: openai/small
      text: 'You said: Chapter 4. Words. Words. Words. Words. Words. Words. Words.
        Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
        Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
        Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
        Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
        Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
        Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
        Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
        Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
        Words. Words. Words. Words. Words. '
      time: "2026-12-26T19:38:49.244370193Z"
      turnId: turn_7c74ae5aaxufbj65fd6pswqqum
      type: message
      usage:
        inputTokens: 2597
        outputTokens: 10
    - id: "12"
      time: "2026-12-26T19:38:49.244372396Z"
      turn:
        id: turn_7c74ae5aaxufbj65fd6pswqqum
        state: completed
        text: 'You said: Chapter 4. Words. Words. Words. Words. Words. Words. Words.
          Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
          Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
          Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
          Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
          Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
          Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
          Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
          Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
          Words. Words. Words. Words. Words. '
        usage:
          inputTokens: 2597
          outputTokens: 10
      turnId: turn_7c74ae5aaxufbj65fd6pswqqum
      type: turn_ended
    - id: "13"
      text: 'Chapter 5. Words. Words. Words. Words. Words. Words. Words. Words. Words.
        Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
        Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
        Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
        Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
        Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
        Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
        Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
        Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
        Words. Words. Words. '
      time: "2026-12-26T19:38:49.248277791Z"
      turnId: turn_bvmahnze2lkhiqqttal75vleaz
      type: turn_started
    - id: "14"
      model: openai/small
      text: 'You said: Chapter 5. Words. Words. Words. Words. Words. Words. Words.
        Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
        Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
        Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
        Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
        Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
        Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
        Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
        Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
        Words. Words. Words. Words. Words. '
      time: "2026-12-26T19:38:49.25387603Z"
      turnId: turn_bvmahnze2lkhiqqttal75vleaz
      type: message
      usage:
        inputTokens: 2970
        outputTokens: 10
    - id: "15"
      time: "2026-12-26T19:38:49.253878294Z"
      turn:
        id: turn_bvmahnze2lkhiqqttal75vleaz
        state: completed
        text: 'You said: Chapter 5. Words. Words. Words. Words. Words. Words. Words.
          Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
          Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
          Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
          Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
          Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
          Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
          Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
          Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
          Words. Words. Words. Words. Words. '
        usage:
          inputTokens: 2970
          outputTokens: 10
      turnId: turn_bvmahnze2lkhiqqttal75vleaz
      type: turn_ended
    - id: "16"
      text: 'Chapter 6. Words. Words. Words. Words. Words. Words. Words. Words. Words.
        Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
        Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
        Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
        Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
        Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
        Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
        Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
        Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
        Words. Words. Words. '
      time: "2026-12-26T19:38:49.259291207Z"
      turnId: turn_2vj4jxnepp5peyvpezf3gcobhq
      type: turn_started
    - id: "17"
      text: "You said: Summary so far:\n(none)\n\nConversation since:\n[user] Chapter
        1. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
        Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
        Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
        Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
        Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
        Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
        Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
        Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
        Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
        Words. \n[assistant] You said: Chapter 1. Words. Words. Words. Words. Words.
        Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
        Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
        Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
        Words. Words. Words. Words. Words. Words. Words. Word\n[3632 of 5132 bytes
        were left out here]\ns. Words. Words. Words. Words. Words. Words. Words. Words.
        Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
        Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
        Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
        Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
        Words. \n"
      time: "2026-12-26T19:38:49.267963812Z"
      turnId: turn_2vj4jxnepp5peyvpezf3gcobhq
      type: compacted
      usage:
        inputTokens: 1423
        outputTokens: 10
    - id: "18"
      model: openai/small
      text: 'You said: Chapter 6. Words. Words. Words. Words. Words. Words. Words.
        Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
        Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
        Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
        Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
        Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
        Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
        Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
        Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
        Words. Words. Words. Words. Words. '
      time: "2026-12-26T19:38:49.270609678Z"
      turnId: turn_2vj4jxnepp5peyvpezf3gcobhq
      type: message
      usage:
        inputTokens: 2455
        outputTokens: 10
    - id: "19"
      time: "2026-12-26T19:38:49.270611591Z"
      turn:
        id: turn_2vj4jxnepp5peyvpezf3gcobhq
        state: completed
        text: 'You said: Chapter 6. Words. Words. Words. Words. Words. Words. Words.
          Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
          Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
          Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
          Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
          Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
          Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
          Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
          Words. Words. Words. Words. Words. Words. Words. Words. Words. Words. Words.
          Words. Words. Words. Words. Words. '
        usage:
          inputTokens: 3878
          outputTokens: 20
      turnId: turn_2vj4jxnepp5peyvpezf3gcobhq
      type: turn_ended
    id: ses_xkj6du2qsjbs3q6avi3qm7zybs
    session:
      busy: false
      createdAt: "2026-12-26T19:38:49.219Z"
      id: ses_xkj6du2qsjbs3q6avi3qm7zybs
      model: openai/small
      planMode: false
      title: compaction
      updatedAt: "2026-12-26T19:38:49.27Z"
  open turn:
    events:
    - id: "1"
      text: '/call files_write {"path": "workspace/outbox/unapproved.txt", "content":
        "Dear reader"}'
      time: "2026-12-26T19:38:49.563058467Z"
      turnId: turn_hhc77efwho2zbng3waqdjom62v
      type: turn_started
    - calls:
      - id: call_2IJSWYEG3H6KPOIEOHIPYEWFD4
        input:
          content: Dear reader
          path: workspace/outbox/unapproved.txt
        tool: files_write
      id: "2"
      model: openai/large
      time: "2026-12-26T19:38:49.566519079Z"
      turnId: turn_hhc77efwho2zbng3waqdjom62v
      type: message
      usage:
        inputTokens: 1321
        outputTokens: 10
    - callId: call_2IJSWYEG3H6KPOIEOHIPYEWFD4
      id: "3"
      permission:
        decision: ask
        principal: local:ada
        rule: files_write(workspace/outbox/*)
        source: rule
        subject: workspace/outbox/unapproved.txt
      time: "2026-12-26T19:38:49.567540642Z"
      tool: files_write
      turnId: turn_hhc77efwho2zbng3waqdjom62v
      type: permission
    - id: "4"
      interaction:
        callId: call_2IJSWYEG3H6KPOIEOHIPYEWFD4
        createdAt: "2026-12-26T19:38:49.567547242Z"
        id: ask_fvid6i7z7snetnhwp4wbzzak32
        input:
          content: Dear reader
          path: workspace/outbox/unapproved.txt
        kind: approval
        sessionId: ses_kvng23horzs2bsbhflrgwfjtti
        subject: workspace/outbox/unapproved.txt
        tool: files_write
      time: "2026-12-26T19:38:49.567554303Z"
      turnId: turn_hhc77efwho2zbng3waqdjom62v
      type: interaction_opened
    id: ses_kvng23horzs2bsbhflrgwfjtti
    session:
      busy: true
      createdAt: "2026-12-26T19:38:49.56Z"
      id: ses_kvng23horzs2bsbhflrgwfjtti
      planMode: false
      title: open turn
      updatedAt: "2026-12-26T19:38:49.567Z"
  tools:
    events:
    - id: "1"
      text: '/call memory {"action": "save", "name": "tea", "description": "What Ada
        drinks", "text": "Sencha, 緑茶, without sugar."}'
      time: "2026-12-26T19:38:49.140584467Z"
      turnId: turn_jkvgx6k73atzotjc7pgfmaxzrd
      type: turn_started
    - calls:
      - id: call_JWSZEVKTP7HZRLWUZAZAUHWWBN
        input:
          action: save
          description: What Ada drinks
          name: tea
          text: Sencha, 緑茶, without sugar.
        tool: memory
      id: "2"
      model: openai/large
      time: "2026-12-26T19:38:49.145839786Z"
      turnId: turn_jkvgx6k73atzotjc7pgfmaxzrd
      type: message
      usage:
        inputTokens: 1292
        outputTokens: 10
    - callId: call_JWSZEVKTP7HZRLWUZAZAUHWWBN
      id: "3"
      permission:
        decision: allow
        principal: local:ada
        rule: memory
        source: rule
        subject: save/tea
      time: "2026-12-26T19:38:49.147024082Z"
      tool: memory
      turnId: turn_jkvgx6k73atzotjc7pgfmaxzrd
      type: permission
    - callId: call_JWSZEVKTP7HZRLWUZAZAUHWWBN
      id: "4"
      text: Saved.
      time: "2026-12-26T19:38:49.149221148Z"
      tool: memory
      turnId: turn_jkvgx6k73atzotjc7pgfmaxzrd
      type: tool_result
    - id: "5"
      model: openai/large
      text: Saved.
      time: "2026-12-26T19:38:49.153671908Z"
      turnId: turn_jkvgx6k73atzotjc7pgfmaxzrd
      type: message
      usage:
        inputTokens: 1377
        outputTokens: 10
    - id: "6"
      time: "2026-12-26T19:38:49.153674982Z"
      turn:
        id: turn_jkvgx6k73atzotjc7pgfmaxzrd
        state: completed
        text: Saved.
        usage:
          inputTokens: 2669
          outputTokens: 20
      turnId: turn_jkvgx6k73atzotjc7pgfmaxzrd
      type: turn_ended
    - id: "7"
      text: '/call memory {"action": "save", "name": "shelf", "description": "Where
        the atlases are", "text": "Third floor.\nAsk for the key."}'
      time: "2026-12-26T19:38:49.155174919Z"
      turnId: turn_gocspu7qv57hdmj5sj6pbvwrey
      type: turn_started
    - calls:
      - id: call_YUMA4YWRTQAWZPAAXWLIHCRM23
        input:
          action: save
          description: Where the atlases are
          name: shelf
          text: |-
            Third floor.
            Ask for the key.
        tool: memory
      id: "8"
      model: openai/large
      time: "2026-12-26T19:38:49.156881525Z"
      turnId: turn_gocspu7qv57hdmj5sj6pbvwrey
      type: message
      usage:
        inputTokens: 1463
        outputTokens: 10
    - callId: call_YUMA4YWRTQAWZPAAXWLIHCRM23
      id: "9"
      permission:
        decision: allow
        principal: local:ada
        rule: memory
        source: rule
        subject: save/shelf
      time: "2026-12-26T19:38:49.157426076Z"
      tool: memory
      turnId: turn_gocspu7qv57hdmj5sj6pbvwrey
      type: permission
    - callId: call_YUMA4YWRTQAWZPAAXWLIHCRM23
      id: "10"
      text: Saved.
      time: "2026-12-26T19:38:49.159529393Z"
      tool: memory
      turnId: turn_gocspu7qv57hdmj5sj6pbvwrey
      type: tool_result
    - id: "11"
      model: openai/large
      text: Saved.
      time: "2026-12-26T19:38:49.162738429Z"
      turnId: turn_gocspu7qv57hdmj5sj6pbvwrey
      type: message
      usage:
        inputTokens: 1551
        outputTokens: 10
    - id: "12"
      time: "2026-12-26T19:38:49.162740412Z"
      turn:
        id: turn_gocspu7qv57hdmj5sj6pbvwrey
        state: completed
        text: Saved.
        usage:
          inputTokens: 3014
          outputTokens: 20
      turnId: turn_gocspu7qv57hdmj5sj6pbvwrey
      type: turn_ended
    - id: "13"
      text: |-
        /call files_write {"path": "workspace/letter.txt", "content": "Dear reader"}
        /call files_write {"path": "workspace/locked/letter.txt", "content": "Dear reader"}
        /call task {"prompt": "/call files_read {\"path\": \"workspace/letter.txt\"}"}
      time: "2026-12-26T19:38:49.163926622Z"
      turnId: turn_zabsh5fev4q6gsbpcvii3mjbip
      type: turn_started
    - calls:
      - id: call_CKPLLPXX7QMNORGVVNA4W3VXZL
        input:
          content: Dear reader
          path: workspace/letter.txt
        tool: files_write
      id: "14"
      model: openai/large
      time: "2026-12-26T19:38:49.166756182Z"
      turnId: turn_zabsh5fev4q6gsbpcvii3mjbip
      type: message
      usage:
        inputTokens: 1643
        outputTokens: 10
    - callId: call_CKPLLPXX7QMNORGVVNA4W3VXZL
      id: "15"
      permission:
        decision: allow
        principal: local:ada
        rule: files_write
        source: rule
        subject: workspace/letter.txt
      time: "2026-12-26T19:38:49.167702493Z"
      tool: files_write
      turnId: turn_zabsh5fev4q6gsbpcvii3mjbip
      type: permission
    - callId: call_CKPLLPXX7QMNORGVVNA4W3VXZL
      id: "16"
      text: Wrote 11 bytes to workspace/letter.txt.
      time: "2026-12-26T19:38:49.169122731Z"
      tool: files_write
      turnId: turn_zabsh5fev4q6gsbpcvii3mjbip
      type: tool_result
    - calls:
      - id: call_5U7IDEKAF6PJ5CKPHSHSIT26AJ
        input:
          content: Dear reader
          path: workspace/locked/letter.txt
        tool: files_write
      id: "17"
      model: openai/large
      time: "2026-12-26T19:38:49.171689771Z"
      turnId: turn_zabsh5fev4q6gsbpcvii3mjbip
      type: message
      usage:
        inputTokens: 1724
        outputTokens: 10
    - callId: call_5U7IDEKAF6PJ5CKPHSHSIT26AJ
      id: "18"
      permission:
        decision: deny
        principal: local:ada
        rule: files_write(workspace/locked/*)
        source: rule
        subject: workspace/locked/letter.txt
      time: "2026-12-26T19:38:49.172245699Z"
      tool: files_write
      turnId: turn_zabsh5fev4q6gsbpcvii3mjbip
      type: permission
    - callId: call_5U7IDEKAF6PJ5CKPHSHSIT26AJ
      id: "19"
      isError: true
      text: 'Not run: the permission rule "files_write(workspace/locked/*)" denies
        it'
      time: "2026-12-26T19:38:49.172249785Z"
      tool: files_write
      turnId: turn_zabsh5fev4q6gsbpcvii3mjbip
      type: tool_result
    - calls:
      - id: call_CBEHNQK46GIYKBSAY6RI2D6AJK
        input:
          prompt: '/call files_read {"path": "workspace/letter.txt"}'
        tool: task
      id: "20"
      model: openai/large
      time: "2026-12-26T19:38:49.17370106Z"
      turnId: turn_zabsh5fev4q6gsbpcvii3mjbip
      type: message
      usage:
        inputTokens: 1818
        outputTokens: 10
    - callId: call_CBEHNQK46GIYKBSAY6RI2D6AJK
      id: "21"
      permission:
        decision: allow
        principal: local:ada
        rule: task
        source: rule
      time: "2026-12-26T19:38:49.174380363Z"
      tool: task
      turnId: turn_zabsh5fev4q6gsbpcvii3mjbip
      type: permission
    - calls:
      - id: call_F66TM5Z7LVWLXH4YSMH5IRNEPP
        input:
          path: workspace/letter.txt
        tool: files_read
      id: "22"
      model: openai/large
      parentCallId: call_CBEHNQK46GIYKBSAY6RI2D6AJK
      time: "2026-12-26T19:38:49.175774753Z"
      turnId: turn_zabsh5fev4q6gsbpcvii3mjbip
      type: message
      usage:
        inputTokens: 1350
        outputTokens: 10
    - callId: call_F66TM5Z7LVWLXH4YSMH5IRNEPP
      id: "23"
      parentCallId: call_CBEHNQK46GIYKBSAY6RI2D6AJK
      permission:
        decision: allow
        principal: local:ada
        source: mode
        subject: workspace/letter.txt
      time: "2026-12-26T19:38:49.176713994Z"
      tool: files_read
      turnId: turn_zabsh5fev4q6gsbpcvii3mjbip
      type: permission
    - callId: call_F66TM5Z7LVWLXH4YSMH5IRNEPP
      id: "24"
      parentCallId: call_CBEHNQK46GIYKBSAY6RI2D6AJK
      text: Dear reader
      time: "2026-12-26T19:38:49.176797499Z"
      tool: files_read
      turnId: turn_zabsh5fev4q6gsbpcvii3mjbip
      type: tool_result
    - id: "25"
      model: openai/large
      parentCallId: call_CBEHNQK46GIYKBSAY6RI2D6AJK
      text: Dear reader
      time: "2026-12-26T19:38:49.179123939Z"
      turnId: turn_zabsh5fev4q6gsbpcvii3mjbip
      type: message
      usage:
        inputTokens: 1416
        outputTokens: 10
    - callId: call_CBEHNQK46GIYKBSAY6RI2D6AJK
      id: "26"
      text: Dear reader
      time: "2026-12-26T19:38:49.179133182Z"
      tool: task
      turnId: turn_zabsh5fev4q6gsbpcvii3mjbip
      type: tool_result
    - id: "27"
      model: openai/large
      text: |-
        Wrote 11 bytes to workspace/letter.txt.
        Error: Not run: the permission rule "files_write(workspace/locked/*)" denies it
        Dear reader
      time: "2026-12-26T19:38:49.180818516Z"
      turnId: turn_zabsh5fev4q6gsbpcvii3mjbip
      type: message
      usage:
        inputTokens: 1894
        outputTokens: 10
    - id: "28"
      time: "2026-12-26T19:38:49.180827009Z"
      turn:
        id: turn_zabsh5fev4q6gsbpcvii3mjbip
        state: completed
        text: |-
          Wrote 11 bytes to workspace/letter.txt.
          Error: Not run: the permission rule "files_write(workspace/locked/*)" denies it
          Dear reader
        usage:
          inputTokens: 9845
          outputTokens: 60
      turnId: turn_zabsh5fev4q6gsbpcvii3mjbip
      type: turn_ended
    - id: "29"
      text: /key
      time: "2026-12-26T19:38:49.181838577Z"
      turnId: turn_rzxgjrbp6cxu3nloyxiuzdjx3x
      type: turn_started
    - id: "30"
      model: openai/large
      text: DGRD
      time: "2026-12-26T19:38:49.183457021Z"
      turnId: turn_rzxgjrbp6cxu3nloyxiuzdjx3x
      type: message
      usage:
        inputTokens: 1944
        outputTokens: 10
    - id: "31"
      time: "2026-12-26T19:38:49.183458233Z"
      turn:
        id: turn_rzxgjrbp6cxu3nloyxiuzdjx3x
        state: completed
        text: DGRD
        usage:
          inputTokens: 1944
          outputTokens: 10
      turnId: turn_rzxgjrbp6cxu3nloyxiuzdjx3x
      type: turn_ended
    id: ses_tanjb4vxeuw5df5z6ys3kcpm5r
    session:
      busy: false
      createdAt: "2026-12-26T19:38:49.137Z"
      id: ses_tanjb4vxeuw5df5z6ys3kcpm5r
      planMode: true
      title: tools
      updatedAt: "2026-12-26T19:38:49.184Z"
