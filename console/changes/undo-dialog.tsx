import { useState, type ReactNode } from 'react';
import type { UndoItem } from '../../core/undo/report';
import { get, hubPath, post } from '../api/client';
import type { HubStatus, UndoAnswer, Undone } from '../api/types';
import { EntityLink } from '../entities/entity-link';
import { PropertyValue } from '../entities/property-value';
import { useHub } from '../shell/context';
import { inConsoleWords } from '../ui/console-words';
import { FormDialog } from '../ui/dialog';
import { Checkbox } from '../ui/fields';
import { count, counted } from '../ui/format';
import { Loaded } from '../ui/states';
import { Table } from '../ui/table';
import { announce } from '../ui/toast';
import { refresh, useLoad } from '../ui/use-load';
import type { Filter } from './filters';

const ROWS = 10;
const OUTCOMES = { return: 'The entity returns', delete: 'The entity is deleted' };

/** Each request is short, since a browser or a proxy may cut off one that stays silent. */
const WAIT_SECONDS = 15;

async function runUndo(hub: string, body: object, signal?: AbortSignal): Promise<Undone> {
  let answer = await post<UndoAnswer>(hubPath(hub, 'undos'), { ...body, wait: WAIT_SECONDS }, signal);
  while ('running' in answer)
    answer = await post<UndoAnswer>(hubPath(hub, 'undos', answer.running), { wait: WAIT_SECONDS }, signal);
  return answer;
}

function ItemCells({ item, last }: { item: UndoItem; last: ReactNode }): ReactNode {
  return (
    <>
      <td>
        <EntityLink id={item.entity} withModel />
      </td>
      <td>{item.property ?? 'all'}</td>
      <td>
        {item.property !== null && <PropertyValue model={item.model} name={item.property} value={item.current} />}
      </td>
      <td className="text">{last}</td>
    </>
  );
}

function Preview({ undone: { restored, kept, restoredItems, keptItems, notes } }: { undone: Undone }): ReactNode {
  return (
    <>
      <p role="status">
        This restores {counted(restored, 'value')}, and keeps {count(kept)}. {notes.join(' ')}
      </p>
      {restoredItems.length > 0 && (
        <Table
          label="To restore"
          columns={['record', 'property', 'value', 'goes back to']}
          items={restoredItems}
          size={ROWS}
        >
          {(item) => (
            <ItemCells
              item={item}
              last={
                item.action === 'restore' ? (
                  <PropertyValue model={item.model} name={item.property ?? ''} value={item.old} />
                ) : (
                  OUTCOMES[item.action]
                )
              }
            />
          )}
        </Table>
      )}
      {keptItems.length > 0 && (
        <Table label="Kept" columns={['record', 'property', 'value', 'kept because']} items={keptItems} size={ROWS}>
          {(item) => <ItemCells item={item} last={inConsoleWords(item.message)} />}
        </Table>
      )}
    </>
  );
}

/** Shows what an undo of the filtered changes would do, and applies it on request. */
export function UndoDialog({ filter, onClose }: { filter: Filter; onClose: () => void }): ReactNode {
  const { hub, followSync } = useHub();
  const [deleteCreated, setDeleteCreated] = useState(false);
  const load = useLoad(
    ['undo', hub, filter, deleteCreated],
    async (signal) => {
      // The undo ends where its preview did, so that it takes back no change that the person has not seen.
      const { at } = await get<HubStatus>(hubPath(hub, 'status'), signal, { minutes: 0 });
      const until = Date.parse(filter.until ?? at) < Date.parse(at) ? filter.until : at;
      const body = { ...filter, until, deleteCreated };
      return { body, undone: await runUndo(hub, body, signal) };
    },
    { isJob: true },
  );
  const apply = async (): Promise<void> => {
    if (!load.data) throw new Error('Wait for the preview first.');
    const { restored, kept, sync } = await runUndo(hub, { ...load.data.body, apply: true });
    announce(`Restored ${counted(restored, 'value')}, and kept ${count(kept)}.`);
    if (sync !== null) followSync(sync);
    await refresh();
  };
  return (
    <FormDialog title="Undo these changes" verb="Undo" isWide isDangerous onSubmit={apply} onClose={onClose}>
      <Loaded load={load} waiting="Looking for later edits…">
        {({ undone }) => <Preview undone={undone} />}
      </Loaded>
      <Checkbox
        label="Also delete the entities that these changes created"
        checked={deleteCreated}
        onChange={(event) => setDeleteCreated(event.target.checked)}
      />
    </FormDialog>
  );
}
