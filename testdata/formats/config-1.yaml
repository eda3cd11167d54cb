fail-on: warning
allow-incomplete: false
helm-version: "4.3"
no-systems: false
output: [json]
color: never
sarif-file: deploy/release.yaml
qps: 50
burst-limit: 100
request-timeout: 30s
ignore: [reinstall-conflict]
severity:
  volume-left-behind: critical
waivers:
  - rule: crd-deletes-resources
    release: operators/broker-operator
    object: broker/shop/orders
    reason: The broker has been moved.
    expires: 2999-12-31
