# PostgreSQL's columns hold no more.
limit.maxIDLength:
  - value: 255
# The version check reports to Temporal Technologies.
frontend.enableServerVersionCheck:
  - value: false
