/** `archived` is the path of the fact that was displaced. A legacy log lacks it, and `phase`. */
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
