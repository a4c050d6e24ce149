# A run for the Harness of ../demo.yaml. Its scripted model makes the call in the prompt, and answers with the result.
apiVersion: oharness.dev/v1
kind: HarnessRun
metadata:
  name: hello
spec:
  harnessRef: {name: demo}
  prompt: |
    /call demo_echo {"text": "{\"greeting\": \"Hello from a run\"}"}
  outputSchema:
    type: object
    required: [greeting]
    properties:
      greeting: {type: string}
