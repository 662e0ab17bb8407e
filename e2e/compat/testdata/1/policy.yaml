suncly_policy_file: 1
risk_levels:
  low: {approve_at: 0.95, block_below: 0.25, min_runs: 2, max_drop: 0.05, allow_untested_skills: false}
