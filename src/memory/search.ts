import { type Fact, fold } from './fact.ts';

const TITLE_WEIGHT = 3;

/**
 * The facts that hold a word of the query, best first, or all of them for an empty query. The fact with that very slug
 * or title leads. A rare word counts for more than a common one, and a word in the title for more than one in the body.
 */
export function rankFacts(facts: readonly Fact[], query: string): Fact[] {
  const whole = fold(query);
  if (whole === '' || whole === '*') return [...facts];
  const scored = facts.map((fact) => {
    const [slug, title] = [fold(fact.slug), fold(fact.title)];
    const exact = slug === whole || title === whole;
    return { fact, exact, name: `${slug} ${title}`, body: fold(fact.body), score: 0 };
  });
  for (const word of listWords(whole)) {
    const hits = scored.filter(({ name, body }) => name.includes(word) || body.includes(word));
    const rarity = Math.log(1 + facts.length / hits.length);
    for (const hit of hits) hit.score += rarity * (hit.name.includes(word) ? TITLE_WEIGHT : 1);
  }
  return scored
    .filter(({ exact, score }) => exact || score > 0)
    .sort((a, b) => Number(b.exact) - Number(a.exact) || b.score - a.score)
    .map(({ fact }) => fact);
}

/** Some scripts put no space between words. */
function listWords(text: string): Set<string> {
  const segments = [...new Intl.Segmenter('en', { granularity: 'word' }).segment(text)];
  return new Set(segments.filter(({ isWordLike }) => isWordLike).map(({ segment }) => segment));
}
