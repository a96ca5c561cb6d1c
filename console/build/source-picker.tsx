import type { ReactNode } from 'react';
import type { Model } from '../api/types';
import { sourceId, type Source } from './map-rows';

interface Props {
  label: string;
  model: Model;
  /** Related Data can only be written, so an endpoint that only reads is not offered any. */
  writes: boolean;
  source: Source | undefined;
  onChange: (source: Source) => void;
}

function groupsOf(model: Model, writes: boolean): { name: string; choices: { label: string; source: Source }[] }[] {
  const properties = model.properties.map(({ name, kind, type }) => ({
    label: `${name} (${kind === 'children' ? `list of ${type}` : type})`,
    source: { property: name },
  }));
  const related = model.relatedData.flatMap(({ name, from, label, systems }) => {
    const source = { related: name, from: from ?? undefined };
    return [
      { label, source },
      ...systems.map((system) => ({ label: `${label}, as in ${system}`, source: { ...source, system } })),
    ];
  });
  const groups = [
    { name: `Properties of ${model.name}`, choices: properties },
    { name: 'Related Data (written only)', choices: writes ? related : [] },
  ];
  return groups.filter(({ choices }) => choices.length > 0);
}

export function SourcePicker({ label, model, writes, source, onChange }: Props): ReactNode {
  const groups = groupsOf(model, writes);
  const value = sourceId(source);
  const isOffered = groups.some(({ choices }) => choices.some((choice) => sourceId(choice.source) === value));
  return (
    <select aria-label={label} value={value} onChange={(event) => onChange(JSON.parse(event.target.value) as Source)}>
      {!isOffered && (
        <option value={value} disabled>
          As the text has it
        </option>
      )}
      {groups.map(({ name, choices }) => (
        <optgroup key={name} label={name}>
          {choices.map((choice) => (
            <option key={sourceId(choice.source)} value={sourceId(choice.source)}>
              {choice.label}
            </option>
          ))}
        </optgroup>
      ))}
    </select>
  );
}
