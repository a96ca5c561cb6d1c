import { type Action, type Call, callsOf, canFill, canTurnPages, PLACEHOLDERS, readsSince } from './calls';
import { placeholdersIn } from './placeholders';
import type { RestResource } from './resource';

interface Mistake {
  path: string[];
  message: string;
}

export function mistakesIn(resource: RestResource, role: { reads: boolean; writes: boolean }): Mistake[] {
  const calls = callsOf(resource);
  const actions: Exclude<Action, 'complete'>[] = ['get'];
  if (role.reads) actions.push('list');
  if (role.writes) actions.push('find', 'create', 'update', 'delete');

  const mistakes = actions.flatMap((action) => {
    const own = resource[action];
    const byKey = action === 'get' || action === 'update' || action === 'delete';
    const inherited = byKey && resource.item !== undefined ? ['item'] : ['path'];
    const place = typeof own === 'object' && own.path !== undefined ? [action, 'path'] : inherited;
    const call = calls[action];
    return [...strayPlaceholders(call, place), ...(byKey ? missingKey(call, place) : [])];
  });

  if (role.reads) mistakes.push(...missingPagePlace(calls.list, ['paging']));
  if (role.writes) mistakes.push(...missingPagePlace(calls.find, ['find', 'paging']));
  calls.completions.forEach((call, index) => {
    const place = ['complete', String(index)];
    mistakes.push(...strayPlaceholders(call, place), ...missingKey(call, place), ...missingPagePlace(call, place));
  });
  if (role.reads && resource.paging?.restartAfter !== undefined && !readsSince(resource, calls)) {
    const message = '`restartAfter` starts again from a time; set `since`, or put `{since}` in `list`';
    mistakes.push({ path: ['paging', 'restartAfter'], message });
  }
  if (role.writes && calls.update.whole && calls.get.uses.has('fields')) {
    const message = 'sending a whole record would erase what `{fields}` leaves out of `get`; keep `{fields}` to `list`';
    mistakes.push({ path: ['update'], message });
  }
  // Several calls inherit one path, and its mistake is told once.
  return mistakes.filter(({ path }, index) => mistakes.findIndex((m) => m.path.join() === path.join()) === index);
}

function strayPlaceholders({ action, path: template }: Call, path: string[]): Mistake[] {
  const known = [...PLACEHOLDERS[action], 'parent.key'].map((name) => `{${name}}`).join(', ');
  return placeholdersIn(template)
    .filter((name) => !canFill(action, name))
    .map((name) => ({ path, message: `\`{${name}}\` is not a placeholder of \`${action}\`, which has ${known}` }));
}

function missingKey({ action, uses, whole }: Call, path: string[]): Mistake[] {
  if (whole || [...uses].some((name) => name === 'key' || name.startsWith('key.'))) return [];
  return [{ path, message: `\`${action}\` does not say which record it means; put \`{key}\` in its path or body` }];
}

function missingPagePlace(call: Call, path: string[]): Mistake[] {
  if (canTurnPages(call)) return [];
  return [{ path, message: `this paging needs \`param\`, or \`{page}\` somewhere in \`${call.action}\`` }];
}
