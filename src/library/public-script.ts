/** A script has the shape of the file that a `mock` endpoint plays, so one can be pasted into the other. */

export interface ScriptTurn {
  /** The tool to call. Without one, the turn is only `content`. */
  readonly tool?: string;
  readonly args?: Readonly<Record<string, unknown>>;
  readonly content?: string;
  readonly id?: string;
  readonly stop_reason?: 'end_turn' | 'error' | 'refusal' | 'max_tokens';
  readonly input_tokens?: number;
  readonly output_tokens?: number;
  readonly delay_ms?: number;
}

export interface Script {
  /** The first whose `when` fits the caller answers it, one turn for each step. */
  readonly conversations?: readonly {
    readonly when?: {
      /** An examiner plays only a conversation that names this role, and otherwise sets no exam. */
      readonly role?: 'orchestrator' | 'worker' | 'verifier' | 'examiner';
      readonly agent?: string;
      readonly phase?: string;
      readonly packet?: string;
      readonly attempt?: number;
    };
    readonly turns: readonly ScriptTurn[];
  }[];
  /** One queue, shared by the callers that no conversation fits. */
  readonly script?: readonly ScriptTurn[];
}

export interface ScriptedModel {
  readonly scripted: Script;
}
