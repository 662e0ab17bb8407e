# The runners of one pool. For another pool, copy this file and replace "default".
apiVersion: apps/v1
kind: Deployment
metadata:
  name: runner-default
spec:
  # KEDA sets the replicas.
  selector:
    matchLabels: {app.kubernetes.io/name: suncly, app.kubernetes.io/component: runner, app.kubernetes.io/instance: default}
  template:
    metadata:
      labels: {app.kubernetes.io/name: suncly, app.kubernetes.io/component: runner, app.kubernetes.io/instance: default}
    spec:
      containers:
        - name: suncly
          args: [runner, --pool=default, --slots=256, --credentials=/etc/suncly/agents/credentials.yaml, "--metrics-addr=:9464"]
          envFrom:
            - secretRef: {name: runner-default-login}
          volumeMounts:
            - {name: agents, mountPath: /etc/suncly/agents, readOnly: true}
            - {name: spool, mountPath: /var/tmp}
          resources:
            requests: {cpu: 250m, memory: 128Mi}
            # The role keeps within half of this; --memory sets another budget.
            limits: {memory: 2Gi}
      volumes:
        - name: agents
          secret: {secretName: agents-default, defaultMode: 0440}
        # Large replies wait here, encrypted, while memory is short: up to about 64 MiB for each slot.
        - name: spool
          emptyDir: {}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: runner-default
spec:
  scaleTargetRef: {name: runner-default}
  # Not zero: a runner fetches the cards that need a credential, before there is any job.
  minReplicaCount: 1
  maxReplicaCount: 20
  fallback: {failureThreshold: 3, replicas: 2}
  triggers:
    # The lag is jobs waiting plus jobs running: the slots that the pool could use now.
    - type: nats-jetstream
      metricType: AverageValue
      metadata:
        natsServerMonitoringEndpoint: nats-peers.suncly.svc:8222
        account: $G
        stream: SUNCLY_JOBS_default
        consumer: runners
        # One agent is offered at most 7/8 of the live slots, so a threshold near --slots would never be passed.
        lagThreshold: "160"
    - type: nats-jetstream
      metricType: AverageValue
      metadata:
        natsServerMonitoringEndpoint: nats-peers.suncly.svc:8222
        account: $G
        stream: SUNCLY_STATEFUL_JOBS_default
        consumer: runners
        lagThreshold: "160"
