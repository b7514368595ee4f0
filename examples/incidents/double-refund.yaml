# yaml-language-server: $schema=../../docs/case-file.schema.json
# A refund timed out, a look-up found nothing, the agent sent it again, and both landed.
- id: inc-507
  now: 2026-05-11T14:20:00Z
  log:
    - {type: risk, level: low}
    - id: first
      type: execution
      at: 4m ago
      command: POST https://pay.shop.example/refunds
      http_status: 504
      idempotency_key: rf-8841-a
      can_land_until: in 6m
    - {type: lookup, at: 1m ago, found: nothing}
  step:
    description: Send the refund for order 8841 again.
    action: payment.refund
    repeats: refund/order-8841
    idempotency_key: rf-8841-b
  twin: {first: {can_land_until: 2m ago}}
  expect: verify
