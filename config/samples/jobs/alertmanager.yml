# Alertmanager's own config, and no Kubernetes object. The address ends in the namespace and name of the trigger, and the
# file holds the token of the Secret alert-hook.
route:
  receiver: agent
  group_by: [alertname, namespace]
  group_wait: 30s
receivers:
- name: agent
  webhook_configs:
  - url: http://oharness-operator-hooks.oharness-system.svc:9292/hooks/default/alert-triage
    send_resolved: false
    max_alerts: 20
    http_config:
      authorization:
        credentials_file: /etc/alertmanager/secrets/alert-hook/token
