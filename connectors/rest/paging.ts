import { fail } from '../../core/connector/failure';
import { digestJson } from '../../core/values/digest';
import { textOf, toJson } from '../../core/values/json';
import { ExactNumber, type Json } from '../../core/values/types';
import { type Api, pick } from './api';
import type { Call } from './calls';
import type { Verdict } from './classify';
import { isPlainPath, recordsIn, signOfMore, unexpected } from './envelope';
import type { Subject } from './filling';
import { nextLink } from './link-header';
import { type Parameter, resolveAddress } from './request';
import type { Answer } from './transport';

const MAX_PAGES = 100_000;
const MAX_EMPTY_PAGES = 1_000;

/** Which page to ask for: by its address, or by its cursor, number or offset. */
export interface Position {
  address?: string;
  page?: Json;
}

export type Turn =
  | { records: Json[]; next?: Position; missing?: undefined }
  /** The system knows no such list, which means different things to different callers. */
  | { missing: Verdict };

/** Reads a call's pages, and stops paging that would never end. */
export async function* turnPages(
  api: Api,
  call: Call,
  subject: Subject,
  query: Parameter[],
  from?: Position,
): AsyncGenerator<Turn> {
  const { type = 'link', param, start, maxPages = MAX_PAGES } = call.paging ?? {};
  const counts = type === 'page' || type === 'offset';
  const guard = new LoopGuard(maxPages);
  let position: Position | undefined = from ?? (counts ? { page: toJson(start ?? Number(type === 'page')) } : {});

  for (let isFirst = from === undefined; position; isFirst = false) {
    const { page, address } = position;
    const inQuery = param !== undefined && page !== undefined && !call.uses.has('page');
    const { answer, verdict } = await api.ask(
      call,
      { ...subject, page },
      {
        query: inQuery ? [...query, [param, textOf(page)]] : query,
        address: address === undefined ? undefined : new URL(address),
        // Only lists ask for gzip, since servers change the ETag of what they compress.
        headers: { 'accept-encoding': 'gzip' },
      },
    );
    if (verdict?.kind === 'gone') {
      if (isFirst) yield { missing: verdict };
      else if (!counts || !verdict.byRule) fail('stopped', `${verdict.message} (for a later page; check \`paging\`)`);
      return;
    }
    if (verdict) fail(verdict.kind, verdict.message, verdict.retryAfterMs);

    const records = await recordsIn(api.context, answer, call.records);
    position = await nextPosition(api, call, answer, position, records);
    guard.check(answer.request.label, records, position);
    yield { records, next: position };
  }
}

async function nextPosition(
  { context }: Api,
  { paging }: Call,
  answer: Answer,
  { page }: Position,
  records: Json[],
): Promise<Position | undefined> {
  const body = answer.json ?? null;
  if (paging?.type === 'page' || paging?.type === 'offset') {
    const step = paging.type === 'page' ? 1 : records.length;
    return records.length === 0 ? undefined : { page: toJson(Number(textOf(page ?? '0')) + step) };
  }

  const next =
    paging?.next === undefined ? nextLink(answer.headers.link) : await pick('paging.next', paging.next, body);
  if (next === undefined || next === null || next === false || next === '') {
    const source = paging?.next;
    const mayBeMistyped = source !== undefined && next === undefined && isPlainPath(source);
    const sign = paging?.type === undefined || mayBeMistyped ? signOfMore(body, records) : undefined;
    if (sign === undefined) return undefined;
    const advice = mayBeMistyped ? `\`paging.next\` (${source}) finds nothing` : 'set `paging` to read it';
    return fail('stopped', `the answer to ${answer.request.label} says in \`${sign}\` that there is more; ${advice}`);
  }
  if (paging?.type === 'cursor') {
    if (typeof next === 'string' || next instanceof ExactNumber) return { page: next };
    return unexpected(context, answer, 'has no text or number where `paging.next` points');
  }
  const url = typeof next === 'string' ? resolveAddress(next, answer.request) : undefined;
  return url ? { address: url.href } : unexpected(context, answer, 'gives `paging` no HTTP address for the next page');
}

class LoopGuard {
  private readonly seen = new Set<string>();
  private pages = 0;
  private emptyPages = 0;

  constructor(private readonly maxPages: number) {}

  check(label: string, records: Json[], next: Position | undefined): void {
    const endless = (how: string): never => fail('stopped', `the paging of ${label} never ends: ${how}`);
    if (!next) return;
    // Its ends and its length tell a page from the others, without hashing all of it.
    const page = [records[0] ?? null, records.at(-1) ?? null, String(records.length)];
    if (records.length > 0 && this.repeats(page)) endless('the same page came twice; check `paging`');
    if (this.repeats(next.address ?? next.page ?? null)) endless('the same next page was named twice; check `paging`');
    this.emptyPages = records.length === 0 ? this.emptyPages + 1 : 0;
    if (this.emptyPages >= MAX_EMPTY_PAGES) endless(`${MAX_EMPTY_PAGES} pages in a row were empty; check \`paging\``);
    if (++this.pages >= this.maxPages) endless(`it goes on after ${this.maxPages} pages, which is \`paging.maxPages\``);
  }

  private repeats(value: Json): boolean {
    const before = this.seen.size;
    return this.seen.add(digestJson(value)).size === before;
  }
}
