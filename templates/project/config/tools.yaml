# What agents may run. Every command runs in the OS sandbox, whatever this file says.
schema_version: 1

# `any` is a real shell. A list, such as [ls, cat, grep, pytest], allows those programs and no shell syntax.
shell:
  worker: any
  verifier: any

# The defaults are shown.
# timeouts:
#   command_seconds: 300
#   check_seconds: 600

# Commands see the workspace, the system and its toolchains. List anything else that they need to read.
# read_only_paths: [~/datasets]
