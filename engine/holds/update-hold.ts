import type { Endpoint } from '../../core/hub/types';
import type { EndpointChange, EndpointState, HOLD_FIELDS } from '../../store/types';
import type { Runtime } from '../runtime';

type HoldField = (typeof HOLD_FIELDS)[number] | 'heldDeletions';

/**
 * A person may answer a hold at any moment, so it is replaced only while it is as it was read. `changeOf` is asked again
 * if an answer got in first. It gives nothing to leave the state as it is. Says whether a change was stored.
 */
export async function updateHold<Field extends HoldField>(
  runtime: Runtime,
  { id }: Endpoint,
  field: Field,
  changeOf: (stored: EndpointState[Field]) => EndpointChange['set'],
): Promise<boolean> {
  const { endpoints } = runtime.store;
  for (;;) {
    const stored = (await endpoints.get(id))[field];
    const set = changeOf(stored);
    if (!set) return false;
    await runtime.fence?.();
    const only = stored && set[field] ? { [field]: stored } : undefined;
    const after = await endpoints.update(id, { set, only });
    if (!only || after[field]) return true;
  }
}
