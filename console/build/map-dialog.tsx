import { useMemo, useState, type ReactNode } from 'react';
import { jsonOrText } from '../../core/values/json';
import { post } from '../api/client';
import type { Model, Sample, Validation } from '../api/types';
import { withoutChildren } from '../entities/properties';
import { useHub } from '../shell/context';
import { FormDialog } from '../ui/dialog';
import { Choice } from '../ui/fields';
import { counted } from '../ui/format';
import { Empty, Failure, Loaded } from '../ui/states';
import { useLoad, type Load } from '../ui/use-load';
import { Rows } from './map-fields';
import { BeforeAndAfter, useSample } from './map-preview';
import { plainRow, readMap, writeMap, type MapKind, type MapRow } from './map-rows';
import { Suggestions } from './map-suggestions';
import { fieldsOf } from './sample-fields';
import { useCheckedEdit } from './use-checked-edit';

const NOTES: Record<MapKind, string> = {
  own: '',
  default:
    'This endpoint has no map, so each property is the field of its name. A map replaces that; add any lists of children that it needs.',
  template: "These entries are added to those of the endpoint's template.",
  shared: 'This map is shared through a YAML anchor, so it can be edited only in the text.',
};

function mapOf(text: string, endpoint: string, model: Model | undefined): ReturnType<typeof readMap> | Error {
  try {
    const map = readMap(text, endpoint);
    const flat = withoutChildren(model?.properties ?? []);
    return map.kind === 'default' ? { ...map, rows: flat.map(({ name }) => plainRow(name)) } : map;
  } catch (error) {
    return error as Error;
  }
}

function sampleText({ data, error }: Load<Sample | null>, system: string): string {
  const fault = error?.message ?? data?.fault;
  if (fault) return `The fields of ${system} could not be read: ${fault}`;
  if (!data) return `Reading a few records from ${system}…`;
  if (data.records.length === 0) return `${system} has no record yet, so its fields are not known.`;
  return `The fields and values are from ${counted(data.records.length, 'record')} in ${system}.`;
}

interface Props {
  text: string;
  onChange: (text: string) => void;
  onClose: () => void;
}

export function MapDialog({ text, onChange, onClose }: Props): ReactNode {
  const { hub } = useHub();
  const check = useLoad(['validation', hub, text], (signal) => post<Validation>('validations', { hub, text }, signal));
  const description = check.data?.description;
  const [chosen, setChosen] = useState<string>();
  const [edits, setEdits] = useState(new Map<string, MapRow[]>());
  const endpoint = description?.endpoints.find(({ name }) => name === chosen) ?? description?.endpoints[0];
  const model = description?.models.find(({ name }) => name === endpoint?.model);
  const sample = useSample(text, endpoint?.name);
  const fields = useMemo(
    () => fieldsOf(sample.data?.records.map(({ record }) => jsonOrText(record)) ?? []),
    [sample.data],
  );
  const { checkbox, write } = useCheckedEdit(text, onChange);

  const edited = (): string => [...edits].reduce((draft, [name, rows]) => writeMap(draft, name, rows), text);
  const apply = async (form: FormData): Promise<void> => {
    for (const [name, rows] of edits) {
      // A real field, such as a spreadsheet's column, may have such a space in its name.
      const real = [...fields.keys(), ...readMap(text, name).rows.map(({ field }) => field)];
      const spaced = rows.find(({ field }) => field !== field.trim() && !real.includes(field));
      if (spaced) throw new Error(`The field "${spaced.field}" of ${name} starts or ends with a space. Remove it.`);
    }
    await write(edited(), form);
  };

  const form = (): ReactNode => {
    if (!description) return <Empty title="The draft has mistakes">Mend them first.</Empty>;
    if (!endpoint || !model) return <Empty title="The draft has no endpoint">Add one first.</Empty>;
    const { name, system, roles } = endpoint;
    const map = mapOf(text, name, model);
    if (map instanceof Error) return <Failure error={map} />;
    const rows = edits.get(name) ?? map.rows;
    const shared = { rows, model, fields, onChange: (next: MapRow[]) => setEdits(new Map(edits).set(name, next)) };
    const isComplete = [...edits.values()].flat().every(({ field }) => field !== '');
    return (
      <>
        {NOTES[map.kind] && <p className="notice">{NOTES[map.kind]}</p>}
        <p className="muted text" role="status">
          {sampleText(sample, system)}
        </p>
        {map.kind !== 'shared' && <Suggestions {...shared} />}
        {map.kind !== 'shared' && <Rows {...shared} writes={roles.includes('subscriber')} />}
        <BeforeAndAfter
          key={name}
          {...{ text, endpoint, description }}
          edited={isComplete ? edited : () => text}
          editsKey={isComplete && [...edits]}
        />
      </>
    );
  };
  return (
    <FormDialog
      title="Map fields"
      verb="Apply to the draft"
      isWide
      hasEdits={edits.size > 0}
      onSubmit={apply}
      onClose={onClose}
    >
      {endpoint && (
        <Choice
          label="Endpoint"
          value={endpoint.name}
          options={description?.endpoints.map(({ name }) => name) ?? []}
          onChange={setChosen}
        />
      )}
      <Loaded load={check}>{form}</Loaded>
      {checkbox}
    </FormDialog>
  );
}
