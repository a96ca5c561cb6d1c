import { distance } from 'fastest-levenshtein';

/** Guesses from their names which of a system's fields are which of a model's properties. */

const SAME_MEANING = [
  ['name', 'title'],
  ['email', 'mail'],
  ['phone', 'telephone', 'tel'],
  ['postcode', 'zip', 'postal'],
  ['city', 'town'],
  ['quantity', 'qty'],
  ['number', 'no', 'nr', 'num'],
  ['total', 'amount'],
  ['last', 'family'],
  ['first', 'given'],
];
const USUAL_WORD = new Map(SAME_MEANING.flatMap((words) => words.map((word) => [word, words[0] ?? word])));
const LEAST_SCORE = 0.5;

const wordsOf = (name: string): string[] =>
  name
    .replaceAll(/(\p{Ll})(\p{Lu})/gu, '$1 $2')
    .toLowerCase()
    .split(/[^\p{L}\p{N}]+/u)
    .filter(Boolean)
    .map((word) => USUAL_WORD.get(word) ?? word);

function scoreOf(field: string, property: string): number {
  if (field === property) return 2;
  const [theirs, ours] = [wordsOf(field), wordsOf(property)];
  const [one, other] = [theirs.join(''), ours.join('')];
  const likeness = 1 - distance(one, other) / Math.max(one.length, other.length);
  if (likeness >= 0.8) return likeness;
  // `customer_email` may be `email`. The fewer words it has beside that, the likelier.
  return ours.every((word) => theirs.includes(word)) ? LEAST_SCORE + (0.25 * ours.length) / theirs.length : 0;
}

/** The best pairs first, with each field and each property in at most one. */
export function suggestPairs(fields: string[], properties: string[]): { field: string; property: string }[] {
  const scored = fields
    .flatMap((field) => properties.map((property) => ({ field, property, score: scoreOf(field, property) })))
    .filter(({ score }) => score >= LEAST_SCORE)
    .sort((one, other) => other.score - one.score);
  const pairs: { field: string; property: string }[] = [];
  for (const { field, property } of scored)
    if (!pairs.some((pair) => pair.field === field || pair.property === property)) pairs.push({ field, property });
  return pairs;
}
