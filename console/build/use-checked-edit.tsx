import { useState, type ReactNode } from 'react';
import { post } from '../api/client';
import type { Validation } from '../api/types';
import { useHub } from '../shell/context';
import { Checkbox } from '../ui/fields';

const MOST_NAMED = 5;

interface CheckedEdit {
  /** Once an edit has been refused, it offers to write it anyway, since some options can be given only in the text. */
  checkbox: ReactNode;
  write: (next: string, form: FormData) => Promise<void>;
}

/** For a form that writes to the draft. It refuses an edit that adds mistakes, with the words of the hub's own check. */
export function useCheckedEdit(text: string, onChange: (text: string) => void): CheckedEdit {
  const { hub } = useHub();
  const [isRefused, setRefused] = useState(false);
  const mistakesOf = async (one: string): Promise<string[]> =>
    (await post<Validation>('validations', { hub, text: one })).mistakes.map(({ message }) => message);
  return {
    checkbox: isRefused && <Checkbox name="anyway" label="Write it anyway. I will mend it in the text." />,
    async write(next, form) {
      const [before, after] = await Promise.all([mistakesOf(text), mistakesOf(next)]);
      const added = after.filter((message) => !before.includes(message));
      if (added.length > 0 && !form.has('anyway')) {
        setRefused(true);
        throw new Error(added.slice(0, MOST_NAMED).join('\n'));
      }
      onChange(next);
    },
  };
}
