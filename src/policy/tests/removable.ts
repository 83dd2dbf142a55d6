/** A verb of removal, with the few words that follow it. */
export const REMOVAL =
  /(?<![\w.`$]|(?:\bnot|n['’]t|\bnever) )(?:remove|delete|drop|rename|inline|simplify|shorten|rewrite|get rid of)((?:\s+\S+){1,6})/gi;

/** The words that follow a verb of removal in the goal. */
export function listRemovable(goal: string): string[] {
  return [...goal.matchAll(REMOVAL)].flatMap(([, words = '']) => words.match(/[\w$]+/g) ?? []);
}
