import type { Probe } from '../results/exam.ts';
import type { Withdrawal } from '../verdict.ts';

type ProbeFacts = Pick<Probe, 'claim' | 'basis'> & { passed_before: boolean };

export interface ExamEvents {
  exam_set: {
    phase: string;
    claims: readonly string[];
    probes: readonly ProbeFacts[];
    dropped: readonly { claim: number; reason: string }[];
  };
  /** The examiner's conversation ended, for the reason `stop`, with no exam. */
  exam_missing: { phase: string; stop: string };
  /** Of the probes that an earlier run passed, `kept` still pass on the starting tree, and end this run's exam. */
  probes_inherited: { phase: string; offered: number; kept: number; has_exam: boolean };
  /** `probe` counts from 1. */
  probe_run: { phase: string; packet?: string; probe: number; passed: boolean; tree: string };
  /** How each probe stood after the verifier's turn, in the exam's order. The proof holds the exam itself. */
  exam_marked: {
    phase: string;
    packet?: string;
    attempt: number;
    tree: string;
    probes: readonly (ProbeFacts & { passed: boolean })[];
    withdrawn: readonly Withdrawal[];
    proof: string;
    proof_sha256: string;
  };
}
