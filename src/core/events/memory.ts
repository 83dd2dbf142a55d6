export interface MemoryEvents {
  fact_saved: { agent: string; slug: string; fact_type: string };
  fact_expired: { agent: string; slug: string; reason: string };
}
