schema_version: 1
name: reply
phases:
  - name: reply
    agent: support
    task: Read ticket {goal}, and write a reply to it in reply.md.
    verify:
      checks:
        - { name: written, command: test -s reply.md }
