# The models of a goal or a verification that the library runs with scriptedModel(). Its script is given in code.
schema_version: 1

tiers:
  mid:
    provider: mock
    model_id: scripted
