schema_version: 1

# No agent may change the tests that judge it.
lanes:
  operator:
    - test/*
    - package.json
