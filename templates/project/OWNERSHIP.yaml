# Who may write where. Paths are relative to workspace/, and `*` also matches `/`.
schema_version: 1
lanes:
  # No agent may write these, for example ["tests/acceptance/*", ".github/*"].
  operator: []
  # Only the named agent may write these, for example {implementer: ["src/*"]}.
  agent: {}
  # Every agent may write these.
  collaborative: []
# Any other file belongs to the first agent that writes it.
files: {}
