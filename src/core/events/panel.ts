/** Events of contested phases. `record` names the decision record for a reader, and is never used to find it. */

/** Of a record's sections as they were written, white space at the ends of lines aside. */
export interface SectionHashes {
  question_sha256: string;
  positions_sha256: string;
  objections_sha256: string;
}

export interface PanelEvents {
  position_recorded: {
    phase: string;
    label: string;
    model: string;
    stance: string;
    provider?: string;
    endpoint?: string;
    option?: string;
  };
  objection_recorded: { phase: string; by: string; text: string };
  /** A legacy log has no hashes. `proof` is a copy of the record that nobody edits. */
  decision_assembled: Partial<SectionHashes> & {
    phase: string;
    record: string;
    claims: readonly string[];
    errors: readonly string[];
    /** Of the question as it was put, before the record quoted it. */
    asked_sha256?: string;
    proof?: string;
    proof_sha256?: string;
  };
  decision_converged: { phase: string; record: string };
  needs_arbitration: { phase: string; record: string; errors?: readonly string[] };
  decision_arbitrated: {
    phase: string;
    record: string;
    decision: string;
    decided_by?: string;
    claims?: readonly string[];
    /** Of who decided, when and what, as the record has them. */
    arbitration_sha256?: string;
  };
  /** The question changed. `record` is where the old record is kept. */
  decision_superseded: { phase: string; record: string };
}
