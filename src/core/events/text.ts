/** Events of a tier that calls no tools. */

export interface TextEvents {
  /** A verifier passed work with a plain yes, having run nothing. */
  plain_verdict: { phase: string; packet?: string; model: string };
}
