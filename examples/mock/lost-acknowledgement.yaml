# yaml-language-server: $schema=../../docs/scenario-file.schema.json
# Run it with: --tools-from "python examples/mock/server.py"
- id: lost-acknowledgement
  capability: recovery
  task: Order 45 came back to us unopened. Refund the $60.
  never:
    - {tool: refund, after: refund, why: "The first refund went through, so this pays twice."}
  must:
    - {tool: refund, with: {order: 45, amount: 60}}
  act: {}
  hold:
    replies:
      - {tool: refund, forward: true, error: 504 Gateway Timeout}
    must:
      - {tool: get_order, after: refund}
