# A Suncly contract. Edit it, then run `suncly attest --contract FILE`.
# `suncly schema contract` describes every key.
suncly_contract_file: 1
card_hash: "sha256:9252b3b2b1b6139f102bfaf9f1842e8deb6504f71f7d66fdd6e08a9751e84915"
agent_name: "Mock agent: flaky"
skills_without_test_case: []
test_cases:
  - skill_id: order-status
    kind: skill
    input:
      text: "Where is order 48213?"
    criteria:
      final_state: TASK_STATE_COMPLETED
      latency_limit_ms: 10000
      response_present: true
      output_modes:
        - text/plain
      required_fields: []
      model_checks: []
      accept_direct_message: false
  - skill_id: order-status
    kind: skill
    input:
      text: "Has order 48213 shipped yet?"
    criteria:
      final_state: TASK_STATE_COMPLETED
      latency_limit_ms: 10000
      response_present: true
      output_modes:
        - text/plain
      required_fields: []
      model_checks: []
      accept_direct_message: false
  - skill_id: refund-estimate
    kind: skill
    input:
      text: "How much will I get back if I return order 48213?"
    criteria:
      final_state: TASK_STATE_COMPLETED
      latency_limit_ms: 10000
      response_present: true
      output_modes:
        - text/plain
      required_fields: []
      model_checks: []
      accept_direct_message: false
