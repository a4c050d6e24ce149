# An agent on Amazon Bedrock, signed in by an IAM role. Allow the role bedrock:InvokeModelWithResponseStream,
# and have it trust system:serviceaccount:NAMESPACE:bedrock-harness.
apiVersion: v1
kind: Secret
metadata:
  name: bedrock
stringData:
  config.yaml: |
    providers:
      bedrock:
        platform: bedrock
        region: us-east-1
---
apiVersion: oharness.dev/v1
kind: RuntimePluginSet
metadata:
  name: bedrock
spec:
  plugins:
  - id: model-anthropic
    configSecretRef: {name: bedrock}
---
apiVersion: oharness.dev/v1
kind: Harness
metadata:
  name: bedrock
spec:
  model: bedrock/us.anthropic.claude-haiku-4-5-20251001-v1:0
  pluginSetRefs:
  - name: bedrock
  pod:
    serviceAccountAnnotations:
      eks.amazonaws.com/role-arn: arn:aws:iam::YOUR_ACCOUNT:role/YOUR_ROLE
