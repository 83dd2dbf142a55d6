schema_version: 1

shell:
  worker: any
  verifier: any
