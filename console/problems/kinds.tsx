import type { ReactNode } from 'react';
import type { ProblemKind } from '../api/types';
import { Badge, type Tone } from '../ui/badge';

export const KINDS: Record<ProblemKind, { tone: Tone; advice: string }> = {
  rejected: {
    tone: 'bad',
    advice: 'The hub could not take the record. Correct it at its source, or correct the map, then sync.',
  },
  waiting: {
    tone: 'warn',
    advice: 'It refers to something that has no key in that system yet, and goes out by itself once there is one.',
  },
  failed: {
    tone: 'bad',
    advice:
      'The write failed. Mend the record at its source, or mend the target, and choose Replay. It reads the source first.',
  },
  ambiguous: {
    tone: 'warn',
    advice: 'It matches more than one record. Link it to the right one, or create a new one.',
  },
  'unknown-outcome': {
    tone: 'warn',
    advice: 'A create got no answer. Look in the system: link the record if it is there, and create it if not.',
  },
  conflict: {
    tone: 'warn',
    advice: 'Two systems changed the same property. Neither is overwritten until you choose.',
  },
  duplicate: {
    tone: 'warn',
    advice: 'A merge has left two records of one entity in a system. Delete one, or unmerge them if they differ.',
  },
  'delete-limit': {
    tone: 'warn',
    advice: 'Unusually many records would be deleted at once. Nothing is deleted unless you approve.',
  },
  held: {
    tone: 'warn',
    advice: 'This looks like an accident, so it has reached no other system. Mend its cause, or approve it.',
  },
  endpoint: {
    tone: 'bad',
    advice: 'The endpoint cannot work. What is due stays due, and a sync tries it again.',
  },
};

export function KindBadge({ kind }: { kind: ProblemKind }): ReactNode {
  return <Badge tone={KINDS[kind].tone}>{kind}</Badge>;
}
