# What agents may run. Every command runs in the OS sandbox, whatever this file says.
schema_version: 1

# `any` is a real shell. A list, such as [ls, cat, grep, pytest], allows those programs and no shell syntax.
shell:
  worker: any
  verifier: any
