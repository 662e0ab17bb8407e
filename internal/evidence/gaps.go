package evidence

// The categories of "What was NOT tested". Scripts may depend on them.
const (
	GapUntestedSkills = "skills_without_test_case"
	GapNotExecuted    = "runs_not_executed"
	GapNotRecorded    = "runs_not_recorded"
	GapInconclusive   = "inconclusive_runs"
	GapCapabilities   = "capabilities_not_exercised"
	GapInterfaces     = "interfaces_not_used"
	GapProbes         = "probes_not_run"
	GapSemantics      = "semantic_correctness"
	GapSkillRouting   = "skill_routing"
	GapProduction     = "production_endpoint"
	GapCardFields     = "missing_card_fields"
)
