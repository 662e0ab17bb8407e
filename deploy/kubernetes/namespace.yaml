apiVersion: v1
kind: Namespace
metadata:
  name: suncly
  labels:
    pod-security.kubernetes.io/enforce: restricted
