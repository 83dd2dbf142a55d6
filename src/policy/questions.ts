const ASKS = /^(?:what|why|how|where|which|who|explain)\b|[?？؟]["'”)]*$/i;

/** A guess from its wording. It only decides whether the tests can wait: the orchestrator says what the goal is. */
export function readsAsQuestion(goal: string): boolean {
  return ASKS.test(goal.trim());
}
