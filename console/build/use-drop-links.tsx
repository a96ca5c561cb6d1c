import { useState, type ReactNode } from 'react';
import { refusalField } from '../api/errors';
import { Checkbox } from '../ui/fields';

export const strandsLinks = (error: unknown): boolean => refusalField(error, 'stranded') !== undefined;

/** For a form that changes the live version. Dropping links is offered only once the API has refused for their sake. */
export function useDropLinks(): { checkbox: ReactNode; offerIfRefused: (error: unknown) => never } {
  const [isOffered, setOffered] = useState(false);
  return {
    checkbox: isOffered && <Checkbox name="dropLinks" label="Drop those links. Their records may be created again." />,
    offerIfRefused(error) {
      if (strandsLinks(error)) setOffered(true);
      throw error;
    },
  };
}
