/** Harnessie 1.1 logged neither `phase` nor `archived`, the path of the fact that was displaced. */
interface FactChange {
  agent: string;
  phase?: string;
  slug: string;
  archived?: string;
}

export interface MemoryEvents {
  fact_saved: FactChange & { fact_type: string };
  fact_expired: FactChange & { reason: string };
}
