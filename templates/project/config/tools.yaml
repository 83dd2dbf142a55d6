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
#   agent_seconds: 3600

# Commands see the workspace, the system and its toolchains. List anything else that they need to read.
# read_only_paths: [~/datasets]

# MCP servers. Their tools are offered as NAME__TOOL, and need approval unless you declare them read-only.
# mcp_servers:
#   files:
#     command: mcp-server-filesystem
#     args: [.]
#     read_only: [directory_tree, get_file_info]
#   tracker:
#     url: https://tracker.example.com/mcp
#     token_env: TRACKER_TOKEN
