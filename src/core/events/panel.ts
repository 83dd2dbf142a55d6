/** Events of contested phases. `record` names the decision record for a reader, and is never used to find it. */

export interface PanelEvents {
  position_recorded: { phase: string; label: string; model: string; stance: string };
  objection_recorded: { phase: string; by: string; text: string };
  decision_assembled: { phase: string; record: string; claims: readonly string[]; errors: readonly string[] };
  decision_converged: { phase: string; record: string };
  needs_arbitration: { phase: string; record: string; errors?: readonly string[] };
  decision_arbitrated: { phase: string; record: string; decision: string };
}
