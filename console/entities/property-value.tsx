import { useState, type ReactNode } from 'react';
import { useHub } from '../shell/context';
import { count } from '../ui/format';
import { Value } from '../ui/value';
import { EntityLink } from './entity-link';
import { propertiesOf } from './properties';

const STEP = 50;

interface Props {
  model: string | undefined;
  name: string;
  value: unknown;
}

/** A value as text; a reference or children as links. */
export function PropertyValue({ model = '', name, value }: Props): ReactNode {
  const { detail } = useHub();
  const [shown, setShown] = useState(STEP);
  const property = propertiesOf(detail.live?.description, model).find((one) => one.name === name);
  if (!property || property.kind === 'value' || value === null || value === undefined) return <Value value={value} />;
  const ids = [value].flat() as string[];
  if (ids.length === 0) return <Value value={null} />;
  if (property.kind === 'reference') return <EntityLink id={value as string} />;
  if (!Array.isArray(value)) return <i className="muted">a list</i>;
  return (
    <>
      {ids.slice(0, shown).map((id) => (
        <span key={id} className="pair">
          <EntityLink id={id} />
        </span>
      ))}
      {ids.length > shown && (
        <button type="button" onClick={() => setShown(shown + STEP)}>
          {count(ids.length - shown)} more
        </button>
      )}
    </>
  );
}
