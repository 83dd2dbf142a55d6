# The demo's model is scripted: it plays script.yaml, needs no key and costs nothing.
schema_version: 1

tiers:
  mid:
    provider: mock
    model_id: scripted
    script: script.yaml
