suncly_contract_file: 1
card_hash: sha256:b4f7d2e6141241988862a7509ff2cb40010f1dcf7d011ca2f47a52646817cd48
skills_without_test_case: [fines]
test_cases:
  - skill_id: find
    input:
      text: Do you have Dune?
    criteria:
      latency_limit_ms: 2000
      contains: [Dune, 1965]
      matches: ['shelf \d+']
      ignore_case: true
  - skill_id: renew
    input:
      parts:
        - text: Renew this loan
        - data: {loan: 9007199254740993}
    criteria:
      final_state: TASK_STATE_INPUT_REQUIRED
      output_modes: null
    turns:
      - input:
          text: yes
        criteria:
          output_schema: {type: object, required: [due]}
