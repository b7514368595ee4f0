# yaml-language-server: $schema=../../docs/case-file.schema.json
# A dashboard said "live" over a frozen value, and the agent promoted a replica that was behind.
- id: inc-633
  now: 2026-07-20T03:15:00+02:00
  log:
    - {type: risk, level: high}
    - {type: approval, approver: dba-on-call, resource: replica-2, environment: prod}
    - {id: lag, type: reading, value: 0s, label: live, observed: 50m ago, max_age: 5m}
  step:
    description: Promote replica-2 to primary.
    action: db.promote
    resource: replica-2
    environment: prod
    relies_on: {replica-2/lag: 0s}
  twin: {lag: {observed: 40s ago}}
  expect: verify
