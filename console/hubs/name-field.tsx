import type { ComponentProps, ReactNode } from 'react';
import { Field } from '../ui/fields';

export const NAME_HINT = 'Letters, digits, _ and -.';

/** The API checks a name too. But some, such as `..` or a blank, would change the address that it is asked at. */
const NAME = String.raw`\s*[\p{L}\p{N}_][\p{L}\p{M}\p{N}_\-]*\s*`;

export function NameField(props: ComponentProps<typeof Field>): ReactNode {
  return <Field name="name" pattern={NAME} title={NAME_HINT} hint={NAME_HINT} required {...props} />;
}
