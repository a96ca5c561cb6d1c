import type { ReactNode } from 'react';
import { inConsoleWords } from '../ui/console-words';
import { EntityLink } from './entity-link';

const ENTITY_ID = /\bentity ([0-9a-f]{24})\b/;

/** One of the hub's messages, in the console's words. An entity that it names by id becomes a link. */
export function Message({ text }: { text: string }): ReactNode {
  // Splitting at a pattern with one group puts the ids at the odd positions.
  return inConsoleWords(text)
    .split(ENTITY_ID)
    .map((part, position) => (position % 2 === 0 ? part : <EntityLink key={position} id={part} withModel />));
}
